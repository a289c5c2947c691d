"""The default method in training. It learns two things, on top of the frozen backbones:

- for expressions, a low-rank adapter from their words to the boxes that they single out, by
  gradient descent in the usual loop;
- for each of the field's names, how that class looks, in `names/`.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from groundling.backbones.cache import Arrays
from groundling.backbones.encoder import Encoder
from groundling.boxes import iou
from groundling.errors import GroundlingError
from groundling.language import ANYTHING, Request, find_phrases, parse_expression
from groundling.methods.base import Inputs, Method, Sample, Schedule
from groundling.methods.default import learned
from groundling.methods.default.choice import wording
from groundling.methods.default.losses import EXCLUDED, expression_logits, expression_loss
from groundling.methods.default.names.teaching import teach_names
from groundling.methods.default.ranker import DefaultRanker
from groundling.methods.default.settings import Settings
from groundling.methods.settings import build_settings
from groundling.storage import StoredModel
from groundling.supervision import NameOutcome, SupervisedPhoto

TAUGHT_BOXES = 8
ADAPTER_PACE = 0.2  # of the learning rate: the adapter serves every text, so it moves slowly
MAX_EXPRESSIONS = 64  # of one photo
MIN_EXPRESSION_SHARE = 1 / 3  # of all texts. Below this they are captions, which single out nothing


class Default(Method):
    settings_type = Settings
    learns_names = True
    schedule = Schedule(epochs=5, learning_rate=0.01, weight_decay=1.0)

    def __init__(self, settings: Settings, facts: dict[str, Any], encoder: Encoder) -> None:
        super().__init__(settings, facts, encoder)
        untrained = StoredModel(backbones=encoder.backbones, settings=asdict(settings))
        self.teacher = DefaultRanker(untrained, encoder, "best")
        self.start: dict[str, Tensor] = {}  # the weights that this run began with
        self.names, self.adapter = nn.ParameterDict(), nn.ParameterDict()
        widths = [each.shape[1] for each in self.teacher.read.embed([ANYTHING], are_fixed=True)]
        shapes = learned.weight_shapes(len(facts["vocabulary"]), settings.rank, *widths)
        for name, shape in shapes.items():
            owner, part = name.split(".")
            getattr(self, owner)[part] = torch.zeros(shape)
        nn.init.normal_(self.adapter["text"], std=settings.rank**-0.5)

    @classmethod
    def begin(cls, start: StoredModel, texts: Sequence[Sequence[str]], encoder: Encoder) -> Self:
        rank = build_settings(Settings, start.settings).rank
        if start.weights and start.weights["adapter.text"].shape[1] != rank:
            raise GroundlingError('The setting rank can change only when starting from "scratch".')
        method = cls.restore(start, encoder)
        method.start = {name: weights.clone() for name, weights in method.adapter.items()}
        said = [text for each in texts for text in each]
        some = said[:: len(said) // 1_000 + 1]
        share = sum(map(_singles_out, some)) / max(len(some), 1)
        method.needs_loop = method.settings.adapter and share >= MIN_EXPRESSION_SHARE
        return method

    @classmethod
    def restore(cls, stored: StoredModel, encoder: Encoder) -> Self:
        weights = learned.Learned(stored.weights, stored.facts).arrays
        facts: dict[str, Any] = {"vocabulary": []} | stored.facts
        return super().restore(replace(stored, weights=weights, facts=facts), encoder)

    def training_phrases(self, text: str) -> list[Request]:
        """The text as a request, if it is an expression for the adapter."""
        return [parse_expression(text)] if self.needs_loop and _singles_out(text) else []

    def prepare(self, sample: Sample) -> Arrays:
        regions = [self.encoder.regions(photo, given=sample.given) for photo in sample.frames]
        requests = [request for text in sample.texts for request in text][:MAX_EXPRESSIONS]
        # Narration does not say which frame it describes, so only photos teach expressions.
        if not requests or len(regions) > 1:
            return {}
        ids = np.zeros((len(requests), TAUGHT_BOXES), np.int64)
        taught = np.full(ids.shape, EXCLUDED, np.float32)
        for row, ranking in enumerate(self.teacher.rank(sample.frames[0], requests, sample.given)):
            best = np.argsort(-ranking.logits, kind="stable")[:TAUGHT_BOXES]
            ids[row, : len(best)] = iou(ranking.boxes[best], regions[0].boxes).argmax(axis=1)
            taught[row, : len(best)] = ranking.logits[best]
        used, ids = np.unique(ids, return_inverse=True)
        return {
            "semantic": regions[0].semantic[used],
            "appearance": regions[0].appearance[used],
            "expression.look": self.encoder.appearance_text(list(map(wording, requests))),  # (Q, E)
            "expression.ids": ids.reshape(taught.shape),  # (Q, K) the teacher's leading boxes
            "expression.taught": taught,  # (Q, K) and their logits
        }

    def forward(self, batch: Sequence[Inputs]) -> Tensor:
        weights = dict(self.named_parameters())
        scores = [
            expression_logits(sample, weights, self.settings)
            if "expression.look" in sample
            else torch.zeros(0, TAUGHT_BOXES)
            for sample in batch
        ]
        return pad_sequence(scores, batch_first=True, padding_value=-torch.inf)[:, None]

    def loss(self, batch: Sequence[Inputs]) -> Tensor:
        return expression_loss(batch, dict(self.named_parameters()), self.settings)

    def optimiser(self, schedule: Schedule) -> torch.optim.Optimizer:
        rate = schedule.learning_rate
        optimiser = torch.optim.Adam(self.adapter.parameters(), rate * ADAPTER_PACE)

        def decay(*_: object) -> None:
            # Towards the start and not towards zero, so that earlier learning is kept.
            for name, weights in self.adapter.items():
                weights.data.lerp_(self.start[name].detach(), rate * schedule.weight_decay)

        optimiser.register_step_post_hook(decay)
        return optimiser

    def learn_names(self, photos: Sequence[SupervisedPhoto], seed: int) -> list[NameOutcome]:
        now = StoredModel("default", self.encoder.backbones, asdict(self.settings), self.facts)
        ranker = DefaultRanker(replace(now, weights=self.weights()), self.encoder)
        rows, outcomes = teach_names(ranker, photos, seed)
        vocabulary = list(dict.fromkeys([*self.facts["vocabulary"], *rows]))
        for part, old in self.names.items():
            self.names[part] = new = torch.zeros(len(vocabulary), old.shape[1])
            new[: len(old)] = old.data
            for name, row in rows.items():
                new[vocabulary.index(name)] = torch.tensor(row[part])
        synonyms = {x.name: x.same_as for x in outcomes if x.same_as in vocabulary}
        synonyms = self.facts.get("synonyms", {}) | synonyms
        self.facts = {"vocabulary": vocabulary} | ({"synonyms": synonyms} if synonyms else {})
        return outcomes


def _singles_out(text: str) -> bool:
    """ "The left mug" does. A sentence, or "a mug on a desk", only says what is there."""
    try:
        request, phrases = parse_expression(text), find_phrases(text)
    except GroundlingError:  # it is named when its photo's turn comes
        return False
    is_sentence = any(phrase.in_sentence for phrase in phrases)
    return not (request.plural or request.bare or request.is_new or is_sentence)


METHOD = Default
