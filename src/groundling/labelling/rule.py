"""Which of a model's ranked boxes become labels.

Scores are read against the class's best box and the model's own threshold, which softens the effect
of a model's calibration. benchmarks/label_quality.py measures the rule.
"""

from collections.abc import Sequence

import numpy as np

from groundling.boxes import area, intersection, iou
from groundling.export.pictures import Label, RunnerUp, inside
from groundling.labelling.classes import Question
from groundling.methods.ranking import Ranking

# Shares of the model's threshold. A caption vouches for its classes, so they need less evidence.
MENTIONED_BEST, MENTIONED_OTHERS = 0.25, 0.7
# Captions that name other classes and not this one speak against it. Once its best box reaches
# this score, the class is there, and its other boxes need only the model's threshold.
PASSED_OVER_BEST = 0.8
# Shares of the class's best score.
SUSPECT = 0.75  # for one that `_suspects` names
BEST_FRAME = 0.5  # for a frame's best box, against the best in its stretch of clip

MAX_SHARED_AREA = 0.25  # of the smaller of two boxes of one class
MIN_AREA = 1 / 3  # of the class's typical box in that picture

RUNNERS_UP = 3


def choose_boxes(
    question: Question,
    frames: Sequence[Ranking],
    default_threshold: float,
    any_mentioned: bool = False,
) -> list[np.ndarray]:
    """Which boxes to keep, as a mask (K,) for one photo or for each frame of a stretch of clip.

    `any_mentioned` says that the captions mention some class, whether this one or not.
    """
    shares = (MENTIONED_BEST, MENTIONED_OTHERS) if question.is_mentioned else (1, 1)
    for_best, for_others = (share * default_threshold for share in shares)
    if any_mentioned and not question.is_mentioned:
        for_best = max(for_best, PASSED_OVER_BEST)
    if len(frames) > 1:  # a cue vouches for some of its frames, and does not say which
        clearest = max(frame.scores.max(initial=0) for frame in frames)
        for_best = max(for_best, min(BEST_FRAME * clearest, default_threshold))
    masks = []
    for frame in frames:
        # A caption vouches for the kind of thing, but a blue helmet is never a "red helmet".
        is_kept = np.ones(len(frame.scores), bool)
        for _, chances in frame.conditions[1:]:
            is_kept &= chances >= default_threshold
        best = frame.scores[is_kept].max(initial=0)
        # "Ships" vouches for two of them, and "three ships" for three.
        vouched = np.sort(frame.scores[is_kept])[-(question.count or 2) :].min(initial=best)
        bar = min(for_others, max(vouched, for_best))
        is_kept &= (frame.scores >= bar) & (best >= for_best)
        if is_kept.any():
            scores = frame.scores[is_kept]
            is_suspect = _suspects(frame.boxes[is_kept], scores, question.count)
            is_kept[is_kept.copy()] = ~is_suspect | (scores >= SUSPECT * best)
        masks.append(is_kept)
    return masks


def _suspects(boxes: np.ndarray, scores: np.ndarray, stated_count: int | None) -> np.ndarray:
    """(K,) for boxes (K, 4), best first: those that may well be a repeat, a part or a speck."""
    areas = area(boxes)
    smaller = np.minimum(areas, areas[:, None])
    overlaps_better = np.tril(intersection(boxes, boxes) > MAX_SHARED_AREA * smaller, -1).any(
        axis=1
    )
    is_small = areas < MIN_AREA * np.median(areas[scores >= scores[0] / 2])
    is_extra = np.arange(len(boxes)) >= (stated_count or len(boxes))
    return overlaps_better | is_small | is_extra


def doubt(ranking: Ranking) -> float:
    """From 0 to 1: how unsure the model is of one class here, however many there are of it."""
    scores = ranking.scores
    return float((scores * (1 - scores)).sum() / (1 + scores.sum()))


def as_labels(
    name: str, ranking: Ranking, is_kept: np.ndarray, size: tuple[int, int]
) -> list[Label]:
    """The kept boxes. Each one's runners-up are the losers that overlap it, then the others."""

    def option(index: np.integer) -> RunnerUp:
        box = inside(ranking.boxes[index].tolist(), *size)
        return RunnerUp(box, round(float(ranking.scores[index]), 4))

    labels, kept, losers = [], np.flatnonzero(is_kept), np.flatnonzero(~is_kept)
    for index, overlaps in zip(kept, iou(ranking.boxes[kept], ranking.boxes[losers]), strict=True):
        nearest = losers[np.argsort(overlaps < 0.1, kind="stable")[:RUNNERS_UP]]
        labels.append(Label(*option(index), name, runners_up=tuple(map(option, nearest))))
    return labels
