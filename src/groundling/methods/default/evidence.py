"""What the backbones and the learned weights say about each box, before any reasoning.

Training needs these sums with gradients, and answering needs them without PyTorch. So whatever
takes an `Array` uses only operators that NumPy arrays and tensors share.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from groundling.backbones.cache import Arrays
from groundling.backbones.regions import Regions
from groundling.boxes import area, iou
from groundling.methods.default.settings import Settings

Array = Any  # a NumPy array or a tensor

GEOMETRY_WIDTH = 8
BORROWING_COST = 6.0  # logits, for taking OWL-ViT's word about a box that does not overlap at all

# The learned weights act on these parts of a box. Each gain sets how fast its part learns.
GAINS = {"semantic": 8.0, "appearance": 7.0, "geometry": 2.0}
ADAPTED = ("semantic", "appearance")  # for expressions, the rules for position words do better


def weight_shapes(
    names: int, rank: int, semantic: int, appearance: int
) -> dict[str, tuple[int, int]]:
    """Every learned array, given the sizes of the vocabulary, the adapter and the embeddings."""
    widths = {"semantic": semantic, "appearance": appearance, "geometry": GEOMETRY_WIDTH}
    return {
        **{f"names.{part}": (names, widths[part]) for part in GAINS},
        **{f"adapter.{part}": (rank, widths[part]) for part in ADAPTED},
        "adapter.text": (appearance, rank),
    }


def box_features(regions: Regions) -> Arrays:
    """The regions' arrays, and "geometry" (N, GEOMETRY_WIDTH)."""
    boxes = regions.boxes
    x, y = (boxes[:, :2] + boxes[:, 2:]).T - 1
    size = np.log(area(boxes) + 1e-3) / 4 + 1
    columns = [
        np.full_like(x, 2),
        x,
        y,
        np.abs(x),
        np.abs(y),
        boxes[:, 3],
        size,
        regions.confidence,
    ]
    return regions.arrays() | {"geometry": np.stack(columns, axis=1)}


def owl_logits(features: Mapping[str, Array], texts: Array) -> Array:
    """(Q, D) -> (..., N, Q)."""
    cosines = features["semantic"] @ texts.T
    return (cosines + features["shift"][..., None]) * features["scale"][..., None]


def evidence(
    features: Mapping[str, Array], queries: Mapping[str, Array], settings: Settings
) -> dict[str, Array]:
    """Cues (..., N, Q) for Q queries, whose arrays are stacked as in `query.Query`."""
    detected = queries["classes"].T[features["label"]] * features["confidence"][..., None] ** 2
    return {
        "name": settings.name * owl_logits(features, queries["subject"]),
        "words": settings.words * owl_logits(features, queries["description"]),
        "look": settings.look * (features["appearance"] @ queries["look"].T),
        "detector": settings.detector * detected - settings.undetected * queries["expected"],
    }


def total(cues: Mapping[str, Array]) -> Array:
    return sum(cues.values())


def odds(evidence: Array, settings: Settings) -> Array:
    """The log-odds that a box with this much evidence holds the thing."""
    return settings.confidence * (evidence - settings.even_odds)


def learned(features: Mapping[str, Array], offsets: Mapping[str, Array]) -> Array:
    """(..., N, Q), from each query's learned direction (Q, width) in each part of a box."""
    return sum(GAINS[part] * (features[part] @ offset.T) for part, offset in offsets.items())


def adapted(weights: Mapping[str, Array], look: Array) -> dict[str, Array]:
    """The directions that the low-rank adapter draws from expressions (Q, E)."""
    code = look @ weights["adapter.text"]
    return {part: code @ weights[f"adapter.{part}"] for part in ADAPTED}


class Twins:
    """OWL-ViT scores only its own boxes. Any other takes the logit of one that overlaps it."""

    def __init__(self, regions: Regions) -> None:
        self.others, self.own = (np.flatnonzero((regions.confidence > 0) == x) for x in (1, 0))
        self.overlaps = iou(regions.boxes[self.others], regions.boxes[self.own])

    def borrow(self, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N,) -> each box's logit, and the index of the box that it came from."""
        offers = logits[self.own] - BORROWING_COST * (1 - self.overlaps)
        logits, sources = logits.copy(), np.arange(len(logits))
        logits[self.others], sources[self.others] = (
            offers.max(axis=1),
            self.own[offers.argmax(axis=1)],
        )
        return logits, sources
