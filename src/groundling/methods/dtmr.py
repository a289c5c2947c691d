"""Discriminative triad matching and reconstruction (Sun et al.).

Attention picks a target box, a reference box and a pair of boxes for a triad of words, such as
(cup, plate, above). Decoders must get the words back from what was picked.

In the paper, nothing makes the pair be the target and the reference, so it can spell out the
relation with any two boxes. The setting `joint` ties them together.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gumbel_softmax, mse_loss, normalize, one_hot

from groundling.backbones.cache import Arrays
from groundling.backbones.encoder import Encoder
from groundling.language import SELF, UNKNOWN, Request, find_phrases, parse_expression
from groundling.methods.base import Inputs, Sample, Scores
from groundling.methods.parts.regions import (
    FEATURE_LENGTH,
    WITHOUT_PRIORS,
    RegionMethod,
    RegionSettings,
    pad_stack,
)
from groundling.methods.parts.schedule import PaperSchedule
from groundling.methods.parts.scorers import Scorer, perceptron
from groundling.methods.parts.word_vectors import WordVectors, gather_word_vectors
from groundling.methods.schedule import require, require_choice
from groundling.methods.settings import build_settings
from groundling.storage import StoredModel


@dataclass(frozen=True)
class Settings(RegionSettings):
    proposals: int = 10
    width: int = 32  # of the scorers
    position_width: int = 64
    decoder_width: int = 64  # of the decoders' second layer; the first has twice as many
    glove: str = ""  # a GloVe text file to use instead of the text encoder
    all_triads: bool = True  # or only each expression's first
    joint: bool = True  # a pair's logit adds those of its boxes, which must decode to the nouns
    word_gain: float = 60.0  # on the scorers' initial weights for words
    selection: str = "soft"  # "hard" picks one box; "raw" weights by scores with no softmax
    temperature: float = 1.0  # of hard selection
    form: str = "printed"  # "released" divides target and reference attention by N
    delta1: float = 2.0  # the weights of target,
    delta2: float = 1.0  # reference
    delta3: float = 1.0  # and pair attention in a box's score

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("selection", self.selection, "soft", "hard", "raw")
        require_choice("form", self.form, "released", "printed")
        require(self.temperature > 0, "temperature must be above 0")
        widths = self.width, self.position_width, self.decoder_width
        require(min(widths) >= 1, "for each width must be at least 1")


class FrameLogits(NamedTuple):
    """One frame's N boxes, and their logits for T triads."""

    features: Tensor  # (N, D)
    placed: Tensor  # (N, D + P): the features, then the embedded position
    target: Tensor  # (T, N)
    reference: Tensor  # (T, N)
    pair: Tensor  # (T, N, N)


class Dtmr(RegionMethod):
    settings_type = Settings
    schedule = PaperSchedule(epochs=3, batch_size=8, learning_rate=5e-4, frames=3)
    presets: ClassVar = {
        "paper": {
            "width": 512,
            "position_width": 512,
            "decoder_width": 512,
            "proposals": 100,
            **WITHOUT_PRIORS,
            "all_triads": False,
            "joint": False,
            "word_gain": 1.0,
            "form": "released",
            "epochs": 15,
            "epoch_steps": 10_000,
            "batch_size": 1,
            "shuffle": False,
            "learning_rate": 1.26e-5,
            "momentum": 0.8,
            "weight_decay": 5e-4,
            "clamp": 0.1,
            "decay_start": 30_000,
            "decay_steps": 150_000,
        }
    }
    presets["paper-printed"] = presets["paper"] | {"all_triads": True, "form": "printed"}

    def __init__(self, settings: Settings, facts: dict[str, Any], encoder: Encoder) -> None:
        super().__init__(settings, facts, encoder)
        word, region = facts["word_width"], facts["region_width"]
        placed, hidden = region + settings.position_width, settings.decoder_width
        self.word_vectors = WordVectors(facts, encoder)
        self.looks_scale = nn.Parameter(torch.full((region,), FEATURE_LENGTH))
        self.position_scale = nn.Parameter(torch.full((5,), FEATURE_LENGTH))
        self.embed_position = nn.Linear(5, settings.position_width)
        self.score_box = Scorer([word, region], settings.width)
        self.score_pair = Scorer([3 * word, placed, placed], settings.width)
        # Words enter at length 1 and boxes at 20, so at first a scorer would hardly see the words.
        for scorer in (self.score_box, self.score_pair):
            scorer.parts[0].data *= settings.word_gain
        self.decode_box = perceptron(region, 2 * hidden, hidden, word)
        self.decode_pair = perceptron(2 * placed, 2 * hidden, hidden, word)

    @classmethod
    def begin(cls, start: StoredModel, texts: Sequence[Sequence[str]], encoder: Encoder) -> Self:
        if start.weights:
            return super().begin(start, texts, encoder)
        phrases = (p for said in texts for text in said for p in _expressions(text))
        words = {SELF, UNKNOWN}.union(*(triad for p in phrases for triad in p.triads))
        glove = build_settings(Settings, start.settings).glove
        facts, table = gather_word_vectors(words, glove, encoder)
        method = super().begin(replace(start, facts=start.facts | facts), texts, encoder)
        method.word_vectors.table.copy_(table)
        return method

    def training_phrases(self, text: str) -> list[Request]:
        return _expressions(text)

    def prepare(self, sample: Sample) -> Arrays:
        arrays = super().prepare(sample)
        boxes = arrays["boxes"]
        pixel = 1 / np.array([photo.size for photo in sample.frames])[:, None]
        area = (boxes[..., 2:] - boxes[..., :2]).prod(axis=2, keepdims=True)
        position = np.concatenate([boxes[..., :2], boxes[..., 2:] - pixel, area], axis=2)
        most = None if self.settings.all_triads else 1
        triads = [phrase.triads[:most] for text in sample.texts for phrase in text]
        words = self.word_vectors([word for each in triads for triad in each for word in triad])
        return arrays | {
            "position": position.astype(np.float32),  # (F, N, 5)
            "triads": words.reshape(-1, 3, words.shape[1]).astype(np.float16),  # (T, 3, E)
            "counts": np.array([len(each) for each in triads]),  # (Q,) each phrase's triads
        }

    def forward(self, batch: Sequence[Inputs]) -> Tensor:
        frames = iter(self._attend(batch))
        samples = []
        for sample in batch:
            rows = []
            for _ in sample["present"]:
                best = self._pair_scores(next(frames)).amax(dim=2)  # (T, N)
                summed = torch.segment_reduce(best, "sum", lengths=sample["counts"])  # (Q, N)
                is_raw = self.settings.selection == "raw"
                rows.append(summed if is_raw else summed.clamp(min=1e-30).log())
            samples.append(pad_stack(rows, -torch.inf))
        return pad_stack(samples, -torch.inf)

    def loss(self, batch: Sequence[Inputs]) -> Tensor:
        return self._reconstruct(batch)[0]

    def target_attention(self, batch: Sequence[Inputs]) -> Tensor:
        """A phrase's triads share their target word, and nothing else bears on this attention."""
        parts = []
        for sample in batch:
            targets = _pick_triads(sample, _firsts(sample))["triads"][:, 0]
            words = self.score_box.term(0, self._unit(targets))
            priors = self.priors(sample["boxes"], sample["hint_boxes"], sample["hint_words"])
            for frame, present in enumerate(sample["present"]):
                alone = self.score_box.term(1, self._scaled(sample["regions"][frame, present]))
                logits = self.score_box(words[:, None] + alone) + priors[frame][:, present]
                parts.append(logits.softmax(dim=1).flatten())
        return torch.cat(parts)

    def loss_and_scores(self, batch: Sequence[Inputs]) -> tuple[Tensor, list[Scores]]:
        loss, frames = self._reconstruct(batch)
        share = 1 / sum(len(frame.target) for frame in frames)  # of each expression in the mean
        scores = []
        for frame in frames:
            pairs, count = self._pair_scores(frame).flatten(end_dim=1), len(frame.features)
            if self.settings.form == "printed":
                scores.append(Scores(pairs.amax(dim=1, keepdim=True), share))
            else:
                scores.append(Scores(pairs, share / count**2, unit=1 / count))
        return loss, scores

    def _attend(self, batch: Sequence[Inputs]) -> list[FrameLogits]:
        """Every frame of the batch. No pair's features are ever built: see `Scorer`."""
        # The scorers' first layers run once on all the batch's boxes, and once on all its triads.
        present = torch.cat([sample["present"].flatten() for sample in batch])
        regions, position = (
            torch.cat([sample[name].flatten(end_dim=1) for sample in batch])[present]
            for name in ("regions", "position")
        )
        features = self._scaled(regions)
        position = self.embed_position(normalize(position) * self.position_scale)
        placed = torch.cat([features, position], dim=1)
        terms = self.score_box.term(1, features), *(self.score_pair.term(n, placed) for n in (1, 2))
        counts = [count for sample in batch for count in sample["present"].sum(dim=1).tolist()]
        by_frame = zip(*(part.split(counts) for part in (features, placed, *terms)), strict=True)

        words = torch.cat([sample["triads"] for sample in batch]).float()
        lengths = [len(sample["triads"]) for sample in batch]
        noun_terms = self.score_box.term(0, self._unit(words[:, :2])).split(lengths)
        triad_terms = self.score_pair.term(0, self._unit(words.flatten(start_dim=1))).split(lengths)

        # The rest runs frame by frame. Padding would be costly, as pairs grow with N squared.
        frames = []
        for sample, nouns, triads in zip(batch, noun_terms, triad_terms, strict=True):
            priors = self.priors(sample["boxes"], sample["hint_boxes"], sample["hint_words"])
            for prior in priors.repeat_interleave(sample["counts"], dim=1):
                features, placed, alone, as_first, as_second = next(by_frame)
                target, reference = self.score_box(nouns[:, :, None] + alone).unbind(dim=1)
                target = target + prior[:, : len(features)]
                pair = self.score_pair((triads[:, None] + as_first)[:, :, None] + as_second)
                if self.settings.joint:
                    pair = pair + target[:, :, None] + reference[:, None, :]
                frames.append(FrameLogits(features, placed, target, reference, pair))
        return frames

    def _reconstruct(self, batch: Sequence[Inputs]) -> tuple[Tensor, list[FrameLogits]]:
        """The loss on one random triad of each phrase, and the logits that it came from."""
        batch = [_pick_triads(sample, _at_random(sample)) for sample in batch]
        frames = self._attend(batch)
        boxes, pairs = (torch.cat(each) for each in zip(*map(self._pool, frames), strict=True))
        words = torch.cat([sample["triads"] for sample in batch for _ in sample["present"]])
        nouns, relation = words[:, :2], words[:, 2]
        loss = mse_loss(self.decode_pair(pairs.flatten(start_dim=1)).float(), relation)
        for picked in (boxes, pairs[..., : boxes.shape[2]]) if self.settings.joint else (boxes,):
            loss = loss + 2 * mse_loss(self.decode_box(picked).float(), nouns)  # a mean for each
        return loss, frames

    def _pool(self, frame: FrameLogits) -> tuple[Tensor, Tensor]:
        """What attention picks: target and reference (T, 2, D), and the pair (T, 2, D + P)."""
        boxes = self._select(torch.stack([frame.target, frame.reference], dim=1))  # (T, 2, N)
        if self.settings.selection == "raw":  # Sun et al.'s code sums over N copies of each box
            boxes = boxes * len(frame.features)
        pair = self._select(frame.pair.flatten(start_dim=1)).view_as(frame.pair)
        ends = torch.stack([pair.sum(dim=2), pair.sum(dim=1)], dim=1)  # (T, 2, N)
        return boxes @ frame.features, ends @ frame.placed

    def _select(self, logits: Tensor) -> Tensor:
        if self.settings.selection != "hard":
            return self._attention(logits)
        if self.training:
            return gumbel_softmax(logits, self.settings.temperature, hard=True)
        return one_hot(logits.argmax(dim=-1), logits.shape[-1]).float()

    def _pair_scores(self, frame: FrameLogits) -> Tensor:
        """(T, N, N): how well box i fits as the target with box j as the reference."""
        settings = self.settings
        target = settings.delta1 * self._attention(frame.target)[:, :, None]
        reference = settings.delta2 * self._attention(frame.reference)[:, None, :]
        pair = self._attention(frame.pair.flatten(start_dim=1)).view_as(frame.pair)
        is_divided = settings.form == "released" and settings.selection != "raw"
        unit = 1 / len(frame.features) if is_divided else 1
        return target * unit + reference * unit + settings.delta3 * pair

    def _scaled(self, regions: Tensor) -> Tensor:
        return regions.float() * (self.looks_scale / FEATURE_LENGTH)

    def _attention(self, logits: Tensor) -> Tensor:
        return logits if self.settings.selection == "raw" else logits.softmax(dim=-1)

    def _unit(self, words: Tensor) -> Tensor:
        return words if self.settings.selection == "raw" else normalize(words, dim=-1)


def _expressions(text: str) -> list[Request]:
    """The text as one expression, and any noun phrase of a caption that its triads leave out."""
    whole = parse_expression(text)
    covered = {"", *(word for triad in whole.triads for word in triad)}
    return [whole, *(phrase for phrase in find_phrases(text) if phrase.head not in covered)]


def _firsts(sample: Inputs) -> Tensor:
    """(Q,) where each phrase's triads start."""
    return sample["counts"].cumsum(0) - sample["counts"]


def _pick_triads(sample: Inputs, rows: Tensor) -> Inputs:
    """The sample with one triad for each phrase."""
    return sample | {"triads": sample["triads"][rows].float(), "counts": torch.ones_like(rows)}


def _at_random(sample: Inputs) -> Tensor:
    return _firsts(sample) + torch.randint(2**31, sample["counts"].shape) % sample["counts"]


METHOD = Dtmr
