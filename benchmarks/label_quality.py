"""Precision and recall of `groundling label`'s boxes, with default settings.

    python benchmarks/label_quality.py DATA/test.jsonl --model MODEL

A box is right if it overlaps a true box of its class with an IoU of at least 0.5, and no box with
a higher score took that one. Every other box is wrong, those of classes with no truth included.
With --any-class, for truth that has phrases and no classes, a true box of any phrase will do.
"""

import argparse
import json
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

import groundling
from groundling.boxes import iou

ANY = ""


def true_boxes(manifest: Path, any_class: bool) -> dict[str, dict[str, set]]:
    """File name -> class -> boxes."""
    truth: dict[str, dict[str, set]] = defaultdict(lambda: defaultdict(set))
    for row in map(json.loads, manifest.read_text().splitlines()):
        for entry in row["truth"]:
            name = ANY if any_class else entry["class"]
            truth[row["file_name"]][name].update(map(tuple, entry["boxes"]))
    return truth


def count_right(objects: list[dict], truth: dict[str, set]) -> int:
    left = {name: sorted(boxes) for name, boxes in truth.items()}
    right = 0
    for found in sorted(objects, key=lambda each: -each["score"]):
        if boxes := left.get(found["class"], left.get(ANY)):
            (overlaps,) = iou(np.array([found["box"]]), np.array(boxes))
            if overlaps.max() >= 0.5:
                del boxes[overlaps.argmax()]
                right += 1
    return right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--any-class", action="store_true")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        run = groundling.label(arguments.manifest, out, model=arguments.model, format="jsonl")
        seconds = time.perf_counter() - start
        lines = map(json.loads, run.path.read_text().splitlines())
        objects = {line["source"]: line["objects"] for line in lines}

    truth = true_boxes(arguments.manifest, arguments.any_class)
    names = sorted(truth)
    print(f"Classes: {', '.join(run.classes)}. Skipped: {run.skipped}.")
    print(f"{seconds / run.pictures:.3f} s a photo, with loading. Cached features are used.")
    parts = {"all": names, "development half": names[::2], "other half": names[1::2]}
    for part, photos in parts.items():
        right = sum(count_right(objects.get(name, []), truth[name]) for name in photos)
        found = sum(len(objects.get(name, [])) for name in photos)
        true = sum(len(boxes) for name in photos for boxes in truth[name].values())
        print(
            f"{part:17} precision {right / max(found, 1):.1%}, recall {right / true:.1%} "
            f"({len(photos)} photos, {found} boxes, {true} true)"
        )


if __name__ == "__main__":
    main()
