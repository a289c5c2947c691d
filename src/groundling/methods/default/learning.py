"""The default method in training. It learns two things, on top of the frozen backbones:

- for each name that the texts often use, how that class looks in this field;
- for expressions, a low-rank adapter from their words to the boxes that they single out.

The teacher is the method itself without learned weights, and with its rules and crops.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from groundling.backbones.cache import Arrays
from groundling.backbones.encoder import Encoder
from groundling.errors import GroundlingError
from groundling.language import Request, find_phrases, parse_expression
from groundling.methods.base import Inputs, Method, Sample, Schedule
from groundling.methods.default import evidence as ev
from groundling.methods.default.crops import crop_cue
from groundling.methods.default.losses import (
    EXCLUDED,
    expression_logits,
    expression_loss,
    name_loss,
)
from groundling.methods.default.preferences import ENUMERATED, preference_cues
from groundling.methods.default.query import QueryReader, stack_queries
from groundling.methods.default.reasoning import Reasoner
from groundling.methods.default.settings import Settings
from groundling.methods.default.trust import trust_in_names
from groundling.methods.ranking import wants_all
from groundling.methods.settings import build_settings
from groundling.progress import say
from groundling.storage import StoredModel

TAUGHT_BOXES = 8
ADAPTER_PACE = 0.2  # the adapter serves every text, so it moves more slowly than a name does
MAX_EXPRESSIONS = 64  # of one photo


class Default(Method):
    settings_type = Settings
    schedule = Schedule(epochs=5, learning_rate=0.01, weight_decay=1.0)

    def __init__(self, settings: Settings, facts: dict[str, Any], encoder: Encoder) -> None:
        super().__init__(settings, facts, encoder)
        self.read_queries = QueryReader(encoder)
        self.taught: set[str] = set()  # the names that this run's texts use often enough
        self.start: dict[str, Tensor] = {}  # the weights that this run began with
        self.rows = {name: row for row, name in enumerate(facts["vocabulary"])}
        (example,) = self.read_queries([parse_expression("object")])
        widths = len(example.subject), len(example.look)
        self.names, self.adapter = nn.ParameterDict(), nn.ParameterDict()
        for name, shape in ev.weight_shapes(len(self.rows), settings.rank, *widths).items():
            owner, part = name.split(".")
            getattr(self, owner)[part] = torch.zeros(shape)
        nn.init.normal_(self.adapter["text"], std=settings.rank**-0.5)

    @classmethod
    def begin(cls, start: StoredModel, texts: Sequence[Sequence[str]], encoder: Encoder) -> Self:
        settings = build_settings(Settings, start.settings)
        mentions = Counter(
            name
            for said in texts
            for name in dict.fromkeys(p.name for text in said for p in find_phrases(text) if p.name)
        )
        enough = min(settings.min_mentions, max(len(texts) // 20, 2))  # a small set has few of any
        common = [
            n for n, count in mentions.most_common(settings.max_vocabulary) if count >= enough
        ]
        vocabulary = list(dict.fromkeys([*start.facts.get("vocabulary", []), *common]))
        method = cls(settings, {"vocabulary": vocabulary}, encoder)
        method.taught = set(common)
        if start.weights and start.weights["adapter.text"].shape[1] != settings.rank:
            raise GroundlingError('The setting rank can change only when starting from "scratch".')
        with torch.no_grad():
            for name, value in start.weights.items():  # new names follow the old, and start at zero
                method.get_parameter(name)[: len(value)] = torch.tensor(value)
        method.start = {name: weights.clone() for name, weights in method.state_dict().items()}
        return method

    def training_phrases(self, text: str) -> list[Request]:
        """The noun phrases and, if the text singles out one thing, the text as a request."""
        request = parse_expression(text)
        return [*find_phrases(text), *([] if wants_all(request) else [request])]

    def prepare(self, sample: Sample) -> Arrays:
        phrases = [phrase for text in sample.texts for phrase in text]
        frames = [self.encoder.regions(photo, given=sample.given) for photo in sample.frames]
        features = [ev.box_features(regions) for regions in frames]
        # A stretch of clip is one bag of boxes, so a name need show in only one of its frames.
        arrays = {name: np.concatenate([each[name] for each in features]) for name in features[0]}
        arrays["frame"] = np.repeat(np.arange(len(frames)), [len(regions) for regions in frames])
        preferences = preference_cues(arrays, ENUMERATED, self.settings.preferences)
        arrays["preference"] = ev.total(preferences)

        names = sorted({phrase.name for phrase in phrases} & self.taught)
        arrays["name.rows"] = np.array([self.rows[name] for name in names], np.int64)
        if names:
            bare = [replace(parse_expression(name), is_request=False) for name in names]
            arrays |= {f"name.{k}": v for k, v in stack_queries(self.read_queries(bare)).items()}

        # Narration does not say which frame it describes, so only photos teach expressions.
        requests = [phrase for phrase in phrases if phrase.is_request][:MAX_EXPRESSIONS]
        if requests and len(frames) == 1:
            arrays |= self._teach_expressions(
                sample, Reasoner(frames[0], self.settings, {}, {}), requests
            )
        return arrays

    def _teach_expressions(
        self, sample: Sample, teacher: Reasoner, requests: list[Request]
    ) -> Arrays:
        queries = self.read_queries(requests)
        indices = np.zeros((len(queries), TAUGHT_BOXES), np.int64)
        taught = np.full(indices.shape, EXCLUDED, np.float32)
        for row, query in enumerate(queries):
            found = teacher.shortlist(query)
            boxes, logits = teacher.regions.boxes[found.indices], found.logits
            logits += crop_cue(self.encoder, sample.frames[0], boxes, logits, query, self.settings)
            best = np.argsort(-logits, kind="stable")[:TAUGHT_BOXES]
            indices[row, : len(best)], taught[row, : len(best)] = found.indices[best], logits[best]
        return {
            "expression.look": np.stack([query.look for query in queries]),  # (Q, E)
            "expression.indices": indices,  # (Q, K) the teacher's leading boxes
            "expression.taught": taught,  # (Q, K) and their logits
        }

    def forward(self, batch: Sequence[Inputs]) -> Tensor:
        weights = dict(self.named_parameters())
        logits = [
            expression_logits(sample, weights)
            if "expression.look" in sample
            else torch.zeros(0, TAUGHT_BOXES)
            for sample in batch
        ]
        return pad_sequence(logits, batch_first=True, padding_value=-torch.inf)[:, None]

    def loss(self, batch: Sequence[Inputs]) -> Tensor:
        weights = dict(self.named_parameters())
        return name_loss(batch, weights, self.settings) + expression_loss(
            batch, weights, self.settings
        )

    def optimiser(self, schedule: Schedule) -> torch.optim.Optimizer:
        rate = schedule.learning_rate
        optimiser = torch.optim.Adam(
            [
                {"params": self.names.parameters(), "lr": rate},
                {"params": self.adapter.parameters(), "lr": rate * ADAPTER_PACE},
            ]
        )

        def decay(*_: object) -> None:
            # Towards the start and not towards zero, so that earlier learning is kept.
            for name, weights in self.named_parameters():
                weights.data.lerp_(self.start[name], rate * schedule.weight_decay)

        optimiser.register_step_post_hook(decay)
        return optimiser

    def finish(self, held_out: Sequence[Inputs]) -> None:
        """Undo what was learned of names that held-out texts do not bear out."""
        queries = (
            self.read_queries([parse_expression(name) for name in self.rows]) if self.rows else []
        )
        is_known = np.array([query.expected > 0.5 for query in queries], bool)
        weights = dict(self.named_parameters())
        trust = trust_in_names(held_out, self.start, weights, is_known, self.settings)
        share = torch.tensor(trust, dtype=torch.float32)[:, None]
        names = {p: self.start[f"names.{p}"].lerp(self.names[p].data, share) for p in ev.GAINS}
        if self.taught and not trust.any():
            say("Held-out texts showed no gain from learning class names, so none was changed.")
        kept = names["appearance"].any(dim=1).nonzero()[:, 0]
        self.names = nn.ParameterDict({part: offsets[kept] for part, offsets in names.items()})
        self.facts = {"vocabulary": [self.facts["vocabulary"][row] for row in kept.tolist()]}


METHOD = Default
