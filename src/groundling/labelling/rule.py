"""Which of a model's ranked boxes become labels.

Scores are read against the class's best box and the model's own threshold, so that the rule holds
for models that are calibrated differently. benchmarks/label_quality.py measures it.
"""

from collections.abc import Sequence

import numpy as np

from groundling.boxes import iou, suppress_overlaps
from groundling.export.pictures import Alternative, Label, inside
from groundling.labelling.classes import Question
from groundling.methods.ranking import Ranking

# Shares of the model's threshold. A caption vouches for its classes, so they need less evidence.
MENTIONED_FLOOR, UNMENTIONED_FLOOR = 0.25, 1.0
# Shares of the class's best score.
PEER = 0.5  # for each further box
UNCOUNTED_PEER = 0.9  # for a box beyond the number that the caption gives
BEST_FRAME = 0.5  # for a frame's best box, against the best in its stretch of clip

RUNNERS_UP = 3
SAME_THING = 0.7  # the overlap at which two boxes are on one thing


def count_labels(
    question: Question, scores: Sequence[np.ndarray], default_threshold: float
) -> list[int]:
    """How many of the top boxes to keep in each frame, from each one's falling scores (K,)."""
    floor = default_threshold * (MENTIONED_FLOOR if question.is_mentioned else UNMENTIONED_FLOOR)
    if len(scores) > 1:  # a cue vouches for some of its frames, and does not say which
        best = max(frame.max(initial=0) for frame in scores)
        floor = max(floor, min(BEST_FRAME * best, default_threshold))
    counts = []
    for frame in scores:
        is_extra = np.arange(len(frame)) >= (question.count or len(frame))
        needed = frame.max(initial=0) * np.where(is_extra, UNCOUNTED_PEER, PEER)
        counts.append(int((frame >= np.maximum(needed, floor)).sum()))
    return counts


def top_labels(name: str, ranking: Ranking, count: int, size: tuple[int, int]) -> list[Label]:
    """The first `count` boxes. A box's runners-up are the losers that overlap it, then the rest."""
    labels = []
    overlaps = iou(ranking.boxes[:count], ranking.boxes[count:])  # (count, losers)

    def option(index: int) -> Alternative:
        box = inside(ranking.boxes[index].tolist(), *size)
        return Alternative(box, round(float(ranking.scores[index]), 4))

    for index in range(count):
        nearest = count + np.argsort(overlaps[index] < 0.1, kind="stable")[:RUNNERS_UP]
        labels.append(Label(name, *option(index), tuple(map(option, nearest))))
    return labels


def distinct(labels: Sequence[Label]) -> tuple[Label, ...]:
    """One label for each thing, best first. Where classes compete for a box, the likelier wins."""
    boxes = np.array([label.box for label in labels]).reshape(-1, 4)
    scores = np.array([label.score for label in labels])
    return tuple(labels[index] for index in suppress_overlaps(boxes, scores, SAME_THING))
