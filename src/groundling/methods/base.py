"""The interface between a method and the training loop."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from groundling.backbones.cache import Arrays
from groundling.backbones.encoder import Encoder
from groundling.boxes import suppress_overlaps
from groundling.errors import GroundlingError
from groundling.language import Request, find_phrases
from groundling.media.photos import Photo
from groundling.methods.ranking import Ranking, against_best_rival
from groundling.methods.schedule import Schedule as Schedule
from groundling.methods.settings import build_settings
from groundling.storage import StoredModel
from groundling.supervision import NameOutcome, SupervisedPhoto

Inputs = dict[str, Tensor]  # what `Method.prepare` made of one sample, and its "group" number


@dataclass(frozen=True)
class Sample:
    """One photo, or some frames of one stretch of clip, with all that is said about it."""

    frames: Sequence[Photo]
    texts: Sequence[Sequence[Request]]  # each text's phrases
    given: np.ndarray | None = None  # (G, 4) shares: the only boxes that may be chosen


class Scores(NamedTuple):
    """A student's scores for M pairs of a phrase and a box, as distillation compares them."""

    values: Tensor  # (M, J): J scores of each box, such as one with each reference box
    weight: float  # of each squared error
    unit: float = 1.0  # what a teacher's attention of 1 is on the scale of `values`


class Method(nn.Module):
    """Features and text into scores, and a loss: override `prepare`, `forward` and `loss`."""

    settings_type: ClassVar[type]  # a dataclass of JSON values, all with defaults
    schedule: ClassVar[Schedule] = Schedule()
    presets: ClassVar[dict[str, dict[str, Any]]] = {}  # named changes to settings and schedule
    learns_names = False  # whether it has a `learn_names`, and so can take boxes
    needs_loop = True  # `begin` may find that the texts hold nothing for gradient descent
    threshold = 0.4  # the best box always passes, and for a plural so do those close behind it

    def __init__(self, settings: Any, facts: dict[str, Any], encoder: Encoder) -> None:
        super().__init__()
        self.settings, self.facts, self.encoder = settings, facts, encoder

    @classmethod
    def begin(cls, start: StoredModel, texts: Sequence[Sequence[str]], encoder: Encoder) -> Self:
        """The method, ready to train on each sample's `texts`. Override to gather a vocabulary."""
        return cls.restore(start, encoder)

    @classmethod
    def restore(cls, stored: StoredModel, encoder: Encoder) -> Self:
        method = cls(build_settings(cls.settings_type, stored.settings), stored.facts, encoder)
        if stored.weights:
            try:
                method.load_state_dict({k: torch.tensor(v) for k, v in stored.weights.items()})
            except RuntimeError as error:
                raise GroundlingError(
                    f"The weights in {stored.folder} do not fit the method's settings."
                ) from error
        return method.eval()

    def phrases(self, caption: str) -> list[Request]:
        """The things in a text that this method would put boxes on."""
        return find_phrases(caption)

    def training_phrases(self, text: str) -> list[Request]:
        """The things in a text that this method learns from."""
        return self.phrases(text)

    def prepare(self, sample: Sample) -> Arrays:
        """All the work on a sample that does not depend on the weights. It runs once.

        The result holds "boxes" (F, N, 4): the candidates in each of F frames.
        """
        raise NotImplementedError

    def forward(self, batch: Sequence[Inputs]) -> Tensor:
        """(B, F, Q, N) logits of each box for each of a sample's Q phrases; -inf for padding."""
        raise NotImplementedError

    def loss(self, batch: Sequence[Inputs]) -> Tensor:
        """One number to minimise. Samples of one "group" must not be each other's negatives."""
        raise NotImplementedError

    def target_attention(self, batch: Sequence[Inputs]) -> Tensor:
        """As a teacher: (M,) each phrase's distribution over its boxes, end to end."""
        logits = self(batch).flatten(end_dim=-2).float()
        logits = logits[logits.isfinite().any(dim=1)]
        return logits.softmax(dim=1)[logits.isfinite()]

    def loss_and_scores(self, batch: Sequence[Inputs]) -> tuple[Tensor, list[Scores]]:
        """As a student: its own loss, and its scores in the order of `target_attention`."""
        attention = self.target_attention(batch)
        phrases = max(round(attention.sum().item()), 1)  # each one's attention sums to 1
        # The target counts twice, as in Sun et al., so that phi = 2 asks for the teacher's values.
        return self.loss(batch), [Scores(2 * attention[:, None], 1 / phrases)]

    def optimiser(self, schedule: Schedule) -> torch.optim.Optimizer:
        return schedule.make_optimiser(self.parameters())

    def finish(self, held_out: Sequence[Inputs]) -> None:
        """Called once the checkpoint is chosen. Override to calibrate on held-out samples."""

    def learn_names(self, photos: Sequence[SupervisedPhoto], seed: int) -> list[NameOutcome]:
        """Called last, if `learns_names`."""
        raise NotImplementedError

    def weights(self) -> Arrays:
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}

    def prefetch(self, photos: Sequence[Photo], requests: Sequence[Request]) -> None:
        self.encoder.prefetch(photos)

    def rank(
        self, photo: Photo, requests: Sequence[Request], given: np.ndarray | None
    ) -> list[Ranking]:
        arrays = self.prepare(Sample([photo], [requests], given))
        with torch.inference_mode():
            logits = self([as_inputs(arrays)])[0, 0].float().numpy()  # (Q, N)
        return [_ranking(arrays["boxes"][0], row) for row in logits]


def as_inputs(arrays: Arrays) -> Inputs:
    return {name: torch.from_numpy(np.asarray(array)) for name, array in arrays.items()}


def _ranking(boxes: np.ndarray, logits: np.ndarray) -> Ranking:
    order = [i for i in suppress_overlaps(boxes, logits, max_iou=0.7) if np.isfinite(logits[i])]
    scores = against_best_rival(logits[order], boxes[order]) if order else np.zeros(0)
    return Ranking(boxes[order], scores, boxes, cues={"method": logits[order]})
