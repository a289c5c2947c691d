"""What training adds to the frozen backbones: a direction for each name, and an adapter.

Training needs these sums with gradients, and answering needs them without PyTorch. So whatever
takes an `Array` uses only operators that NumPy arrays and tensors share.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from groundling.backbones.cache import Arrays
from groundling.backbones.regions import Regions
from groundling.boxes import area

Array = Any  # a NumPy array or a tensor

GEOMETRY_WIDTH = 8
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
    """(N, width) for each part in GAINS."""
    boxes = regions.boxes
    x, y = (boxes[:, :2] + boxes[:, 2:]).T - 1
    size = np.log(area(boxes) + 1e-3) / 4 + 1
    bias = np.full_like(x, 2)
    columns = [bias, x, y, np.abs(x), np.abs(y), boxes[:, 3], size, regions.confidence]
    geometry = np.stack(columns, axis=1)
    return {"semantic": regions.semantic, "appearance": regions.appearance, "geometry": geometry}


def offsets(features: Mapping[str, Array], directions: Mapping[str, Array]) -> Array:
    """(..., N, Q) logits, from each query's learned direction (Q, width) in each part of a box."""
    return sum(GAINS[part] * (features[part] @ each.T) for part, each in directions.items())


def adapted(weights: Mapping[str, Array], expressions: Array) -> dict[str, Array]:
    """The directions that the low-rank adapter draws from expressions (Q, E)."""
    code = expressions @ weights["adapter.text"]
    return {part: code @ weights[f"adapter.{part}"] for part in ADAPTED}


class Learned:
    """A model's learned arrays, which may be none."""

    def __init__(self, arrays: Arrays, vocabulary: Sequence[str]) -> None:
        self.arrays = arrays
        self.rows = {name: row for row, name in enumerate(vocabulary)}

    def of_name(self, regions: Regions, name: str, is_class: bool) -> np.ndarray:
        """(N,) logits. What was learned of ships holds for a "rusty ship", unless that `is_class`
        of its own, as "hot dog" is.
        """
        words = name.split()
        for ending in (" ".join(words[start:]) for start in range(1 if is_class else len(words))):
            if (row := self.rows.get(ending)) is not None:
                directions = {part: self.arrays[f"names.{part}"][row, None] for part in GAINS}
                return offsets(box_features(regions), directions)[:, 0]
        return np.zeros(len(regions))

    def of_expression(self, regions: Regions, expression: np.ndarray) -> np.ndarray:
        """(N,) logits, for an expression's embedding (1, E)."""
        if not self.arrays:
            return np.zeros(len(regions))
        return offsets(box_features(regions), adapted(self.arrays, expression))[:, 0]
