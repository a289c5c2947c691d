"""One label for each thing, where several boxes or classes claim it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from groundling.boxes import iou, suppress_overlaps
from groundling.classes import are_rivals
from groundling.export.pictures import Label
from groundling.labelling.classes import Question

SAME_THING = 0.7  # the IoU at which two boxes of one class are on one thing
SAME_BOX = 0.85  # for two classes it takes more: a rider and a motorbike share most of a box
MENTION_WEIGHT = 2  # a caption's word counts for this much against a rival's score


def distinct(labels: Sequence[Label]) -> tuple[Label, ...]:
    """Best first, less each that repeats a better one of its class."""
    by_class: dict[str, list[Label]] = defaultdict(list)
    for label in labels:
        by_class[label.name].append(label)
    kept = []
    for same in by_class.values():
        boxes, scores = np.array([x.box for x in same]), np.array([x.score for x in same])
        kept += [same[index] for index in suppress_overlaps(boxes, scores, SAME_THING)]
    return tuple(sorted(kept, key=lambda label: -label.score))


def without_rivals(labels: Sequence[Label], questions: Sequence[Question]) -> tuple[Label, ...]:
    """Where rival classes claim one box, the likelier keeps it. `labels` come best first.

    A class that a caption mentions always keeps its best box, so a hiker is not lost to his stick.
    """
    mentioned = {question.name for question in questions if question.is_mentioned}
    best = {label.name: index for index, label in reversed(list(enumerate(labels)))}
    boxes = np.array([label.box for label in labels]).reshape(-1, 4)
    claims = np.array([x.score * (MENTION_WEIGHT if x.name in mentioned else 1) for x in labels])
    is_open, kept = np.ones(len(labels), bool), []
    for index in np.argsort(-claims, kind="stable").tolist():
        name = labels[index].name
        if is_open[index] or (name in mentioned and best[name] == index):
            kept.append(index)
            (overlaps,) = iou(boxes[index, None], boxes)
            for other in np.flatnonzero(is_open & (overlaps >= SAME_BOX)).tolist():
                is_open[other] = not are_rivals(name, labels[other].name)
    return tuple(labels[index] for index in sorted(kept))
