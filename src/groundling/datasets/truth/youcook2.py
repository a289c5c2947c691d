"""The boxes of YouCook2-BB (Zhou, Louis and Corso 2018)."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from groundling.datasets.example import Example, Skipped
from groundling.datasets.research.videos import annotation_files, needed_file, subset_named
from groundling.datasets.research.youcook2 import read_segments
from groundling.datasets.truth.benchmark import NO_BOXES, Benchmark, Case, Target
from groundling.datasets.truth.videos import in_displayed_pixels
from groundling.errors import GroundlingError
from groundling.media.text_files import expecting, read_json, read_text

_BOX_FILES = {
    "validation": "yc2_bb_val_annotations.json",
    "testing": "yc2_bb_public_test_annotations.json",
}


def read(folder: Path, split: str | None) -> Benchmark:
    """A case for each annotated segment."""
    split = split or ("val" if annotation_files(folder, _BOX_FILES["validation"]) else "test")
    if (subset := subset_named(folder, split, ("val", "test"))) not in _BOX_FILES:
        raise GroundlingError(
            "YouCook2-BB has no boxes for its training videos; choose val or test."
        )
    path = needed_file(folder, _BOX_FILES[subset])
    classes = _read_classes(needed_file(folder, "class_file.csv"))
    segments = read_segments(folder, split)
    benchmark = Benchmark("youcook2-bb", split, "youcook2", [])
    with expecting(path, "a YouCook2-BB box file in the current layout"):
        for video, record in sorted(read_json(path)["database"].items()):
            size = int(record["rwidth"]), int(record["rheight"])
            if min(size) <= 0:
                raise ValueError(f"{video} has the frame size {size}")
            for key in sorted(record["segments"], key=int):
                if not (objects := record["segments"][key]["objects"]):
                    continue
                if (example := segments.get((video, int(key)))) is None:
                    reason = "the caption files do not give its times"
                    benchmark.skipped.append(Skipped(f"{video}, segment {key}", reason))
                    continue
                if not example.text:  # the test sentences are withheld, but not their objects
                    example = replace(example, text=" ".join(x["label"] for x in objects))
                ids = {"video": video, "segment": int(key), "recipe_type": record["recipe_type"]}
                targets = tuple(_targets(example, objects, classes))
                benchmark.cases.append(Case(example, targets, ids, size))
    benchmark.cases = in_displayed_pixels(benchmark.cases)
    return benchmark


def _read_classes(path: Path) -> dict[str, str]:
    """Each surface form -> the first form of its class."""
    rows = ([cell.strip() for cell in line.split(",")[1:]] for line in read_text(path).split("\n"))
    forms = (list(filter(None, row)) for row in rows)
    return {form: row[0] for row in forms for form in row}


def _targets(example: Example, objects: list[Any], classes: dict[str, str]) -> Iterator[Target]:
    repeats: Counter[str] = Counter()
    for slot, thing in enumerate(objects):
        word = thing["label"]
        # The file does not say which occurrence of a word is meant: they are paired in order.
        spans = [
            found.span() for found in re.finditer(rf"\b{re.escape(word)}\b", example.text, re.I)
        ]
        span = spans[min(repeats[word], len(spans) - 1)] if spans else None
        repeats[word] += 1
        for step, box in enumerate(thing["boxes"]):
            time = (example.source.start or 0) + step + 0.5
            yield Target(word, _boxes(box), span, classes.get(word, word), None, time, slot, step)


def _boxes(box: dict[str, Any]) -> np.ndarray:
    if not box or box["outside"] or box["occluded"]:
        return NO_BOXES
    return np.array([[box["xtl"], box["ytl"], box["xbr"], box["ybr"]]], dtype=float)
