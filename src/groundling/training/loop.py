"""The one training loop. It picks a checkpoint by held-out loss, and resumes after a kill."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor

from groundling.errors import GroundlingError
from groundling.files import atomic
from groundling.methods.base import Inputs, Method, Schedule
from groundling.progress import say, track

CHECKPOINT_VERSION = 1


@dataclass
class History:
    """Losses by epoch. Epoch 0 is the model before training, and has no training loss."""

    training: list[float] = field(default_factory=list)
    held_out: list[float] = field(default_factory=list)

    @property
    def best_epoch(self) -> int:
        return int(np.argmin(self.held_out))


def fit(
    method: Method,
    training: Sequence[Inputs],
    held_out: Sequence[Inputs],
    schedule: Schedule,
    seed: int,
    checkpoint: Path,
) -> History:
    """Train `method`, and leave it with the weights of its best epoch."""
    optimiser = method.optimiser(schedule)

    def step(loss: Tensor) -> None:
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    def validate() -> float:
        with torch.no_grad():
            return _one_pass(method.eval(), held_out, schedule.batch_size, (seed, 0))

    if checkpoint.exists():
        history, best = _resume(checkpoint, method, optimiser)
        say(f"Resuming after epoch {len(history.training)}.")
    else:
        history, best = History(held_out=[validate()]), _copy_weights(method)
    for epoch in track(range(len(history.training) + 1, schedule.epochs + 1), "Training"):
        loss = _one_pass(method.train(), training, schedule.batch_size, (seed, epoch), step)
        if not math.isfinite(loss):
            raise GroundlingError("Training diverged. Lower the setting learning_rate.")
        history.training.append(loss)
        history.held_out.append(validate())
        if history.best_epoch == epoch:
            best = _copy_weights(method)
        _save(checkpoint, method, optimiser, best, history)
    method.load_state_dict(best)
    method.eval()
    return history


def _one_pass(
    method: Method,
    samples: Sequence[Inputs],
    batch_size: int,
    seed: tuple[int, int],
    step: Callable[[Tensor], None] | None = None,
) -> float:
    """The mean loss. All chance comes from `seed`, so a resumed run repeats an unbroken one."""
    random = np.random.default_rng(seed)
    torch.manual_seed(int(random.integers(2**62)))
    # Batches are of equal size, so that a last small one never goes without negatives.
    batches = np.array_split(random.permutation(len(samples)), math.ceil(len(samples) / batch_size))
    losses = []
    for indices in batches:
        loss = method.loss([samples[int(index)] for index in indices])
        if step and loss.requires_grad:
            step(loss)
        losses.append(loss.item())
    return float(np.mean(losses))


def _copy_weights(method: Method) -> dict[str, Tensor]:
    return {name: value.clone() for name, value in method.state_dict().items()}


def _save(
    path: Path,
    method: Method,
    optimiser: torch.optim.Optimizer,
    best: dict[str, Tensor],
    history: History,
) -> None:
    parts = {"current": method.state_dict(), "best": best}
    parts |= {str(index): state for index, state in optimiser.state_dict()["state"].items()}
    tensors = {f"{part}/{k}": v.contiguous() for part, t in parts.items() for k, v in t.items()}
    with atomic(path) as draft:
        draft.write_bytes(save(tensors, {"history": json.dumps(asdict(history))}))


def _resume(
    path: Path, method: Method, optimiser: torch.optim.Optimizer
) -> tuple[History, dict[str, Tensor]]:
    parts: dict[str, dict[str, Tensor]] = {}
    with safe_open(path, "pt") as file:
        history = History(**json.loads(file.metadata()["history"]))
        for key in file.keys():  # noqa: SIM118 (not a dictionary)
            part, name = key.split("/", 1)
            parts.setdefault(part, {})[name] = file.get_tensor(key).clone()
    method.load_state_dict(parts.pop("current"))
    best = parts.pop("best")
    state = {int(index): tensors for index, tensors in parts.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return history, best
