"""Pictures of painted rectangles, and a model that finds them by colour, so answers are known."""

import csv
import json
from types import SimpleNamespace

import numpy as np
from PIL import Image, ImageDraw

from groundling.labelling.review import Review
from groundling.labelling.run import label
from groundling.methods.ranking import Ranking
from groundling.model import Model
from groundling.storage import StoredModel

PAINTS = {"ship": (255, 0, 0), "dog": (0, 255, 0), "storage tank": (0, 0, 255), "boat": (255, 0, 0)}
CORNER = (0.0, 0.0, 0.05, 0.1)  # a poor box, as shares, that every ranking ends with


def painted(size=(200, 100), strength=1.0, **boxes):
    image = Image.new("RGB", size)
    for name, (x1, y1, x2, y2) in boxes.items():
        colour = tuple(round(strength * value) for value in PAINTS[name.replace("_", " ")])
        ImageDraw.Draw(image).rectangle((x1, y1, x2 - 1, y2 - 1), colour)
    return image


def five_ships(folder, model):
    """The review of a run in which `model` has put all its boxes on five pictures."""
    (folder / "data").mkdir()
    for index in range(5):
        painted(ship=(10 * index, 10, 10 * index + 90, 80)).save(folder / f"data/{index}.png")
    label(folder / "data", folder / "run", model=model, classes="ship", threshold=0)
    return Review(folder / "run")


def painted_box(image, name):
    """Where a class's paint is, and how strong it is from 0 to 1."""
    if name not in PAINTS:
        return None, 0
    channel = np.asarray(image.convert("RGB"))[..., np.argmax(PAINTS[name])]
    if channel.max() < 24:
        return None, 0
    rows, columns = np.nonzero(channel > channel.max() / 2)
    return (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1), channel.max() / 255


class PaintModel(Model):
    """Scores a box by the strength of its paint. `asked` lists its work.

    With the setting `shift`, its boxes lie that many pixels to the right.
    """

    def __init__(self, batch_size=1, **settings):
        self.effort = "normal"
        self.stored, self.asked, self.prefetched = StoredModel(settings=settings), [], []
        runtime = SimpleNamespace(batch_size=batch_size)
        self.encoder = SimpleNamespace(
            identity="paint", runtime=runtime, prefetch=self.prefetched.append
        )
        self.ranker = SimpleNamespace(threshold=0.4, rank=self._rank)

    def _rank(self, photo, phrases, given):
        self.asked.append([phrase.name for phrase in phrases])
        rankings, shift = [], [self.stored.settings.get("shift", 0), 0] * 2
        for phrase in phrases:
            box, score = painted_box(photo.pixels(), phrase.name)
            found = [] if box is None else [np.add(box, shift) / (photo.size * 2)]
            boxes = np.array([*found, CORNER])
            rankings.append(Ranking(boxes, np.array([score] * len(found) + [0.01]), boxes))
        return rankings


def write_table(path, rows, header=("file_name", "text")):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def small_collection(folder):
    """Two classes, a photo that gets no boxes, and a corrupt file."""
    folder.mkdir()
    painted(ship=(20, 10, 60, 50)).save(folder / "a.png")
    painted(strength=0.6, ship=(0, 0, 30, 30), dog=(150, 60, 200, 100)).save(folder / "b.png")
    painted().save(folder / "empty.png")
    (folder / "corrupt.png").write_bytes((folder / "a.png").read_bytes()[:100])
    rows = [
        ("a.png", "a ship"),
        ("b.png", "Two Ships and a dog"),
        ("corrupt.png", "a ship"),
        ("empty.png", "a dog"),
    ]
    return write_table(folder / "captions.csv", rows)


def contents(folder):
    """Everything under a folder, but for databases, whose bytes depend on how they were filled."""
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
        if path.suffix != ".sqlite"
    }


def exported(folder):
    """Each source's classes and xyxy boxes, as a COCO export of the run has them."""
    coco = json.loads(Review(folder).export("coco").read_text())
    names = {each["id"]: each["name"] for each in coco["categories"]}
    return {
        image["source"]: sorted(
            (names[each["category_id"]], (x, y, x + width, y + height))
            for each in coco["annotations"]
            for x, y, width, height in [each["bbox"]]
            if each["image_id"] == image["id"]
        )
        for image in coco["images"]
    }


def box_ids(review):
    """The ids of a run's boxes by (source, class)."""
    return {(item.picture.source, item.name): item.id for item in review.page(0, 1000)}


def scripted_run(folder, pictures, caption="A caption"):
    """A run in folder/run, of one teal photo for each list of (class, box, score)."""
    (folder / "data").mkdir()
    for index in range(len(pictures)):
        Image.new("RGB", (200, 100), (index, 128, 128)).save(folder / f"data/{index}.png")
        (folder / f"data/{index}.txt").write_text(caption)

    class Scripted(PaintModel):
        def _rank(self, photo, phrases, given):
            labels = pictures[photo.pixels().getpixel((0, 0))[0]]
            rankings = []
            for phrase in phrases:
                found = sorted((x for x in labels if x[0] == phrase.text), key=lambda x: -x[2])
                boxes = np.array([box for _, box, _ in found]).reshape(-1, 4) / (photo.size * 2)
                rankings.append(Ranking(boxes, np.array([x[2] for x in found]), boxes))
            return rankings

    classes = list(dict.fromkeys(x[0] for labels in pictures for x in labels)) or ["ship"]
    label(folder / "data", folder / "run", model=Scripted(), classes=classes, threshold=0.05)
    return folder / "run"
