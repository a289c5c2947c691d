"""The `truth` lists of a manifest."""

import json
import math
from dataclasses import replace
from typing import Any

from groundling.datasets.columns import Columns
from groundling.datasets.downloads import fetch
from groundling.datasets.example import Example, Skipped
from groundling.datasets.locate import CaptionTable
from groundling.datasets.rows import seconds
from groundling.datasets.truth.benchmark import Benchmark, Case, Target, as_boxes


def read(table: CaptionTable, name: str, split: str | None, columns: Columns) -> Benchmark:
    """A case for each row."""
    benchmark = Benchmark(name, split, "manifest", [])
    for item in table.examples(columns, need_text=True):
        if isinstance(item, Skipped):
            benchmark.skipped.append(item)
            continue
        example, cells = item
        try:
            benchmark.cases.append(_case(example, cells))
        except (ValueError, OverflowError, RecursionError) as error:
            reason = f"{error} (for {example.text[:60]!r})"
            benchmark.skipped.append(Skipped(example.source.name, reason))
    benchmark.skipped += fetch(case.example.source for case in benchmark.cases)
    return benchmark


def _case(example: Example, cells: dict[str, Any]) -> Case:
    truth = cells.get("truth")
    if truth and isinstance(truth, str):  # a CSV cell
        truth = json.loads(truth)
    if not truth or not isinstance(truth, list) or not all(isinstance(t, dict) for t in truth):
        raise ValueError('it has no "truth" list of phrases and boxes')
    if isinstance(cells["text"], str) and any(entry.get("span") for entry in truth):
        example = replace(example, text=cells["text"])  # spans count the text as written
    targets = tuple(_target(entry, at, example.text) for at, entry in enumerate(truth))
    kind = cells.get("kind")
    return Case(example, targets, kind=None if kind in (None, "") else str(kind))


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
    boxes, time = as_boxes(entry.get("boxes")), seconds(entry.get("time"))
    polygons = _polygons(entry.get("polygons"), len(boxes))
    return Target(phrase, boxes, span, label, frame, time, slot, polygons=polygons)


def _polygons(written: Any, boxes: int) -> list[list[list[float]]]:
    try:
        found = [[list(map(float, outline)) for outline in its] for its in written or []]
        outlines = [outline for its in found for outline in its]
        is_even = all(len(x) % 2 == 0 and all(map(math.isfinite, x)) for x in outlines)
        if is_even and len(found) in (0, boxes):
            return found if outlines else []
    except (TypeError, ValueError):
        pass
    raise ValueError("its polygons are not, for each box, a list of flat x, y outlines")
