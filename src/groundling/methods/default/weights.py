"""Cues, and the table of global weights that turns them into logits."""

from collections.abc import Mapping
from typing import Any

import numpy as np

# A cue is a measurement of each box, named after the weight that multiplies it.
Cues = dict[str, np.ndarray]
Weights = Mapping[str, float]


def weighted(cues: Cues, weights: Weights) -> Cues:
    return {name: weights[name] * cue for name, cue in cues.items()}


def logits(cues: Cues, weights: Weights) -> np.ndarray:
    return np.asarray(sum(weighted(cues, weights).values()))


def at(cues: Cues, index: Any) -> Cues:
    """The same cues, for some of the boxes."""
    return {name: cue[index] for name, cue in cues.items()}
