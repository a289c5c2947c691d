"""How the one loop trains a method."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

import numpy as np

from groundling.errors import GroundlingError

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class Schedule:
    """A 0 turns off each of the settings that default to it."""

    epochs: int = 10  # the loop validates and saves after each
    batch_size: int = 16  # samples a step
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    frames: int = 5  # taken from each stretch of clip
    held_out: float = 0.1  # the share of groups whose loss picks the checkpoint
    bf16: bool = False  # matrix products in bfloat16, which is faster on processors that have it

    eta: float = 0.0  # the weight of distillation from a teacher
    phi: float = 2.0  # the factor on the teacher's attention
    average: float = 0.0  # validate and keep a moving average of the weights, with this decay
    overwrite: bool = False  # after validating, go on from the average and not from the weights

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if not isinstance(value, str):
                require(0 <= value < math.inf, f"{field.name} must be a number from 0 up")
        require(min(self.batch_size, self.frames) >= 1, "batch_size and frames must be at least 1")
        require(self.average < 1, "average must be below 1")

    def batches(self, samples: int, seed: int, epoch: int) -> list[np.ndarray]:
        """The samples' indices for each step of an epoch. The first epoch is 1."""
        return self.split(np.random.default_rng((seed, epoch)).permutation(samples))

    def split(self, order: np.ndarray) -> list[np.ndarray]:
        """Batches of equal size, so that a last small one never goes without negatives."""
        return np.array_split(order, math.ceil(len(order) / self.batch_size))

    def make_optimiser(self, weights: "Iterable[torch.Tensor]") -> "torch.optim.Optimizer":
        from torch.optim import Adam  # answering reads this file, and must not import PyTorch

        return Adam(weights, self.learning_rate, weight_decay=self.weight_decay, fused=True)

    def rate_factor(self, step: int, held_out_losses: list[float]) -> float:
        """What the learning rate is multiplied by, given the losses after each epoch so far."""
        return 1.0


def require(is_met: bool, rule: str) -> None:
    if not is_met:
        raise GroundlingError(f"The setting {rule}.")


def require_choice(name: str, value: str, *choices: str) -> None:
    require(value in choices, f"{name} must be {' or '.join(choices)}, not {value!r}")
