"""The `truth` lists of a manifest."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from groundling.datasets.columns import Columns
from groundling.datasets.example import Example, Skipped
from groundling.datasets.finder import Finder
from groundling.datasets.rows import row_examples, seconds
from groundling.datasets.tables import read_rows
from groundling.datasets.truth.benchmark import NO_BOXES, Case, Target


def manifest_cases(table: Path, split: str | None, columns: Columns) -> Iterator[Case | Skipped]:
    """A case for each row."""
    rows = read_rows(table, columns, need_text=True)
    for item in row_examples(rows, table, Finder(table.parent), split=split, need_text=True):
        if isinstance(item, Skipped):
            yield item
            continue
        example, cells = item
        try:
            yield _case(example, cells)
        except (ValueError, OverflowError, RecursionError) as error:
            yield Skipped(example.source.name, f"{error} (for {example.text[:60]!r})")


def _case(example: Example, cells: dict[str, Any]) -> Case:
    truth = cells.get("truth")
    if truth and isinstance(truth, str):  # a CSV cell
        truth = json.loads(truth)
    if not truth or not isinstance(truth, list) or not all(isinstance(t, dict) for t in truth):
        raise ValueError('it has no "truth" list of phrases and boxes')
    if isinstance(cells["text"], str) and any(entry.get("span") for entry in truth):
        example = replace(example, text=cells["text"])  # spans count the text as written
    return Case(example, tuple(_target(entry, at, example.text) for at, entry in enumerate(truth)))


def _target(entry: dict[str, Any], slot: int, text: str) -> Target:
    span, frame, label = entry.get("span"), entry.get("frame"), entry.get("class")
    if span is not None:
        is_pair = isinstance(span, list) and [type(at) for at in span] == [int, int]
        if not is_pair or not 0 <= span[0] < span[1] <= len(text):
            raise ValueError("a span is not two offsets into the text")
        span = (span[0], span[1])
    if frame is not None and (type(frame) is not int or frame < 0):
        raise ValueError("a frame is not a whole number from 0")
    phrase = entry.get("phrase", text[slice(*span)] if span else text)
    if not isinstance(phrase, str) or not phrase.strip():
        raise ValueError("a phrase is not text")
    label = None if label is None else str(label)
    return Target(
        phrase, _boxes(entry.get("boxes")), span, label, frame, seconds(entry.get("time")), slot
    )


def _boxes(written: Any) -> np.ndarray:
    if written == []:
        return NO_BOXES
    try:
        boxes = np.array(written, dtype=float, ndmin=2)
    except (TypeError, ValueError):
        boxes = np.zeros(0)
    if (
        boxes.shape[1:] != (4,)
        or not np.isfinite(boxes).all()
        or (boxes[:, 2:] < boxes[:, :2]).any()
    ):
        raise ValueError("its boxes are not lists of x1, y1, x2, y2")
    return boxes
