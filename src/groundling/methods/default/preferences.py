"""Which box people tend to mean, of several that fit the words: one that is large and whole."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from groundling.boxes import area
from groundling.language import Request
from groundling.methods.ranking import wants_all


class Preferences(NamedTuple):
    """Weights in logits, chosen on the development halves of the sample sets."""

    size: float
    centre: float
    detected: float  # DETR saw something there, of any class
    objectness: float  # OWL-ViT did


SINGLED_OUT = Preferences(size=3.0, centre=0.0, detected=6.0, objectness=0.7)
MENTIONED = Preferences(size=1.4, centre=5.0, detected=1.5, objectness=1.0)
ENUMERATED = Preferences(size=0.5, centre=3.0, detected=2.0, objectness=0.8)


def preferences_for(phrase: Request) -> Preferences:
    return ENUMERATED if wants_all(phrase) else SINGLED_OUT if phrase.is_request else MENTIONED


def preference_cues(
    features: Mapping[str, np.ndarray], weights: Preferences, strength: float
) -> dict[str, np.ndarray]:
    """Cues (N,) for a photo's `evidence.box_features`."""
    boxes = features["boxes"]
    cues = {
        "size": weights.size * np.log((area(boxes) + 0.005) / (area(boxes) + 0.1)),
        "centre": -weights.centre * np.abs((boxes[:, 0] + boxes[:, 2]) / 2 - 0.5),
        "objectness": weights.detected * features["confidence"] ** 2
        + weights.objectness * features["shift"] * features["scale"],
    }
    return {name: strength * cue for name, cue in cues.items()}
