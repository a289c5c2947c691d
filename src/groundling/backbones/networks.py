"""Descriptions of the networks that a source needs, which any runtime can build."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from groundling.backbones.checkpoints import Checkpoint

if TYPE_CHECKING:
    from torch import Tensor

# A network that a runtime has loaded: arrays in, arrays out. Threads may call it at once.
Run = Callable[..., list[np.ndarray]]


@dataclass(frozen=True)
class Network:
    """A function of tensors, on a checkpoint's weights. PyTorch runs it, or OpenVINO its export."""

    name: str  # of its compiled file; no other network of the checkpoint may share it
    checkpoint: Checkpoint
    architecture: str  # the class in transformers that holds the weights
    forward: Callable[..., tuple["Tensor", ...]]  # takes that model, and then the inputs


@dataclass(frozen=True)
class ImageNetwork(Network):
    """Takes (B, H, W, 3) bytes. `forward` gets (B, 3, H, W), scaled as the model was trained."""

    usual_width: int  # in pixels; the ranges of 8-bit activations are measured at this size
    kept_in_float: tuple[str, ...]  # submodules that cost little and lose much in 8 bits
    is_transformer: bool = True
    pad: Callable[[Image.Image], Image.Image] | None = None  # if its inputs come padded
    is_square: bool = False  # whether every input is `usual_width` on both sides


@dataclass(frozen=True)
class TextNetwork(Network):
    """Takes (B, L) token ids, and gives (B, D) unit vectors."""

    is_padded: bool = False  # every text has the greatest length


@dataclass(frozen=True)
class FeatureNetwork(Network):
    """Takes float arrays, and is never quantised."""

    shapes: tuple[tuple[int, ...], ...]  # of its inputs; -1 marks a size that may vary
