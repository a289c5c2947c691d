"""Picks the distinct things in a keyframe, each with a colour histogram to recognise it by."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter

from groundling.boxes import area, centres, intersection, iou
from groundling.methods.ranking import Ranking
from groundling.tracking.motion import sample_cells
from groundling.tracking.segments import Segment, Thumbnail

# Similarities of two histograms. One thing's, a keyframe apart, is 0.8 to 0.95, and falls to 0.6
# as it turns. Two things' in one scene is about 0.4.
RELATED, ALIKE, SAME = 0.45, 0.65, 0.8
CONTAINED = 0.7  # the share of a box that must lie in another to count as inside it
CLOSE_SECOND = 0.3  # of the best score
WEAK = 0.5  # of the threshold: enough to keep a track, though not to show a new one
MAX_RIVALS = 3  # things tracked beside the best, so that none can be taken for it
MIN_RIVAL_KIND = 0.1  # the chance that a rival is at least of the right kind

BINS = (8, 12, 12)  # of brightness, red against green, and yellow against blue
BACKGROUND_WEIGHT = 4.0
_GRID = (np.arange(24) - 11.5) / 8  # cells' centres, where the box runs from -1 to 1
_INSIDE = (1 - _GRID[:, None] ** 2 - _GRID**2).clip(0)
_AROUND = np.maximum(abs(_GRID[:, None]), abs(_GRID)) > 1


@dataclass(frozen=True)
class Detections:
    """K things on a keyframe, the best first."""

    boxes: np.ndarray  # (K, 4) shares of the frame
    histograms: np.ndarray  # (K, B) unit vectors
    fits: np.ndarray  # (K,) the chance that each meets the request
    scores: np.ndarray  # (K,) the fit, lowered for one that is unlikely to be the one meant
    # (K,) the evidence for keeping its track. Where one thing is asked for, that is the best score
    # of all, because a dog must not be dropped once it is no longer "the dog on the left".
    support: np.ndarray
    may_start: np.ndarray  # (K,) whether it deserves a new track
    threshold: float
    every: bool  # every instance is asked for

    @property
    def are_contenders(self) -> np.ndarray:
        """(K,) whether each could be an answer on this frame alone, or nearly."""
        return self.scores >= np.maximum(WEAK * self.threshold, CLOSE_SECOND * self.support)


def every_instance(ranking: Ranking, segment: Segment, threshold: float) -> Detections:
    """For "dogs". The ranker has already told the instances apart."""
    order = np.argsort(-ranking.scores, kind="stable")
    order = order[ranking.scores[order] >= WEAK * threshold]
    boxes, fits = ranking.boxes[order] / (segment.photo.size * 2), ranking.scores[order]
    colours = histograms(segment.frames[-1], boxes)
    return Detections(boxes, colours, fits, fits, fits, fits >= threshold, threshold, every=True)


def one_and_its_rivals(ranking: Ranking, segment: Segment, threshold: float) -> Detections:
    """For "the dog". The box that `find` gives leads, and each thing keeps only its best box."""
    fits = ranking.scores
    order = np.argsort(fits < min(threshold, fits.max(initial=0)), kind="stable")
    boxes = ranking.boxes[order] / (segment.photo.size * 2)
    colours = histograms(segment.frames[-1], boxes)
    on_one_thing = (iou(boxes, boxes) > 0.5) | nested(boxes, boxes) & (colours @ colours.T > ALIKE)
    kept: list[int] = []
    for index in range(len(boxes)):
        if not on_one_thing[index, kept].any():
            kept.append(index)

    order = order[kept]
    fits, logits = fits[order], ranking.logits[order]
    scores = np.minimum(fits, fits[:1] * np.exp((logits - logits[:1]).clip(max=0)))
    support = scores[:1].repeat(len(scores))
    may_start = (support >= WEAK * threshold) & (np.arange(len(kept)) <= MAX_RIVALS)
    if ranking.conditions:
        may_start[1:] &= ranking.conditions[0][1][order[1:]] > MIN_RIVAL_KIND
    return Detections(
        boxes[kept], colours[kept], fits, scores, support, may_start, threshold, every=False
    )


def nested(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Whether either box of each pair lies mostly inside the other: (M, 4), (N, 4) -> (M, N)."""
    return intersection(first, second) > CONTAINED * np.minimum(area(first)[:, None], area(second))


def histograms(frame: Thumbnail, boxes: np.ndarray) -> np.ndarray:
    """(K, 4) -> (K, B) square roots, so that a dot product is the Bhattacharyya coefficient."""
    return np.array([_histogram(frame, box) for box in boxes]).reshape(-1, np.prod(BINS))


def _histogram(frame: Thumbnail, box: np.ndarray) -> np.ndarray:
    cell = (box[2:] - box[:2]).clip(1e-3) * (_GRID[1] - _GRID[0]) / 2
    cells = sample_cells(frame.image, centres(box), cell, len(_GRID))
    is_in_view = ~np.isnan(cells[..., 0])
    red, green, blue = cells[is_in_view].T
    grey = (red + green + blue) / 3
    # Dividing by the brightness discounts shade, and tanh gives the common, dull colours more bins.
    hues = (1 + np.tanh(2.5 * np.array([red - green, grey - blue]) / (grey + 30))) / 2
    places = np.stack([grey / 256, *hues], axis=1) * BINS
    bins = np.ravel_multi_index(tuple(places.astype(int).T), BINS, mode="clip")

    def count(weights: np.ndarray) -> np.ndarray:
        counts = np.bincount(bins, weights[is_in_view], np.prod(BINS)).astype(np.float32)
        return gaussian_filter(counts.reshape(BINS), 0.6).ravel() / max(counts.sum(), 1e-9)

    inside, around = count(_INSIDE), count(_AROUND)
    # A colour that also lies around the box is probably background, and counts for less.
    own = inside**2 / (inside + BACKGROUND_WEIGHT * around + 1e-9)
    return np.sqrt(own / max(own.sum(), 1e-9))
