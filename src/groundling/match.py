"""The one result type."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from groundling.boxes import Box
from groundling.mask import Mask

AMBIGUOUS = 0.35  # the ambiguity from which a match is shown as ambiguous

# What each cue in an explanation stands for.
CUES = {
    "fit": "how well it meets every condition",
    "margin": "how clearly it meets them",
    "kind": "how clearly it is of the right kind",
    "look": "how much it looks like the words",
    "crop": "how much a close-up of it looks like the words",
    "caption_name": "how well the phrase names it",
    "adapter": "what training learned of such wordings",
    "position": "how far it lies to that side",
    "middle": "how near the middle it is",
    "depth": "how near, far, large or small it is",
    "order": "whether another lies further that way",
    "detected": "it is a whole, distinct object",
    "size": "people tend to mean large things",
    "caption_size": "captions tend to mention large things",
    "caption_centre": "captions tend to mention central things",
    "method": "the method's own score",
}


@dataclass(frozen=True)
class Landmark:
    """Something that the text relates its target to: the clock in "the book under the clock"."""

    text: str
    relation: str
    box: Box


@dataclass(frozen=True)
class Condition:
    """The verdict on one thing that a request asks of a box, such as "cup" or "red"."""

    text: str
    chance: float  # 0 to 1
    met: bool


@dataclass(frozen=True)
class Explanation:
    """Why a box was chosen, or why it was not."""

    triads: tuple[tuple[str, str, str], ...]  # (target, reference, relation)
    landmarks: tuple[Landmark, ...]
    cues: dict[str, float]  # each cue's signed share of the box's lead; magnitudes sum to 1
    conditions: tuple[Condition, ...] = ()  # their chances multiply to the score


@dataclass(frozen=True)
class Match:
    """A box on some words."""

    box: Box  # x1, y1, x2, y2 in pixels of the photo as displayed
    score: float  # the chance, from 0 to 1, that this box meets the request
    text: str
    span: tuple[int, int] | None = None  # from `ground`: where `text` stands in the caption
    time: float | None = None  # from `track`: seconds
    frame: int | None = None  # from `track`: counted from 0
    track_id: int | None = None  # from `track`: the same for one thing on every frame
    explanation: Explanation | None = None  # with `explain=True`
    ambiguity: float | None = None  # for one thing: the chance that another that fits is meant
    rle: Mask | None = None  # with `masks=True`: `mask`, as run lengths

    @property
    def mask(self) -> np.ndarray | None:
        """With `masks=True`: (H, W) bool, as the photo is displayed. Each use unpacks it anew."""
        return self.rle.array() if self.rle else None

    @property
    def is_ambiguous(self) -> bool:
        """Whether another box that fits could well be the one meant."""
        return self.ambiguity is not None and self.ambiguity >= AMBIGUOUS

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in vars(self).items() if value is not None)
        return f"{type(self).__name__}({', '.join(shown)})"

    def as_dict(self) -> dict[str, Any]:
        """The fields that are set, ready for JSON. "mask" is in COCO's run-length form."""
        values = asdict(self) | {"rle": None, "mask": self.rle and self.rle.as_dict()}
        return {key: value for key, value in values.items() if value is not None}


class Matches(list[Match]):
    """A list of matches. `misses` has the nearest box, explained, for each thing without one."""

    def __init__(self, matches: Iterable[Match] = (), misses: Iterable[Match] = ()) -> None:
        super().__init__(matches)
        self.misses = list(misses)

    @classmethod
    def joined(cls, parts: "list[Matches]") -> "Matches":
        misses = (miss for part in parts for miss in part.misses)
        return cls((match for part in parts for match in part), misses)
