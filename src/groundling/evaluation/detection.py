"""Mean average precision at IoU 0.5, as COCO defines it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from groundling.boxes import iou
from groundling.datasets.example import Example
from groundling.datasets.truth import Benchmark, Case, Target
from groundling.datasets.truth.benchmark import NO_BOXES
from groundling.evaluation.outcomes import Rank
from groundling.evaluation.rules import MIN_IOU
from groundling.media.clips import is_clip

MAX_DETECTIONS = 100  # of one class in one photo
_RECALLS = np.linspace(0, 1, 101)


class Search(NamedTuple):
    """What asking one photo for one class found."""

    image: str
    label: str
    scores: np.ndarray  # (K,)
    right: np.ndarray  # (K,) whether each box was the first to claim a true one
    instances: int  # the number of true boxes


def classes_are_queries(benchmark: Benchmark) -> bool:
    """Whether this is a detection set: photos, where every phrase is just its class's name."""
    return benchmark.protocol == "manifest" and all(
        not is_clip(case.example.source.path)
        and all(t.label and t.label.casefold() == t.phrase.casefold() for t in case.targets)
        for case in benchmark.cases
    )


def search_photo(cases: Sequence[Case], labels: Sequence[str], rank: Rank) -> Iterator[Search]:
    """Ask the photo that `cases` share for every class, each as a text of its own."""
    example = cases[0].example
    for label in labels:
        named = [t.boxes for case in cases for t in case.targets if t.label == label]
        truth = np.concatenate([NO_BOXES, *named])
        # A photo with several texts lists its boxes several times.
        truth = truth[np.sort(np.unique(truth, axis=0, return_index=True)[1])]
        asked = Example(example.source, label, example.group)
        (answer,) = rank(Case(asked, (Target(label, truth, label=label),)))
        best = np.argsort(-answer.scores, kind="stable")[:MAX_DETECTIONS]
        right = _claim(answer.boxes[best], truth)
        yield Search(example.source.name, label, answer.scores[best], right, len(truth))


def average_precisions(searches: Iterable[Search]) -> dict[str, float]:
    """For each class that has a true box."""
    by_label = defaultdict(list)
    for search in searches:
        by_label[search.label].append(search)
    return {
        label: _average_precision(found)
        for label, found in by_label.items()
        if any(search.instances for search in found)
    }


def _claim(boxes: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Best first, each box takes the nearest true box that is still free."""
    overlaps, right = iou(boxes, truth), np.zeros(len(boxes), bool)
    for index, row in enumerate(overlaps):
        if row.max(initial=0) >= MIN_IOU:
            right[index] = True
            overlaps[:, np.flatnonzero(row == row.max())[-1]] = 0  # COCO breaks ties so
    return right


def _average_precision(searches: Sequence[Search]) -> float:
    order = np.argsort(-np.concatenate([search.scores for search in searches]), kind="stable")
    found = np.concatenate([search.right for search in searches])[order].cumsum()
    recall = found / sum(search.instances for search in searches)
    precision = np.append(found / np.arange(1, len(found) + 1), 0)  # 0 for a recall not reached
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return float(envelope[recall.searchsorted(_RECALLS)].mean())
