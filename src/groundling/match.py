"""The one result type."""

from dataclasses import asdict, dataclass
from typing import Any

from groundling.boxes import Box


@dataclass(frozen=True)
class Landmark:
    """Something that the text relates its target to: the clock in "the book under the clock"."""

    text: str
    relation: str
    box: Box


@dataclass(frozen=True)
class Explanation:
    """Why a box was chosen."""

    triads: tuple[tuple[str, str, str], ...]  # (target, reference, relation)
    landmarks: tuple[Landmark, ...]
    cues: dict[str, float]  # each cue's signed share of the box's lead; magnitudes sum to 1


@dataclass(frozen=True)
class Match:
    """A box on some words."""

    box: Box  # x1, y1, x2, y2 in pixels of the photo as displayed
    score: float  # 0 to 1
    text: str
    span: tuple[int, int] | None = None  # from `ground`: where `text` stands in the caption
    time: float | None = None  # from `track`: seconds
    frame: int | None = None  # from `track`: counted from 0
    track_id: int | None = None  # from `track`: the same for one thing on every frame
    explanation: Explanation | None = None  # with `explain=True`

    def as_dict(self) -> dict[str, Any]:
        """The fields that are set, ready for JSON."""
        return {key: value for key, value in asdict(self).items() if value is not None}
