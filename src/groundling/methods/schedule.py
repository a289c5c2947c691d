"""How the one loop trains a method."""

import math
from dataclasses import dataclass, fields

from groundling.errors import GroundlingError


@dataclass(frozen=True)
class Schedule:
    """A 0 turns off each of the settings that default to it."""

    epochs: int = 10  # the loop validates and saves after each
    batch_size: int = 16  # samples a step
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    frames: int = 5  # taken from each stretch of clip
    held_out: float = 0.1  # the share of groups whose loss picks the checkpoint
    epoch_steps: int = 0  # make an epoch this many steps, instead of one pass over the samples
    shuffle: bool = True
    bf16: bool = False  # matrix products in bfloat16, which is faster on processors that have it

    optimiser: str = "adam"  # or "nesterov"
    momentum: float = 0.9  # for Adam, its first beta
    clamp: float = 0.0  # the limit on each element of the gradient
    clip_norm: float = 0.0  # the limit on the whole gradient's length
    decay_start: int = 0  # from this step on,
    decay_steps: int = 0  # the rate falls tenfold in this many
    plateau_epochs: int = 0  # halve the rate after this many epochs without a lower held-out loss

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
        require(max(self.momentum, self.average) < 1, "momentum and average must be below 1")
        require_choice("optimiser", self.optimiser, "adam", "nesterov")
        require(self.optimiser == "adam" or self.momentum > 0, "momentum must be above 0")

    def rate_factor(self, step: int, held_out_losses: list[float]) -> float:
        """What the learning rate is multiplied by, given the losses after each epoch so far."""
        factor, lowest, waited = 1.0, math.inf, 0
        if self.decay_steps:
            factor = 0.1 ** (max(step - self.decay_start, 0) / self.decay_steps)
        for loss in held_out_losses if self.plateau_epochs else []:
            lowest, waited = min(lowest, loss), 0 if loss < lowest else waited + 1
            if waited == self.plateau_epochs:
                factor, waited = factor / 2, 0
        return factor


def require(is_met: bool, rule: str) -> None:
    if not is_met:
        raise GroundlingError(f"The setting {rule}.")


def require_choice(name: str, value: str, *choices: str) -> None:
    require(value in choices, f"{name} must be {' or '.join(choices)}, not {value!r}")
