"""The default method in training. It learns two things, on top of the frozen backbones:

- for each name that the texts often use, how that class looks in this field;
- for expressions, a low-rank adapter from their words to the boxes that they single out.

The teacher is the method itself without learned weights.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cached_property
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
from groundling.media.photos import Photo
from groundling.methods.base import Inputs, Method, Sample, Schedule
from groundling.methods.default import learned
from groundling.methods.default.answer import Answerer
from groundling.methods.default.candidates import Candidates
from groundling.methods.default.choice import wording
from groundling.methods.default.kinds import kind_cues
from groundling.methods.default.losses import (
    EXCLUDED,
    expression_logits,
    expression_loss,
    name_loss,
)
from groundling.methods.default.query import Embeddings
from groundling.methods.default.ranker import DefaultRanker
from groundling.methods.default.settings import Settings
from groundling.methods.default.trust import trust_in_names
from groundling.methods.default.weights import logits
from groundling.methods.settings import build_settings
from groundling.progress import say
from groundling.storage import StoredModel
from groundling.supervision import Supervision

TAUGHT_BOXES = 8
ADAPTER_PACE = 0.2  # the adapter serves every text, so it moves more slowly than a name does
MAX_EXPRESSIONS = 64  # of one photo


class Default(Method):
    settings_type = Settings
    learns_names = True
    schedule = Schedule(epochs=5, learning_rate=0.01, weight_decay=1.0)

    def __init__(self, settings: Settings, facts: dict[str, Any], encoder: Encoder) -> None:
        super().__init__(settings, facts, encoder)
        untrained = StoredModel(backbones=encoder.backbones, settings=asdict(settings))
        self.teacher = DefaultRanker(untrained, encoder)
        self.taught: set[str] = set()  # the names that this run's texts use often enough
        self.start: dict[str, Tensor] = {}  # the weights that this run began with
        self.rows = {name: row for row, name in enumerate(facts["vocabulary"])}
        widths = [each.shape[1] for each in self.teacher.read.embed([ANYTHING])]
        self.names, self.adapter = nn.ParameterDict(), nn.ParameterDict()
        for name, shape in learned.weight_shapes(len(self.rows), settings.rank, *widths).items():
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
        return [*find_phrases(text), *([] if request.plural or request.bare else [request])]

    def prepare(self, sample: Sample) -> Arrays:
        requests = [request for text in sample.texts for request in text]
        answerers = [self.teacher.answerer(photo, sample.given) for photo in sample.frames]
        frames = [self._describe(answerer.candidates) for answerer in answerers]
        # A stretch of clip is one bag of boxes, so a name need show in only one of its frames.
        arrays = {name: np.concatenate([each[name] for each in frames]) for name in frames[0]}
        arrays["frame"] = np.repeat(np.arange(len(frames)), [len(each["boxes"]) for each in frames])
        mentioned = self.taught & {request.name for request in requests}
        for key, names in ("name.rows", mentioned), ("name.taught", self.taught):
            arrays[key] = np.array(sorted(self.rows[name] for name in names), np.int64)

        # Narration does not say which frame it describes, so only photos teach expressions.
        expressions = [request for request in requests if request.is_request][:MAX_EXPRESSIONS]
        if expressions and len(frames) == 1:
            arrays |= self._teach_expressions(answerers[0], expressions)
        return arrays

    def _describe(self, candidates: Candidates) -> Arrays:
        """Each box's features, and what the frozen backbones make of it for each taught name."""
        regions = candidates.regions
        arrays = {
            part: each.astype(np.float16) for part, each in learned.box_features(regions).items()
        }
        arrays |= {"boxes": regions.boxes, "choosable": regions.choosable}
        arrays["prominence"] = regions.objectness + 2 * regions.confidence**2
        if self.taught:
            words, classes = self._taught_words
            frozen = logits(kind_cues(candidates, words, classes), self.settings.weights)
            arrays["name.logits"] = frozen.astype(np.float16)  # (N, taught)
            arrays["name.looks"] = candidates.similarities(words.appearance).astype(np.float16)
        return arrays

    @cached_property
    def _taught_words(self) -> tuple[Embeddings, np.ndarray]:
        names = sorted(self.taught, key=self.rows.__getitem__)
        classes = [self.teacher.read(parse_expression(name)).classes for name in names]
        return self.teacher.read.names(names), np.stack(classes)

    def _teach_expressions(self, teacher: Answerer, requests: list[Request]) -> Arrays:
        ids = np.zeros((len(requests), TAUGHT_BOXES), np.int64)
        taught = np.full(ids.shape, EXCLUDED, np.float32)
        for row, request in enumerate(requests):
            answer = teacher.answer(request)
            choice = logits(answer.cues, self.settings.weights)
            best = np.argsort(-choice, kind="stable")[:TAUGHT_BOXES]
            ids[row, : len(best)], taught[row, : len(best)] = answer.ids[best], choice[best]
        return {
            "expression.look": self.encoder.appearance_text(list(map(wording, requests))),  # (Q, E)
            "expression.ids": ids,  # (Q, K) the teacher's leading boxes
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
            ],
        )

        def decay(*_: object) -> None:
            # Towards the start and not towards zero, so that earlier learning is kept.
            for name, weights in self.named_parameters():
                weights.data.lerp_(self.start[name], rate * schedule.weight_decay)

        optimiser.register_step_post_hook(decay)
        return optimiser

    def finish(self, held_out: Sequence[Inputs]) -> None:
        """Undo what was learned of names that held-out texts do not bear out."""
        queries = [self.teacher.read(parse_expression(name)) for name in self.rows]
        is_known = np.array([query.classes.max() > 0.5 for query in queries], bool)
        weights = dict(self.named_parameters())
        trust = trust_in_names(held_out, self.start, weights, is_known, self.settings)
        share = torch.tensor(trust, dtype=torch.float32)[:, None]
        names = {p: self.start[f"names.{p}"].lerp(self.names[p].data, share) for p in learned.GAINS}
        if self.taught and not trust.any():
            say("Held-out texts showed no gain from learning class names, so none was changed.")
        kept = names["appearance"].any(dim=1).nonzero()[:, 0]
        self.names = nn.ParameterDict({part: offsets[kept] for part, offsets in names.items()})
        self.facts = {"vocabulary": [self.facts["vocabulary"][row] for row in kept.tolist()]}

    def learn_names(self, boxed: Iterable[tuple[Photo, Sequence[Supervision]]]) -> None:
        """Ridge regression from each box's features to what the frozen logit lacks."""
        rows: dict[str, list[np.ndarray]] = defaultdict(list)
        for photo, supervision in boxed:
            candidates = self.teacher.answerer(photo).candidates
            parts = learned.box_features(candidates.regions)
            features = np.hstack([learned.GAINS[part] * parts[part] for part in learned.GAINS])
            boxes = candidates.boxes * (photo.size * 2)
            for known in supervision:
                request = parse_expression(known.name)
                query = self.teacher.read(request)
                cues = kind_cues(candidates, query.words, query.classes[None])
                right, wrong = (
                    iou(boxes, np.reshape(each, (-1, 4))).max(axis=1, initial=0)
                    for each in (known.boxes, known.rejected)
                )
                target = 16 * right * (right >= 0.5) - 6 - logits(cues, self.settings.weights)[:, 0]
                is_known = known.is_complete | (right > 0.1) | (wrong >= 0.5)
                rows[request.name].append(np.column_stack([features, target])[is_known])
        for name, tables in rows.items():
            x, y = np.hsplit(np.concatenate(tables), [-1])
            fitted = np.linalg.solve(x.T @ x + 30 * np.eye(x.shape[1]), x.T @ y)
            direction = torch.tensor(fitted.T / self.settings.weights["kind.name"]).float()
            vocabulary = self.facts["vocabulary"]
            others = [row for row, each in enumerate(vocabulary) if each != name]
            widths = [self.names[part].shape[1] for part in learned.GAINS]
            for part, new in zip(learned.GAINS, direction.split(widths, dim=1), strict=True):
                self.names[part] = torch.cat([self.names[part].data[others], new])
            self.facts = {"vocabulary": [*(vocabulary[row] for row in others), name]}


METHOD = Default
