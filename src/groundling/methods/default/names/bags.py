"""Photos as bags of candidate boxes, with what is known of each name in each."""

from dataclasses import dataclass

import numpy as np

from groundling.boxes import area

UNBOUNDED = 10**6  # the most that a plural allows
# A box's features are its embeddings' main components, then its size, the detector's confidence,
# its thingness, and a 1.
SIZE_FEATURE = -4
WHOLE_PHOTO = 0.5  # the share of the photo from which a box is on no one thing in it
MEMBER = 0.6  # the largest share of a group's box that one of its things can have
NESTED = 0.5  # the share of the smaller box that two boxes on one thing have in common


@dataclass(frozen=True)
class Bags:
    """P photos of M boxes each, and C names. The frames of a stretch of clip lie side by side."""

    boxes: np.ndarray  # (P, M, 4)
    features: np.ndarray  # (P, M, D)
    thingness: np.ndarray  # (P, M) logits that a box holds one whole thing; -inf for padding
    frozen: np.ndarray  # (P, M, C) the untrained model's logits
    hint: np.ndarray  # (P, M, C) what else the backbones say of the name, for the first guess
    accepted: np.ndarray  # (P, M, C) IoU with the nearest box that a person accepted
    rejected: np.ndarray  # (P, M, C) and rejected
    boxed: np.ndarray  # (P, C) how many boxes a person accepted
    at_least: np.ndarray  # (P, C)
    at_most: np.ndarray  # (P, C)
    half: np.ndarray  # (P,) 0 or 1, the same throughout a group
    rivals: np.ndarray  # (C, C) whether no one thing can have both names
    priors: np.ndarray  # (C, D) classifiers that need no training: the name's look, and thingness


@dataclass(frozen=True)
class Peaks:
    """The K best boxes of each of P photos that lie on different things, best first."""

    ids: np.ndarray  # (P, K)
    scores: np.ndarray  # (P, K); -inf where the boxes have run out
    iou: np.ndarray  # (P, K, M) with each box of the photo
    is_on: np.ndarray  # (P, K, M) whether that box is on the same thing: it, a part or a group


def find_peaks(boxes: np.ndarray, scores: np.ndarray, count: int) -> Peaks:
    """Greedy non-maximum suppression in all photos at once. (P, M, 4), (P, M)."""
    photos, areas, scores = np.arange(len(boxes)), area(boxes) + 1e-9, scores.copy()
    x1, y1, x2, y2 = np.ascontiguousarray(np.moveaxis(boxes, 2, 0))
    steps = []
    for _ in range(count):
        ids = scores.argmax(axis=1)
        at = photos[:, None], ids[:, None]
        width = (np.minimum(x2, x2[at]) - np.maximum(x1, x1[at])).clip(0)
        shared = width * (np.minimum(y2, y2[at]) - np.maximum(y1, y1[at])).clip(0)
        is_on = shared > NESTED * np.minimum(areas, areas[at])
        is_on[at] = True
        steps.append((ids, scores[photos, ids], shared / (areas + areas[at] - shared), is_on))
        scores[is_on] = -np.inf
    return Peaks(*(np.stack(each, axis=1) for each in zip(*steps, strict=True)))


def without_groups(boxes: np.ndarray, scores: np.ndarray, margin: float) -> np.ndarray:
    """(P, M) scores for photos that hold several, less each best box that is round them all.

    Two boxes in a group must score within `margin` of it and the best thing outside it.
    """
    areas = area(boxes)
    for _ in range(2):  # a group may lie in a wider one
        peaks = find_peaks(boxes, scores, 2)
        size = np.take_along_axis(areas, peaks.ids[:, :1], axis=1)
        split = np.where(peaks.is_on[:, 0] & (areas > MEMBER * size), -np.inf, scores)
        members = find_peaks(boxes, np.where(peaks.is_on[:, 0], split, -np.inf), 2)
        is_group = members.scores.sum(axis=1) + margin > peaks.scores.sum(axis=1)
        scores = np.where(is_group[:, None], split, scores)
    return scores
