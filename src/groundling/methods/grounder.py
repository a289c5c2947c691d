"""GroundeR (Rohrbach et al.) for single words: attend to regions, then name the word again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from torch import Tensor, finfo, nn
from torch.nn.functional import cross_entropy

from groundling.backbones.encoder import Encoder
from groundling.methods.base import Inputs
from groundling.methods.parts.regions import WITHOUT_PRIORS
from groundling.methods.parts.schedule import PaperSchedule
from groundling.methods.parts.vocabulary import WordBatch, WordMethod, WordSettings


@dataclass(frozen=True)
class Settings(WordSettings):
    width: int = 64


class Grounder(WordMethod):
    settings_type = Settings
    schedule = PaperSchedule(epochs=4, batch_size=32, learning_rate=1e-3, weight_decay=5e-4)
    presets: ClassVar = {
        "paper": {
            "width": 128,
            "proposals": 20,
            **WITHOUT_PRIORS,
            "learning_rate": 1e-4,
            "epochs": 30,
        }
    }

    def __init__(self, settings: Settings, facts: dict[str, Any], encoder: Encoder) -> None:
        super().__init__(settings, facts, encoder)
        width, classes = settings.width, len(facts["vocabulary"])
        self.embed_queries = nn.Sequential(nn.Embedding(classes, width), nn.Linear(width, width))
        self.embed_regions = nn.Linear(facts["region_width"], width, bias=False)
        self.score = nn.Linear(width, 1, bias=False)
        self.name_again = nn.Sequential(
            nn.Linear(facts["region_width"], width), nn.ReLU(), nn.Linear(width, classes)
        )

    def attend(self, padded: WordBatch) -> Tensor:
        queries = self.embed_queries(padded.classes)[:, None, :, None]  # (B, 1, Q, 1, W)
        regions = self.embed_regions(padded.regions)[:, :, None]  # (B, F, 1, N, W)
        logits = self.score((queries + regions).relu())[..., 0].float()
        return padded.without_padding(logits + self.paired_priors(padded))

    def forward(self, batch: Sequence[Inputs]) -> Tensor:
        return self.attend(WordBatch.of(batch))

    def loss(self, batch: Sequence[Inputs]) -> Tensor:
        padded = WordBatch.of(batch)
        attention = self.attend(padded).clamp(min=finfo().min).softmax(dim=3)
        is_real = padded.present.any(dim=2)[:, :, None] & padded.asked[:, None]  # (B, F, Q)
        pooled = (attention @ padded.regions)[is_real]
        classes = padded.classes[:, None].expand_as(is_real)[is_real]
        return cross_entropy(self.name_again(pooled), classes)


METHOD = Grounder
