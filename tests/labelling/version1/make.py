"""Makes run.zip: a reviewed labelling run of format 1, and the data that it was made from.

Run it against a checkout of commit 363d050, the last that wrote that format:

    PYTHONPATH=OLD/src:OLD/tests python make.py
"""

import shutil
import tempfile
from pathlib import Path

import av
from labelling.painted import PaintModel, painted, small_collection

from groundling.labelling.review import Review
from groundling.labelling.run import label

with tempfile.TemporaryDirectory() as temporary:
    folder = Path(temporary)
    data, run = folder / "data", folder / "run"
    table = small_collection(data)
    painted(strength=0.8, dog=(100, 20, 140, 60)).save(data / "c.webp", lossless=True)
    with av.open(data / "clip.mp4", "w") as container:
        stream = container.add_stream("libx264", 1, width=200, height=100)
        for left in 20, 60, 100:
            frame = painted(strength=0.9, ship=(left, 20, left + 40, 60))
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())
    (data / "corrupt.png").unlink()  # the reason for skipping it would hold its whole path
    with table.open("a") as file:
        file.write("c.webp,a dog\nclip.mp4,a ship\n")

    for format in "yolo", "voc", "coco":
        label(table, run, model=PaintModel(), format=format)
    review = Review(run)
    ids = {(x.picture.source, x.picture.frame, x.label.name): x.id for x in review.page()}
    review.accept(ids["a.png", None, "ship"])
    review.reject(ids["b.png", None, "dog"])
    review.pick(ids["b.png", None, "ship"], 0)
    review.reject(ids["clip.mp4", 1, "ship"])
    review.export("coco")

    # The originals' folder is the only trace of the machine.
    for name in "run.jsonl", "answers.jsonl":
        path = run / ".groundling" / name
        path.write_text(path.read_text().replace(temporary, "/moved"))
    shutil.make_archive(str(Path(__file__).with_name("run")), "zip", folder)
