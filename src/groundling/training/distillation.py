"""Target-guided distillation (Mi et al.), for any method that has a `forward`."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from groundling.methods.base import Inputs, Method, Schedule
from groundling.progress import track
from groundling.training.loop import History, fit

STUDENT_SEED = 2**32  # added to a run's seed, so that a student does not begin as its teacher did


def distil(
    student: Method,
    teacher: Method,
    training: Sequence[Inputs],
    held_out: Sequence[Inputs],
    schedule: Schedule,
    seed: int,
    checkpoint: Path,
    accuracy: Callable[[Method], float] | None = None,
) -> History:
    """As `fit`, with the frozen teacher's target attention as a second thing to learn."""
    training, held_out = _Taught(training, teacher), _Taught(held_out, teacher)
    objective = partial(distilled_loss, student, eta=schedule.eta, phi=schedule.phi)
    return fit(student, training, held_out, schedule, seed, checkpoint, objective, accuracy)


def distilled_loss(student: Method, batch: Sequence[Inputs], eta: float, phi: float) -> Tensor:
    """The student's own loss, plus `eta` times its squared distance from `phi` x the teacher."""
    loss, scores = student.loss_and_scores(batch)
    attention = torch.cat([sample["teacher"] for sample in batch])
    parts = attention.split([len(part.values) for part in scores])
    for part, taught in zip(scores, parts, strict=True):
        errors = part.values - phi * part.unit * taught[:, None]
        loss = loss + eta * part.weight * errors.square().sum()
    return loss


class _Taught(Sequence[Inputs]):
    """Samples with the teacher's attention, which never changes and so is worked out once."""

    def __init__(self, samples: Sequence[Inputs], teacher: Method) -> None:
        self.samples = samples
        teacher.eval()
        with torch.no_grad():
            self.attention = [
                teacher.target_attention([sample])
                for sample in track(samples, "Asking the teacher")
            ]

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: Any) -> Any:
        return self.samples[index] | {"teacher": self.attention[index]}
