"""Make the model folders in `v1/`. Only the release that wrote format 1 can do so:

mkdir old && git archive 363d050 src | tar -x -C old
PYTHONPATH=old/src python tests/released/make_models.py
"""

import json
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from scenes import RELATIONS, random_regions, ranked_boxes, write_captioned_scenes

import groundling
from groundling.storage import FORMAT_VERSION

SETTINGS = {"default": {}, "dvsa": {"width": 16, "epochs": 30}}


def make_dtmr(folder, out):
    """A small model on precomputed features, with the answers that it gave."""
    rows = [{"file_name": f"{n}.jpg", "text": text} for n, text in enumerate(RELATIONS * 8)]
    for seed, row in enumerate(rows):
        np.savez(folder / f"{row['file_name']}.npz", **random_regions(seed))
    (folder / "train.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (folder / "words.txt").write_text("cup 1 0 0\nplate 0 1 0\nabove 0 0 1\nbelow 0 0 -1")
    settings = {"width": 8, "position_width": 4, "decoder_width": 4, "glove": "words.txt"}
    with chdir(folder):
        model = groundling.train("train.jsonl", out, method="dtmr", features=".", settings=settings)
    (out / "report.html").unlink()
    out.with_suffix(".json").write_text(json.dumps(ranked_boxes(model)) + "\n")


if __name__ == "__main__":
    assert FORMAT_VERSION == 1, "put commit 363d050 on PYTHONPATH"
    with tempfile.TemporaryDirectory() as folder:
        make_dtmr(Path(folder), Path(__file__).resolve().parent / "v1" / "dtmr")
    with tempfile.TemporaryDirectory() as folder:
        manifest = write_captioned_scenes(Path(folder), 60)
        for method, settings in SETTINGS.items():
            out = Path(__file__).parent / "v1" / method
            groundling.train(manifest, out, method=method, settings=settings)
            (out / "report.html").unlink()
