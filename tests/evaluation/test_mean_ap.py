"""Average precision, against its definition."""

from pathlib import Path

import numpy as np
import pytest

from groundling.boxes import iou
from groundling.datasets.example import Example, SourceFile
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


def by_definition(truth, answers, label):
    """The best precision at each of 101 recalls, where each box takes the nearest free true one."""
    judged = []
    for photo in range(8):
        boxes, scores, _ = answers[photo, label]
        overlaps = iou(boxes[:100], truth[photo, label])
        for row, value in zip(overlaps, scores, strict=False):
            judged.append((value, is_right := row.max(initial=0) >= 0.5))
            if is_right:
                overlaps[:, np.flatnonzero(row == row.max())[-1]] = 0
    right = np.cumsum([is_right for _, is_right in sorted(judged, key=lambda pair: -pair[0])])
    recall = right / sum(len(truth[photo, label]) for photo in range(8))
    precision = right / np.arange(1, len(right) + 1)
    return np.mean([precision[recall >= least].max(initial=0) for least in np.linspace(0, 1, 101)])


@pytest.mark.parametrize("seed", range(8))
def test_average_precision_follows_its_definition(seed, capsys):
    truth, answers = invent(seed)
    cases = [
        Case(
            Example(SourceFile(Path(f"{photo}.jpg"), str(photo)), text, str(photo)),
            tuple(Target(k, truth[photo, k], label=k) for k in LABELS if len(truth[photo, k])),
        )
        for photo in range(8)
        for text in ("one caption", "another, with the same boxes")
    ]

    def rank(case):
        return [answers[int(case.example.source.name), t.phrase] for t in case.targets]

    report = score(Benchmark("made up", None, "manifest", cases), rank, mean_ap=True, resamples=0)
    expected = np.array([by_definition(truth, answers, label) for label in LABELS])
    assert 0 < expected.min() < expected.max() < 1
    assert [report.overall.classes[k].average_precision for k in LABELS] == pytest.approx(expected)
    assert report.overall.mean_ap == pytest.approx(expected.mean())
    assert capsys.readouterr().out == ""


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
