"""What counts as a hit, under each dataset's own rules."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from groundling.boxes import iou
from groundling.datasets.truth.benchmark import ProtocolName

MIN_IOU = 0.5


def refcoco_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """As `iou`, but the customary routine sees no overlap in one pixel's width or height."""
    corner = np.maximum(first[:, None, :2], second[:, :2])
    sides = np.minimum(first[:, None, 2:], second[:, 2:]) - corner  # (M, N, 2)
    return iou(first, second) * (sides > 1).all(axis=2)


def whole_pixel_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """As `iou`, with both edges inside the box. A box of one pixel overlaps nothing."""
    grown = np.array([0, 0, 1, 1])
    is_box = [(boxes[:, :2] != boxes[:, 2:]).any(axis=1) for boxes in (first, second)]
    return iou(first + grown, second + grown) * np.outer(*is_box)


def enclosing(boxes: np.ndarray) -> np.ndarray:
    """(N, 4) -> (1, 4): the least box that holds them all."""
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])[None]


def count_pairs(boxes: np.ndarray, truth: np.ndarray) -> int:
    """(K, 4), (N, 4) -> the most boxes that can each have a true box of their own."""
    is_near = iou(boxes, truth) >= MIN_IOU  # (K, N)
    return int(is_near[linear_sum_assignment(is_near, maximize=True)].sum())


@dataclass(frozen=True)
class Rule:
    """One way of scoring."""

    description: str
    overlap: Callable[[np.ndarray, np.ndarray], np.ndarray] = iou
    must_exceed: bool = False  # an IoU of exactly 0.5 is a miss
    official_average: str = "micro"
    depth: int = 1  # how many of a ranking's boxes are kept
    # ActivityNet makes one trial of a word's ten frames, and a miss of a video that is not there.
    pools_frames: bool = False
    missing_is_miss: bool = False

    def best_overlaps(self, boxes: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """(K, 4), (N, 4) -> (K,) each box's overlap with the nearest true one."""
        return self.overlap(boxes, truth).max(axis=1, initial=0)

    def hits(self, boxes: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """(K, 4), (N, 4) -> (K,) whether each box is right."""
        overlaps = self.best_overlaps(boxes, truth)
        return overlaps > MIN_IOU if self.must_exceed else overlaps >= MIN_IOU


RULES: dict[ProtocolName, Rule] = {
    "manifest": Rule("the top box has IoU >= 0.5 with any true box"),
    "refcoco": Rule("the top box has IoU >= 0.5 with the referent", refcoco_iou),
    "flickr30k": Rule("any-box: the top box has IoU >= 0.5 with any true box", depth=10),
    "youcook2": Rule(
        "the top box has IoU > 0.5, on each frame where the object shows",
        must_exceed=True,
        official_average="macro",
    ),
    "activitynet": Rule(
        "a word's top box has whole-pixel IoU > 0.5 on any of its annotated frames",
        whole_pixel_iou,
        must_exceed=True,
        official_average="macro",
        pools_frames=True,
        missing_is_miss=True,
    ),
}
