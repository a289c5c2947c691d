"""From hundreds of overlapping boxes to a short list, and from that to one box on each thing."""

from typing import NamedTuple

import numpy as np

from groundling.boxes import area, intersection, iou, suppress_overlaps

MAX_REFERENTS, MAX_CLEAREST = 14, 6  # on a short list for one thing
MAX_INSTANCES = 150  # on one for every thing
SAME_BOX_IOU, SAME_THING_IOU, VOTER_IOU = 0.7, 0.5, 0.4

# Shares of the smaller of two boxes that lie in the larger.
APART, NESTED, INSIDE = 0.4, 0.5, 0.8
MIN_MEMBER_AREA = 0.2  # of a group's
PEER_MARGIN = 2.5  # logits within which two boxes are about as credible
NESTED_MARGIN = 2.0  # the same for a box inside another, which is more often a part of it
SLICE_MARGIN = 1.0  # and if no class vouches for it: each slice of a pan scores nearly as a pan


class Instances(NamedTuple):
    """Which of K boxes are on one thing."""

    best: np.ndarray  # (K,) the index of the best box on the same thing
    is_group: np.ndarray  # (K,) whether it is a box round several things

    @property
    def is_best(self) -> np.ndarray:
        return self.best == np.arange(len(self.best))


def shortlist(boxes: np.ndarray, logits: np.ndarray, length: int) -> np.ndarray:
    """The ids of the best boxes (N, 4) after non-maximum suppression, best first."""
    ids = np.argsort(-logits, kind="stable")[: 2 * length + 100]
    return ids[suppress_overlaps(boxes[ids], logits[ids], SAME_BOX_IOU, length)]


def voted(
    boxes: np.ndarray, logits: np.ndarray, ids: np.ndarray, min_iou: float = VOTER_IOU
) -> np.ndarray:
    """(K, 4) box voting: for each of `ids`, the mean of the boxes (N, 4) on the same thing."""
    votes = (iou(boxes[ids], boxes) > min_iou) * np.exp(logits - logits.max(), dtype=float)
    total = votes.sum(axis=1, keepdims=True)
    return np.where(total > 0, votes @ boxes / total.clip(1e-300), boxes[ids])


def find_instances(boxes: np.ndarray, logits: np.ndarray, is_labelled: np.ndarray) -> Instances:
    """Put each repeat, part and group among the boxes (K, 4) with a better box that it overlaps.

    The detector of fixed classes boxes one thing at a time. So two boxes that it `is_labelled`
    (K,) are two things even when one lies in the other, as a child does on a lap.
    """
    areas, shared = area(boxes).clip(1e-9), intersection(boxes, boxes)
    overlap = shared / np.minimum(areas, areas[:, None])  # (K, K)
    lead = logits[:, None] - logits  # of the row over the column
    are_peers = is_labelled & is_labelled[:, None] & (np.abs(lead) < NESTED_MARGIN)
    is_same = np.where(are_peers, iou(boxes, boxes) > SAME_BOX_IOU, overlap > NESTED)

    # A group holds two large, credible things that lie apart.
    relative_area = areas / areas[:, None]
    holds = (overlap > INSIDE) & (relative_area > MIN_MEMBER_AREA) & (relative_area < SAME_BOX_IOU)
    holds &= lead < np.where(is_labelled, PEER_MARGIN, SLICE_MARGIN)
    holds_another = holds.astype(np.float32) @ (overlap < APART) > 0
    is_group = (holds & holds_another).any(axis=1) & ~is_labelled

    best = np.full(len(boxes), -1)
    for index in np.lexsort([-logits, is_group]):
        if best[index] < 0:
            best[(best < 0) & is_same[index]] = best[index] = index
    return Instances(best, is_group)


def each_by_itself(boxes: np.ndarray) -> Instances:
    """For a caller's own boxes (K, 4), each a thing unless it repeats an earlier one."""
    _, first, inverse = np.unique(boxes, axis=0, return_index=True, return_inverse=True)
    return Instances(first[inverse], np.zeros(len(boxes), bool))
