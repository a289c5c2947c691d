"""What a family of mask models can do."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from groundling.backbones.cache import Arrays
from groundling.backbones.source import Scene, Source


class MaskSource(Source):
    """A source that describes a box by the mask of the thing in it. It reads no words.

    A description has "logits" (N, H, W), which cover the view and are positive on the thing.
    """

    units = "probability"

    @abstractmethod
    def describe_point(self, scene: Scene, point: np.ndarray) -> Arrays:
        """The few things that xy shares of the view could mean, such as a part and its whole.

        The description also has "quality" (N,): each mask's own guess at its IoU.
        """

    def score(self, description: Arrays, texts: Sequence[str]) -> np.ndarray:
        return np.zeros((len(description["logits"]), len(texts)), np.float32)
