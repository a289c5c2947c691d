"""The candidate boxes of one photo, with their features."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from groundling.backbones.cache import Arrays
from groundling.boxes import area, suppress_overlaps


@dataclass(frozen=True)
class Regions:
    """N boxes: the caller's own or DETR's first, then one for each of OWL-ViT's patches."""

    boxes: np.ndarray  # (N, 4) xyxy, as shares of the photo's width and height
    semantic: np.ndarray  # (N, D) fp16 unit vectors in OWL-ViT's space
    shift: np.ndarray  # (N,) OWL-ViT's logit for a text is (cosine + shift) * scale
    scale: np.ndarray  # (N,)
    appearance: np.ndarray  # (N, E) fp16 unit vectors in SigLIP's space
    confidence: np.ndarray  # (N,) DETR's; 1 for the caller's boxes and 0 for OWL-ViT's
    label: np.ndarray  # (N,) DETR's class, or -1
    choosable: np.ndarray  # (N,) when the caller gives boxes, all others are only context

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, index: np.ndarray | list[int] | slice) -> "Regions":
        return Regions(**{name: array[index] for name, array in self.arrays().items()})

    def arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def widened(self) -> "Regions":
        """With fp32 embeddings, which NumPy multiplies far faster."""
        semantic, appearance = self.semantic.astype(np.float32), self.appearance.astype(np.float32)
        return replace(self, semantic=semantic, appearance=appearance)

    @property
    def objectness(self) -> np.ndarray:
        """(N,) OWL-ViT's logit for an unrelated text, which is high for anything object-like."""
        return self.shift * self.scale

    def most_prominent(self, count: int) -> list[int]:
        """Up to `count` distinct boxes, chosen without any text; or all of the caller's boxes."""
        if not self.choosable.all():
            return np.flatnonzero(self.choosable).tolist()
        owl = self.objectness + 0.5 * np.log(area(self.boxes).clip(1e-4, 0.2))
        prominence = np.where(self.confidence > 0.5, owl.max() + self.confidence, owl)
        return suppress_overlaps(self.boxes, prominence, max_iou=0.6, limit=count)


def join(parts: Sequence[Regions]) -> Regions:
    names = parts[0].arrays()
    return Regions(**{name: np.concatenate([getattr(p, name) for p in parts]) for name in names})
