"""Object words as one-hot queries, for Chen et al.'s method and its baselines."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from groundling.backbones.cache import Arrays
from groundling.backbones.encoder import Encoder
from groundling.errors import GroundlingError
from groundling.language import Request, find_phrases, lemma, words
from groundling.media.text_files import read_text
from groundling.methods.base import Inputs, Sample
from groundling.methods.parts.regions import RegionMethod, RegionSettings, pad_stack
from groundling.methods.schedule import require
from groundling.methods.settings import build_settings
from groundling.storage import StoredModel

PRONOUNS = ("it", "them", "that", "they")
SMALL_SET = 200  # samples
ALL = slice(None)
BY_FRAME = ("boxes", "regions", "hint_boxes", "present")
UNKNOWN = -1  # the class of a word outside the vocabulary, and of padding


@dataclass(frozen=True)
class WordSettings(RegionSettings):
    width: int = 128
    classes: str = ""  # a class file; without one, the vocabulary is the captions' nouns
    min_mentions: int = 0  # for a noun to enter the vocabulary; 0 means 2, or 1 in a small set

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.width >= 1, "width must be at least 1")


class WordBatch(NamedTuple):
    """B samples, padded to F frames, N regions and Q queries."""

    boxes: Tensor  # (B, F, N, 4)
    regions: Tensor  # (B, F, N, D)
    hint_boxes: Tensor  # (B, F, N, E)
    present: Tensor  # (B, F, N)
    hint_words: Tensor  # (B, 1, Q, E)
    classes: Tensor  # (B, Q); 0 where not `asked`
    asked: Tensor  # (B, Q)

    @classmethod
    def of(cls, batch: Sequence[Inputs]) -> "WordBatch":
        classes = pad_stack([sample["classes"] for sample in batch], UNKNOWN)
        boxes, regions, hint_boxes, present = (
            pad_stack([s[name] for s in batch]) for name in BY_FRAME
        )
        words = pad_stack([sample["hint_words"] for sample in batch])[:, None]
        asked = classes != UNKNOWN
        return cls(boxes, regions.float(), hint_boxes, present, words, classes * asked, asked)

    def without_padding(self, logits: Tensor) -> Tensor:
        """(B, F, Q, N), with -inf for padding and for unknown words."""
        is_real = self.present[:, :, None] & self.asked[:, None, :, None]
        return logits.masked_fill(~is_real, -torch.inf)


class WordMethod(RegionMethod):
    """A method that knows a fixed list of words. Any other word gets no match."""

    settings_type: ClassVar[type] = WordSettings

    def __init__(self, settings: WordSettings, facts: dict[str, Any], encoder: Encoder) -> None:
        super().__init__(settings, facts, encoder)
        self.forms: dict[str, int] = facts["forms"]  # each way to say a class -> its number
        self.longest_form = max(form.count(" ") + 1 for form in self.forms)

    @classmethod
    def begin(cls, start: StoredModel, texts: Sequence[Sequence[str]], encoder: Encoder) -> Self:
        if not start.weights:
            settings: WordSettings = build_settings(cls.settings_type, start.settings)
            if settings.classes:
                classes = read_classes(Path(settings.classes).expanduser())
            else:
                classes = [[noun] for noun in _common_nouns(texts, settings.min_mentions)]
            listed = {form for forms in classes for form in forms}
            classes += [[pronoun] for pronoun in PRONOUNS if pronoun not in listed]
            facts = {
                "vocabulary": [forms[0] for forms in classes],
                "forms": {_key(form): n for n, forms in enumerate(classes) for form in forms},
            }
            start = replace(start, facts=start.facts | facts)
        return super().begin(start, texts, encoder)

    def phrases(self, caption: str) -> list[Request]:
        """Every word of the vocabulary in the caption, with repeats. The longest form wins."""
        said, found, first = words(caption), [], 0
        while first < len(said):
            for last in range(min(first + self.longest_form, len(said)), first, -1):
                form = " ".join(word for word, _ in said[first:last])
                if (number := self.forms.get(_singular(form))) is not None:
                    span, name = (said[first][1][0], said[last - 1][1][1]), self._name(number)
                    text, plural = caption[slice(*span)], _singular(form) != form
                    found.append(Request(text, span, name, name, form, form, plural, every=plural))
                    break
            first = last
        return found

    def class_of(self, phrase: Request) -> int:
        """A phrase is its target's word: "the bowl beside the pan" is "bowl"."""
        keys = _key(phrase.text), phrase.name, phrase.head
        return next((self.forms[key] for key in keys if key in self.forms), UNKNOWN)

    def word_of(self, phrase: Request) -> str:
        return self._name(self.class_of(phrase))

    def prepare(self, sample: Sample) -> Arrays:
        classes = [self.class_of(phrase) for text in sample.texts for phrase in text]
        return super().prepare(sample) | {"classes": np.array(classes, np.int64)}

    def paired_priors(
        self, padded: WordBatch, of_queries: Tensor | slice = ALL, of_regions: Tensor | slice = ALL
    ) -> Tensor:
        """(P, F, Q, N) `priors` for the queries of P samples with the regions of P samples."""
        boxes, hint_boxes = padded.boxes[of_regions], padded.hint_boxes[of_regions]
        return self.priors(boxes, hint_boxes, padded.hint_words[of_queries])

    def _name(self, number: int) -> str:
        return self.facts["vocabulary"][number]


def draw_negatives(
    batch: Sequence[Inputs], count: int, share_classes: bool
) -> tuple[Tensor, Tensor]:
    """(P,) samples, and (P,) others from another group: up to `count` for each sample."""
    groups = torch.stack([sample["group"] for sample in batch])
    allowed = groups[:, None] != groups
    if not share_classes:
        classes = [set(sample["classes"].tolist()) for sample in batch]
        allowed &= torch.tensor([[a.isdisjoint(b) for b in classes] for a in classes])
    others = (torch.rand(allowed.shape) + allowed).topk(min(count, len(batch))).indices
    is_allowed = allowed.gather(1, others)
    return is_allowed.nonzero()[:, 0], others[is_allowed]


def some_frames(sample: Inputs, frames: Tensor | list[int]) -> Inputs:
    return sample | {name: sample[name][frames] for name in BY_FRAME}


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """The mean over the last axis, of the entries that `mask` keeps."""
    return values.masked_fill(~mask, 0).sum(dim=-1) / mask.sum(dim=-1).clamp(min=1)


def read_classes(path: Path) -> list[list[str]]:
    """Each class's forms. A line is forms between commas, perhaps after a number, as YouCook2's."""
    classes = []
    for line in read_text(path).lower().splitlines():
        cells = [cell.strip(' \t"') for cell in line.replace(";", ",").split(",")]
        if forms := [cell for cell in cells if _key(cell) and not cell.isdecimal()]:
            classes.append(forms)
    if not classes:
        raise GroundlingError(f"{path} names no class. Write one on each line.")
    return classes


def _common_nouns(texts: Sequence[Sequence[str]], min_mentions: int) -> list[str]:
    min_mentions = min_mentions or (1 if len(texts) < SMALL_SET else 2)
    mentions = Counter(p.head for said in texts for text in said for p in find_phrases(text))
    return [noun for noun, count in mentions.most_common() if noun and count >= min_mentions]


def _key(text: str) -> str:
    return _singular(" ".join(word for word, _ in words(text)))


def _singular(form: str) -> str:
    start, space, last = form.rpartition(" ")
    return start + space + lemma(last)
