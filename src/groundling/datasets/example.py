"""What every dataset becomes. Nothing here can hold a true box."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class SourceFile:
    """Where some pixels are: a photo, a stack's page, a stretch of a clip, or a photo in a tar."""

    path: Path
    name: str  # as the dataset calls it; unique for each file, and used in reports and exports
    start: float | None = None  # seconds into a clip
    end: float | None = None
    member: tuple[int, int] | None = None  # offset and length of the photo's bytes in a shard
    page: int | None = None  # from 1, in a file that has several

    def seconds(self, duration: float) -> tuple[float, float]:
        """The stretch's start and end, in a clip that lasts `duration`."""
        start = self.start or 0.0
        return start, max(start, duration if self.end is None else min(self.end, duration))


@dataclass(frozen=True, slots=True)
class Example:
    """One text about one source."""

    source: SourceFile
    text: str  # "" only where the reader was told that captions are optional
    group: str  # rows of one group are never each other's negatives, nor split apart
    split: str | None = None  # the dataset's own: "train", "val", "test" or a column's other word


class Skipped(NamedTuple):
    """A file or row that was left out, and why."""

    name: str
    reason: str


@dataclass
class Dataset:
    """Examples in a fixed order, and what could not be read."""

    examples: list[Example]
    skipped: list[Skipped] = field(default_factory=list)
    split: str | None = None  # the part that was read, if the examples are all of one
