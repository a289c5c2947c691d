"""A few candidate boxes a frame, each with one feature vector: the input of the papers' methods."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
import torch
from torch import Tensor, nn

from groundling.backbones.cache import Arrays
from groundling.backbones.encoder import Encoder
from groundling.errors import GroundlingError
from groundling.language import Request
from groundling.media.photos import Photo
from groundling.methods.base import Method, Sample
from groundling.methods.parts.schedule import PaperSchedule
from groundling.methods.schedule import require
from groundling.storage import StoredModel

FEATURE_LENGTH = 20.0  # about that of a Faster R-CNN vector, which the papers' settings assume
SMALLEST_AREA, LARGEST_AREA = 1e-4, 0.3  # shares of the frame, between which the size prior rises
USUAL_LOGIT = -4.0  # the backbone gives a frame's best box about this, so hints are centred on it
HINT_SCALE = 30.0  # the hint's weight must reach about 1, and Adam's steps are about 0.001
WITHOUT_PRIORS = {"hints": False, "size_prior": 0.0}


class SuppliedFrame(Photo):
    """A picture that is known only by a user's precomputed proposals and features."""

    def __init__(
        self, size: tuple[int, int], boxes: np.ndarray, features: np.ndarray, digest: str
    ) -> None:
        self.size, self.digest = size, digest
        self.boxes = boxes  # (N, 4) xyxy pixels, best first
        self.features = features  # (N, D)

    def pixels(self, min_side: int | None = None) -> NoReturn:
        raise GroundlingError("Precomputed features have no pixels to look at or draw on.")


@dataclass(frozen=True)
class RegionSettings:
    proposals: int = 20  # candidates a frame, unless the caller gives their own
    hints: bool = True  # add the backbone's logit for the word, times a learned weight
    size_prior: float = 0.5  # add this many times the log of the box's area

    def __post_init__(self) -> None:
        require(self.proposals >= 1, "proposals must be at least 1")


class RegionMethod(Method):
    """A method on the backbones' most prominent regions, or on a user's own."""

    settings_type: ClassVar[type] = RegionSettings
    schedule = PaperSchedule()

    def __init__(self, settings: Any, facts: dict[str, Any], encoder: Encoder) -> None:
        super().__init__(settings, facts, encoder)
        self.hint_weight = nn.Parameter(torch.zeros(()))  # 0, so that the texts must earn it

    @classmethod
    def begin(cls, start: StoredModel, texts: Sequence[Sequence[str]], encoder: Encoder) -> Self:
        if "region_width" not in start.facts:
            towers = encoder.semantic_text, encoder.appearance_text
            width = sum(tower(["object"]).shape[1] for tower in towers)
            start = replace(start, facts=start.facts | {"region_width": width})
        return cls.restore(start, encoder)

    def prepare(self, sample: Sample) -> Arrays:
        """For F frames and Q phrases: "boxes" (F, N, 4), "regions" (F, N, D), "present" (F, N),
        which is False for padding, and the "hint_boxes" and "hint_words" that `priors` reads.
        """
        frames = [self._describe(photo, sample.given) for photo in sample.frames]
        arrays = {
            name: pad_stack([torch.from_numpy(frame[name]) for frame in frames]).numpy()
            for name in frames[0]
        }
        words = [self.word_of(phrase) for text in sample.texts for phrase in text]
        vectors = np.zeros((len(words), 0))
        if arrays["hint_boxes"].size:
            vectors = np.column_stack([self.encoder.semantic_text(words), np.ones(len(words))])
        return arrays | {"hint_words": vectors.astype(np.float16)}

    def word_of(self, phrase: Request) -> str:
        """The word that a phrase's hint is for."""
        return phrase.head or "object"

    def priors(self, boxes: Tensor, hint_boxes: Tensor, hint_words: Tensor) -> Tensor:
        """(..., N, 4), (..., N, E), (..., Q, E) -> (..., Q, N), to add to a method's own scores.

        Neither the hint nor the size prior is in the papers, whose datasets are far larger.
        """
        areas = (boxes[..., 2:] - boxes[..., :2]).prod(dim=-1).clamp(SMALLEST_AREA, LARGEST_AREA)
        size = self.settings.size_prior * areas.log()[..., None, :]
        return size + HINT_SCALE * self.hint_weight * (hint_words.float() @ hint_boxes.float().mT)

    def _describe(self, photo: Photo, given: np.ndarray | None) -> Arrays:
        count, width = self.settings.proposals, self.facts["region_width"]
        if isinstance(photo, SuppliedFrame):
            if not self.facts.get("supplied_features") or photo.features.shape[1] != width:
                raise GroundlingError("These features are not of the kind that the model knows.")
            if given is not None:
                raise GroundlingError("Precomputed features bring their own candidates.")
            return _frame(photo.boxes[:count] / (photo.size * 2), photo.features[:count])
        if self.facts.get("supplied_features"):
            raise GroundlingError(
                "This model learned from precomputed features, and can read only such features."
            )
        regions = self.encoder.regions(photo, given=given)
        regions = regions[regions.most_prominent(count)].widened()
        arrays = _frame(regions.boxes, np.column_stack([regions.semantic, regions.appearance]))
        if self.settings.hints:  # the product with a word's vector and a 1 is the backbone's logit
            scaled = regions.semantic * regions.scale[:, None], regions.objectness - USUAL_LOGIT
            arrays["hint_boxes"] = np.column_stack(scaled).astype(np.float16)
        return arrays


def _frame(boxes: np.ndarray, features: np.ndarray) -> Arrays:
    features = features.astype(np.float32)
    lengths = np.linalg.norm(features, axis=1, keepdims=True).clip(1e-12)
    return {
        "boxes": boxes.astype(np.float32),
        "regions": (features * (FEATURE_LENGTH / lengths)).astype(np.float16),
        "hint_boxes": np.zeros((len(boxes), 0), np.float16),
        "present": np.ones(len(boxes), bool),
    }


def pad_stack(tensors: Sequence[Tensor], fill: Any = 0) -> Tensor:
    """B tensors whose sizes may differ on every axis -> (B, ...), with `fill` at the ends."""
    shape = tuple(map(max, zip(*(tensor.shape for tensor in tensors), strict=True)))
    if all(tensor.shape == shape for tensor in tensors):
        return torch.stack(list(tensors))
    stacked = tensors[0].new_full((len(tensors), *shape), fill)
    for index, tensor in enumerate(tensors):
        stacked[index][tuple(slice(size) for size in tensor.shape)] = tensor
    return stacked
