"""Iterative context reasoning (Chen et al.): queries and regions refine each other, then match."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from groundling.backbones.encoder import Encoder
from groundling.methods.base import Inputs
from groundling.methods.parts.regions import FEATURE_LENGTH, WITHOUT_PRIORS
from groundling.methods.parts.schedule import PaperSchedule
from groundling.methods.parts.vocabulary import (
    WordBatch,
    WordMethod,
    WordSettings,
    draw_negatives,
    masked_mean,
    some_frames,
)
from groundling.methods.schedule import require

EXCLUDED = -1e4  # a logit that never wins, and gives no NaN


@dataclass(frozen=True)
class Settings(WordSettings):
    width: int = 64
    iterations: int = 2
    gate_bias: float = 3.0  # the gates' initial logit for keeping a state
    temperature: float = 0.25  # of the soft maximum over regions; 0 is the paper's hard one
    margin: float = 0.6
    negatives: int = 1  # drawn for each sample from the batch's other videos
    share_classes: bool = True  # a negative may name the same things
    visible: float = 0.4  # a word is scored on this share of a stretch's frames: its best ones
    per_frame: bool = False  # the paper's loss instead: every frame must show every word

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.iterations >= 0, "iterations must be at least 0")
        require(self.temperature >= 0, "temperature must be at least 0")
        require(self.negatives >= 1, "negatives must be at least 1")
        require(0 < self.visible <= 1, "visible must be above 0 and at most 1")


class Reasoning(nn.Module):
    """One iteration. Both sides are updated at once, from the same affinities."""

    def __init__(self, width: int, gate_bias: float) -> None:
        super().__init__()
        self.to_queries, self.to_regions = (nn.Linear(width, width, bias=False) for _ in range(2))
        self.query_gate, self.region_gate = (nn.Linear(2 * width, width) for _ in range(2))
        # Gates start nearly shut, as in highway networks. Half open, they mix every region into
        # every other, and the loss is met by telling that a thing is in a frame, and not where.
        for gate in (self.query_gate, self.region_gate):
            nn.init.constant_(gate.bias, gate_bias)

    def forward(
        self, queries: Tensor, regions: Tensor, asked: Tensor, present: Tensor
    ) -> tuple[Tensor, Tensor]:
        """(..., Q, W) and (..., N, W), with their masks (..., Q) and (..., N)."""
        affinity = queries @ regions.mT  # (..., Q, N)
        over_regions = affinity.masked_fill(~present[..., None, :], EXCLUDED).softmax(dim=-1)
        over_queries = affinity.mT.masked_fill(~asked[..., None, :], EXCLUDED).softmax(dim=-1)
        # Queries are fewer than regions, so both projections are applied on their side.
        for_queries = self.to_queries(over_regions @ regions)
        for_regions = over_queries @ self.to_regions(queries)
        return (
            _gated(self.query_gate, queries, for_queries),
            _gated(self.region_gate, regions, for_regions),
        )


def _gated(gate: nn.Linear, state: Tensor, message: Tensor) -> Tensor:
    kept = gate(torch.cat([state, message], dim=-1)).sigmoid()
    return message + kept * (state - message)


class Icr(WordMethod):
    settings_type = Settings
    schedule = PaperSchedule(epochs=4, batch_size=32, learning_rate=1e-3, weight_decay=5e-4)
    presets: ClassVar = {
        "paper": {
            "width": 128,
            "proposals": 20,
            **WITHOUT_PRIORS,
            "temperature": 0.0,
            "negatives": 1,
            "share_classes": True,
            "per_frame": True,
            "learning_rate": 1e-4,
            "weight_decay": 5e-4,
            "epochs": 30,
        }
    }
    presets["paper-activitynet"] = presets["paper"] | {"frames": 10}
    threshold = 0.47  # scores lie closer together than logits do

    def __init__(self, settings: Settings, facts: dict[str, Any], encoder: Encoder) -> None:
        super().__init__(settings, facts, encoder)
        width = settings.width
        lookup, linear = nn.Embedding(len(facts["vocabulary"]), width), nn.Linear(width, width)
        self.embed_queries = nn.Sequential(lookup, linear)
        self.embed_regions = nn.Linear(facts["region_width"], width)
        # Both sides start at a length of about 1, so that attention starts even.
        nn.init.normal_(lookup.weight, std=width**-0.5)
        nn.init.normal_(self.embed_regions.weight, std=width**-0.5 / FEATURE_LENGTH)
        for layer in (linear, self.embed_regions):
            nn.init.zeros_(layer.bias)
        self.iterations = nn.ModuleList(
            Reasoning(width, settings.gate_bias) for _ in range(settings.iterations)
        )

    def match(self, queries: Tensor, regions: Tensor, asked: Tensor, present: Tensor) -> Tensor:
        """(B, Q, W) queries with (B, F, N, W) regions, frame by frame -> (B, F, Q, N)."""
        queries, asked = queries[:, None].expand(-1, regions.shape[1], -1, -1), asked[:, None]
        for iteration in self.iterations:
            queries, regions = iteration(queries, regions, asked, present)
        return (queries @ regions.mT).float()

    def forward(self, batch: Sequence[Inputs]) -> Tensor:
        padded = WordBatch.of(batch)
        queries, regions = self.embed_queries(padded.classes), self.embed_regions(padded.regions)
        matches = self.match(queries, regions, padded.asked, padded.present)
        return padded.without_padding(matches + self.paired_priors(padded))

    def loss(self, batch: Sequence[Inputs]) -> Tensor:
        if self.settings.per_frame:
            batch = [
                some_frames(sample, [frame])
                for sample in batch
                for frame in range(len(sample["present"]))
            ]
        own, other = draw_negatives(batch, self.settings.negatives, self.settings.share_classes)
        if not len(own):
            return torch.zeros(())
        padded, every = WordBatch.of(batch), torch.arange(len(batch))
        queries, regions = self.embed_queries(padded.classes), self.embed_regions(padded.regions)
        # Each side is embedded once, but reasoning runs afresh for every pairing.
        of_queries, of_regions = torch.cat([every, other, own]), torch.cat([every, own, other])
        asked, present = padded.asked[of_queries], padded.present[of_regions]
        queries, regions = queries.index_select(0, of_queries), regions.index_select(0, of_regions)
        priors = self.paired_priors(padded, of_queries, of_regions)
        scores = self._pool(self.match(queries, regions, asked, present) + priors, asked, present)
        right, wrong = scores[own], scores[len(batch) :].view(2, -1)
        return (wrong - right + self.settings.margin).relu().sum(dim=0).mean()

    def _pool(self, matches: Tensor, asked: Tensor, present: Tensor) -> Tensor:
        """(B, F, Q, N) -> (B,): the queries' mean, by their best regions in their best frames."""
        matches = matches.masked_fill(~present[:, :, None], EXCLUDED)
        # A hard maximum teaches only the winning region, so a word can stick to a wrong one.
        if temperature := self.settings.temperature:
            regions = present.sum(dim=2, keepdim=True).clamp(min=1)
            best = temperature * ((matches / temperature).logsumexp(dim=3) - regions.log())
        else:
            best = matches.amax(dim=3)  # (B, F, Q)
        ranked = best.mT.sort(descending=True).values  # (B, Q, F)
        counts = (self.settings.visible * present.any(dim=2).sum(dim=1)).round().clamp(min=1)
        is_counted = torch.arange(ranked.shape[2]) < counts[:, None, None]
        return masked_mean(masked_mean(ranked, is_counted), asked)


METHOD = Icr
