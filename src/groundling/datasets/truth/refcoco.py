"""The boxes of RefCOCO, RefCOCO+ and RefCOCOg."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from groundling.datasets.example import Skipped
from groundling.datasets.research.refcoco import photo_name, read_expressions
from groundling.datasets.rows import NO_CAPTION
from groundling.datasets.truth.benchmark import Benchmark, Case, Target, as_boxes
from groundling.media.text_files import expecting, read_json

_KIND = "a COCO instances file"


def read(folder: Path, split: str | None) -> Benchmark:
    """A case for each sentence, against its reference's box."""
    split, expressions = read_expressions(folder, split, ("val", "test"))
    benchmark = Benchmark(folder.resolve().name, split, "refcoco", [])
    with expecting(path := folder / "instances.json", _KIND):
        instances = read_json(path)
        classes = {category["id"]: category["name"] for category in instances["categories"]}
        annotations = {annotation["id"]: annotation for annotation in instances["annotations"]}
        for example, ids in expressions:
            annotation = annotations.get(ids["ann_id"])
            if annotation is None or not example.text:
                reason = NO_CAPTION if annotation else f"its box is not in {path.name}"
                benchmark.skipped.append(Skipped(f"sentence {ids['sent_id']}", reason))
                continue
            label = classes[annotation["category_id"]]
            target = Target(example.text, as_boxes([_corners(annotation)]), label=label)
            benchmark.cases.append(Case(example, (target,), ids))
    return benchmark


def candidates(folder: Path, split: str | None) -> dict[str, list[np.ndarray]]:
    """Every instance of every photo, whatever the split: even crowds and those never named."""
    boxes = defaultdict(list)
    with expecting(path := folder / "instances.json", _KIND):
        for annotation in read_json(path)["annotations"]:
            boxes[photo_name(annotation["image_id"])].append(_corners(annotation))
        return {name: [as_boxes(found)] for name, found in boxes.items()}


def _corners(annotation: dict[str, Any]) -> list[float]:
    x, y, width, height = annotation["bbox"]
    return [x, y, x + width, y + height]
