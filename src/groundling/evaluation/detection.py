"""Mean average precision at IoU 0.5, by pycocotools."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from typing import NamedTuple

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from groundling.datasets.example import Example
from groundling.datasets.truth import Benchmark, Case, Target
from groundling.datasets.truth.benchmark import NO_BOXES
from groundling.evaluation.outcomes import Rank
from groundling.evaluation.rules import MIN_IOU
from groundling.media.clips import is_clip

MAX_DETECTIONS = 100  # of one class in one photo


class Search(NamedTuple):
    """What asking one photo for one class found."""

    image: str
    label: str
    boxes: np.ndarray  # (K, 4)
    scores: np.ndarray  # (K,)
    truth: np.ndarray  # (N, 4)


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
        yield Search(example.source.name, label, answer.boxes[best], answer.scores[best], truth)


def average_precisions(searches: Iterable[Search]) -> dict[str, float]:
    """For each class that has a true box."""
    by_label = defaultdict(list)
    for search in searches:
        by_label[search.label].append(search)
    return {
        label: _average_precision(found)
        for label, found in by_label.items()
        if any(len(search.truth) for search in found)
    }


def _average_precision(searches: Sequence[Search]) -> float:
    """Of one class, so that only its boxes are unpacked into COCO's dictionaries at a time."""
    with redirect_stdout(io.StringIO()):  # pycocotools prints each of its steps
        truth = _as_coco([(each.truth, np.ones(len(each.truth))) for each in searches])
        found = _as_coco([(each.boxes, each.scores) for each in searches])
        evaluation = COCOeval(truth, found, "bbox")
        params = evaluation.params
        params.iouThrs, params.areaRng, params.maxDets = [MIN_IOU], [[0, np.inf]], [MAX_DETECTIONS]
        evaluation.evaluate()
        evaluation.accumulate()
    return round(float(evaluation.eval["precision"].mean()), 12)  # it adds an epsilon to divisors


def _as_coco(photos: Sequence[tuple[np.ndarray, np.ndarray]]) -> COCO:
    """Each photo's boxes (K, 4) and scores (K,) as a dataset of one class."""
    annotations: list[dict[str, object]] = []
    for image, (boxes, scores) in enumerate(photos):
        for (x1, y1, x2, y2), score in zip(boxes.tolist(), scores.tolist(), strict=True):
            ids = {"id": len(annotations) + 1, "image_id": image, "category_id": 0, "iscrowd": 0}
            shape = {"bbox": [x1, y1, x2 - x1, y2 - y1], "area": (x2 - x1) * (y2 - y1)}
            annotations.append({**ids, **shape, "score": score})
    coco, images = COCO(), [{"id": image} for image in range(len(photos))]
    coco.dataset = {"images": images, "categories": [{"id": 0}], "annotations": annotations}
    coco.createIndex()
    return coco
