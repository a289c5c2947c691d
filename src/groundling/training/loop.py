"""The one training loop. It picks a checkpoint by held-out loss, and resumes after a kill."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel

from groundling.cancellation import raise_if_cancelled
from groundling.errors import GroundlingError
from groundling.files import atomic
from groundling.methods.base import Inputs, Method, Schedule
from groundling.progress import say, track

CHECKPOINT_VERSION = 3

Weights = dict[str, Tensor]
Objective = Callable[[Sequence[Inputs]], Tensor]


@dataclass
class History:
    """Figures by epoch. Epoch 0 is the model before training, and has no training loss."""

    training: list[float] = field(default_factory=list)
    held_out: list[float] = field(default_factory=list)
    accuracy: list[float] = field(default_factory=list)  # only where a protocol chooses by it

    @property
    def best_epoch(self) -> int:
        return int(np.argmax(self.accuracy) if self.accuracy else np.argmin(self.held_out or [0]))


def fit(
    method: Method,
    training: Sequence[Inputs],
    held_out: Sequence[Inputs],
    schedule: Schedule,
    seed: int,
    checkpoint: Path,
    objective: Objective | None = None,
    accuracy: Callable[[Method], float] | None = None,
) -> History:
    """Train `method`, and leave it with the weights of its best epoch.

    `objective` takes the place of the method's loss, and `accuracy` that of the held-out loss in
    choosing the epoch. All chance comes from `seed`, so a resumed run repeats an unbroken one.
    """
    optimiser = method.optimiser(schedule)
    rates = [group["lr"] for group in optimiser.param_groups]
    history, best = History(), _copy_weights(method)
    parameters = nn.ParameterList(method.parameters())  # without the backbones, to be copied
    average = _moving_average(parameters, schedule.average) if schedule.average else None

    def loss_of(samples: Sequence[Inputs], indices: np.ndarray) -> Tensor:
        with torch.autocast("cpu", torch.bfloat16, enabled=schedule.bf16):
            return (objective or method.loss)([samples[int(index)] for index in indices])

    def train_epoch(epoch: int) -> float:
        method.train()
        _seed_torch(seed, epoch)
        batches, losses = schedule.batches(len(training), seed, epoch), []
        for step, indices in enumerate(batches, (epoch - 1) * len(batches)):
            raise_if_cancelled()
            factor = schedule.rate_factor(step, history.held_out[1:])
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * factor
            loss = loss_of(training, indices)
            descend(loss, optimiser)
            if average:
                average.update_parameters(parameters)
            losses.append(loss.item())
            if not math.isfinite(losses[-1]):
                raise GroundlingError("Training diverged. Lower the setting learning_rate.")
        return float(np.mean(losses))

    def validate() -> None:
        method.eval()
        _seed_torch(seed, 0)
        batches = schedule.split(np.random.default_rng((seed, 0)).permutation(len(held_out)))
        with torch.no_grad():
            history.held_out.append(float(np.mean([loss_of(held_out, b).item() for b in batches])))
            if accuracy:
                history.accuracy.append(accuracy(method))

    if checkpoint.exists():
        try:
            history, best = _resume(checkpoint, method, optimiser, average)
            say(f"Resuming after epoch {len(history.training)}.")
        except SafetensorError:
            say("The checkpoint of the earlier run is damaged, so training starts again.")
    if not history.held_out:
        validate()
    for epoch in track(range(len(history.training) + 1, schedule.epochs + 1), "Training"):
        history.training.append(train_epoch(epoch))
        own = _copy_weights(method) if average and not schedule.overwrite else {}
        if average:
            parameters.load_state_dict(average.module.state_dict())
        validate()
        if history.best_epoch == epoch:
            best = _copy_weights(method)
        if own:
            method.load_state_dict(own)
        kept = {"best": best, "average": average.state_dict() if average else {}}
        _save(checkpoint, method, optimiser, kept, history)
    method.load_state_dict(best)
    method.eval()
    return history


def descend(loss: Tensor, optimiser: torch.optim.Optimizer) -> None:
    """One step down `loss`. A batch that had nothing to teach changes nothing."""
    if loss.requires_grad:
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()


def _seed_torch(seed: int, epoch: int) -> None:
    torch.manual_seed(int(np.random.default_rng((seed, epoch)).integers(2**62)))


def _moving_average(parameters: nn.Module, decay: float) -> AveragedModel:
    """An exponential moving average, whose decay warms up from 0.1 so that it leaves its start."""

    def blend(average: Tensor, new: Tensor, updates: Tensor | int) -> Tensor:
        return new.lerp(average, min(decay, int(updates) / (int(updates) + 9)))

    average = AveragedModel(parameters, avg_fn=blend)
    average.update_parameters(parameters)  # the first update only copies
    return average


def _copy_weights(method: Method) -> Weights:
    return {name: value.clone() for name, value in method.state_dict().items()}


def _save(
    path: Path,
    method: Method,
    optimiser: torch.optim.Optimizer,
    kept: dict[str, Weights],
    history: History,
) -> None:
    parts = {"current": method.state_dict(), **kept}
    parts |= {str(index): state for index, state in optimiser.state_dict()["state"].items()}
    tensors = {f"{part}/{k}": v.contiguous() for part, t in parts.items() for k, v in t.items()}
    with atomic(path) as draft:
        draft.write_bytes(save(tensors, {"history": json.dumps(asdict(history))}))


def _resume(
    path: Path, method: Method, optimiser: torch.optim.Optimizer, average: AveragedModel | None
) -> tuple[History, Weights]:
    """Restore the method, optimiser and average. Return the history and the best weights."""
    parts: dict[str, Weights] = {}
    with safe_open(path, "pt") as file:
        history = History(**json.loads(file.metadata()["history"]))
        for key in file.keys():  # noqa: SIM118 (not a dictionary)
            part, name = key.split("/", 1)
            parts.setdefault(part, {})[name] = file.get_tensor(key).clone()
    method.load_state_dict(parts.pop("current"))
    if average:
        average.load_state_dict(parts.pop("average"))
    best = parts.pop("best")
    state = {int(index): tensors for index, tensors in parts.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return history, best
