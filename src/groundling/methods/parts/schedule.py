"""The optimisers, gradient limits and rate decays that the papers train with."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, count, islice

import numpy as np
from torch import Tensor, nn, optim

from groundling.methods.schedule import Schedule, require, require_choice


@dataclass(frozen=True)
class PaperSchedule(Schedule):
    epoch_steps: int = 0  # make an epoch this many steps, instead of one pass over the samples
    shuffle: bool = True
    optimiser: str = "adam"  # or "nesterov"
    momentum: float = 0.9  # for Adam, its first beta
    clamp: float = 0.0  # the limit on each element of the gradient
    clip_norm: float = 0.0  # the limit on the whole gradient's length
    decay_start: int = 0  # from this step on,
    decay_steps: int = 0  # the rate falls tenfold in this many
    plateau_epochs: int = 0  # halve the rate after this many epochs without a lower held-out loss

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("optimiser", self.optimiser, "adam", "nesterov")
        require(self.momentum < 1, "momentum must be below 1")
        require(self.optimiser == "adam" or self.momentum > 0, "momentum must be above 0")

    def batches(self, samples: int, seed: int, epoch: int) -> list[np.ndarray]:
        """An epoch of `epoch_steps` goes on through the samples from where the last one ended."""
        shuffled, in_order = super().batches, self.split(np.arange(samples))
        steps = self.epoch_steps or len(in_order)
        done, into = divmod((epoch - 1) * steps, len(in_order))
        passes = (shuffled(samples, seed, n) if self.shuffle else in_order for n in count(done + 1))
        return list(islice(chain.from_iterable(passes), into, into + steps))

    def make_optimiser(self, weights: Iterable[Tensor]) -> optim.Optimizer:
        weights, rate, decay = list(weights), self.learning_rate, self.weight_decay
        optimiser: optim.Optimizer
        if self.optimiser == "nesterov":
            optimiser = optim.SGD(weights, rate, self.momentum, weight_decay=decay, nesterov=True)
        else:
            betas = float(self.momentum), 0.999
            optimiser = optim.Adam(weights, rate, betas, weight_decay=decay, fused=True)

        def limit_gradients(*_: object) -> None:
            if self.clamp:
                nn.utils.clip_grad_value_(weights, self.clamp)
            if self.clip_norm:
                nn.utils.clip_grad_norm_(weights, self.clip_norm)

        optimiser.register_step_pre_hook(limit_gradients)
        return optimiser

    def rate_factor(self, step: int, held_out_losses: list[float]) -> float:
        factor, lowest, waited = 1.0, math.inf, 0
        if self.decay_steps:
            factor = 0.1 ** (max(step - self.decay_start, 0) / self.decay_steps)
        for loss in held_out_losses if self.plateau_epochs else []:
            lowest, waited = min(lowest, loss), 0 if loss < lowest else waited + 1
            if waited == self.plateau_epochs:
                factor, waited = factor / 2, 0
        return factor
