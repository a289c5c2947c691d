"""DVSA (Karpathy and Fei-Fei), in the form that Zhou, Louis and Corso gave it for video."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from groundling.backbones.encoder import Encoder
from groundling.methods.base import Inputs
from groundling.methods.parts.regions import WITHOUT_PRIORS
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

INTERVALS = 5  # of a stretch of clip; a training step sees one random frame from each


@dataclass(frozen=True)
class Settings(WordSettings):
    width: int = 64
    margin: float = 0.1
    dropout: float = 0.2
    negatives: int = 1  # drawn for each sample from those of the batch that share no class with it

    def __post_init__(self) -> None:
        super().__post_init__()
        require(0 <= self.dropout < 1, "dropout must be from 0 to below 1")
        require(self.negatives >= 1, "negatives must be at least 1")


class Dvsa(WordMethod):
    settings_type = Settings
    schedule = PaperSchedule(epochs=4, batch_size=32, learning_rate=1e-3, weight_decay=1e-4)
    presets: ClassVar = {
        "paper": {
            "width": 128,
            "proposals": 20,
            **WITHOUT_PRIORS,
            "negatives": 1,
            "optimiser": "nesterov",
            "learning_rate": 0.05,
            "clip_norm": 1.0,
            "plateau_epochs": 2,
            "epochs": 30,
            "batch_size": 4,
            "frames": 3 * INTERVALS,
        }
    }

    def __init__(self, settings: Settings, facts: dict[str, Any], encoder: Encoder) -> None:
        super().__init__(settings, facts, encoder)
        self.embed_queries = nn.Embedding(len(facts["vocabulary"]), settings.width)
        self.embed_regions = nn.Sequential(
            nn.Linear(facts["region_width"], settings.width),
            nn.Dropout(settings.dropout),
            nn.ReLU(),
        )

    def match(self, classes: Tensor, regions: Tensor) -> Tensor:
        """(B, Q) classes with (B, F, N, W) embedded regions -> (B, F, Q, N) logits."""
        return (self.embed_queries(classes)[:, None] @ regions.mT).float() / regions.shape[3] ** 0.5

    def forward(self, batch: Sequence[Inputs]) -> Tensor:
        padded = WordBatch.of(batch)
        regions = self.embed_regions(padded.regions)
        logits = self.match(padded.classes, regions) + self.paired_priors(padded)
        return padded.without_padding(logits)

    def loss(self, batch: Sequence[Inputs]) -> Tensor:
        own, other = draw_negatives(batch, self.settings.negatives, share_classes=False)
        if not len(own):
            return torch.zeros(())
        padded = WordBatch.of([_one_frame_an_interval(sample) for sample in batch])
        regions = self.embed_regions(padded.regions)

        def score(of_queries: Tensor, of_regions: Tensor) -> Tensor:
            logits = self.match(padded.classes[of_queries], regions.index_select(0, of_regions))
            logits = logits + self.paired_priors(padded, of_queries, of_regions)
            chances = logits.sigmoid() * padded.present[of_regions, :, None]
            return masked_mean(chances.amax(dim=(1, 3)), padded.asked[of_queries])

        wrong = torch.stack([score(own, other), score(other, own)])
        return (wrong - score(own, own) + self.settings.margin).relu().mean()


def _one_frame_an_interval(sample: Inputs) -> Inputs:
    frames = len(sample["present"])
    if frames <= INTERVALS:
        return sample
    parts = torch.arange(frames).tensor_split(INTERVALS)
    chosen = torch.stack([part[torch.randint(len(part), ())] for part in parts])
    return some_frames(sample, chosen)


METHOD = Dvsa
