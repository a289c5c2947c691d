"""Average precision, against pycocotools."""

from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from groundling.datasets.example import Example, Source
from groundling.datasets.truth import Benchmark, Case, Target, read_benchmark
from groundling.evaluation.detection import classes_are_queries
from groundling.evaluation.outcomes import Answer
from groundling.evaluation.scoring import score

LABELS = ["bridge", "ship", "tank"]


def invent(seed):
    """True boxes and answers by (photo, class): near misses, repeats, ties and over 100 boxes."""
    random = np.random.default_rng(seed)

    def some_boxes(count):
        corners = random.integers(0, 60, (count, 2))
        return np.hstack([corners, corners + random.integers(10, 30, (count, 2))]).astype(float)

    truth, answers = {}, {}
    for key in [(photo, label) for photo in range(8) for label in LABELS]:
        truth[key] = some_boxes(random.choice([0, 0, 1, 2, 9]) + (key[1] == "ship"))
        near = truth[key].repeat(2, axis=0)
        near += random.integers(-4, 5, near.shape)
        found = np.vstack([near, some_boxes(random.choice([0, 3, 120]))])
        scores = (random.random(len(found)) + 0.5 * (np.arange(len(found)) < len(near))).round(1)
        order = np.argsort(-scores, kind="stable")
        answers[key] = Answer(found[order], scores[order])
    return truth, answers


def by_pycocotools(truth, answers):
    def record(photo, label, box):
        x1, y1, x2, y2 = box
        ids = {"image_id": photo, "category_id": LABELS.index(label), "iscrowd": 0}
        return ids | {"bbox": [x1, y1, x2 - x1, y2 - y1], "area": (x2 - x1) * (y2 - y1)}

    true = [record(*key, box) for key, boxes in truth.items() for box in boxes]
    coco = COCO()
    coco.dataset = {
        "info": {},
        "images": [{"id": photo} for photo in range(8)],
        "categories": [{"id": number} for number in range(len(LABELS))],
        "annotations": [each | {"id": number} for number, each in enumerate(true, 1)],
    }
    coco.createIndex()
    found = [
        record(*key, box) | {"score": value}
        for key, answer in answers.items()
        for box, value in zip(answer.boxes, answer.scores, strict=True)
    ]
    evaluation = COCOeval(coco, coco.loadRes(found), "bbox")
    evaluation.params.iouThrs = np.array([0.5])
    evaluation.evaluate()
    evaluation.accumulate()
    return evaluation.eval["precision"][0, :, :, 0, -1].mean(axis=0)


@pytest.mark.parametrize("seed", range(8))
def test_average_precision_equals_cocos(seed):
    truth, answers = invent(seed)
    cases = [
        Case(
            Example(Source(Path(f"{photo}.jpg"), str(photo)), text, str(photo)),
            tuple(Target(k, truth[photo, k], label=k) for k in LABELS if len(truth[photo, k])),
        )
        for photo in range(8)
        for text in ("one caption", "another, with the same boxes")
    ]

    def rank(case):
        return [answers[int(case.example.source.name), t.phrase] for t in case.targets]

    report = score(Benchmark("made up", None, "manifest", cases), rank, mean_ap=True, resamples=0)
    expected = by_pycocotools(truth, answers)
    assert 0 < expected.min() < expected.max() < 1
    assert [report.overall.classes[k].average_precision for k in LABELS] == pytest.approx(expected)
    assert report.overall.mean_ap == pytest.approx(expected.mean())


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("aerial/test.jsonl", True),
        ("aquarium/test.jsonl", True),
        ("flickr30k_entities/test.jsonl", False),
        ("refcoco/test-refcocog.jsonl", False),
        ("jhmdb/test.jsonl", False),
    ],
)
def test_only_detection_sets_get_map(shared_data, data, expected):
    assert classes_are_queries(read_benchmark(shared_data / data)) == expected
