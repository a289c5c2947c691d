"""What every dataset becomes. Nothing here can hold a true box."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Source:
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

    source: Source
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


def printable(name: str) -> str:
    """A name that any file or page can hold. A byte that is not UTF-8 is written as in %E9."""
    return respell_bytes(name, "%{:02X}".format)


def respell_bytes(name: str, spell: Callable[[int], str]) -> str:
    """Replace the bytes of a file name that are not UTF-8, which Python keeps as surrogates."""
    if name.isascii():
        return name
    with suppress(UnicodeError):  # in an ASCII locale, it keeps those of UTF-8 that way too
        name = name.encode(errors="surrogateescape").decode(errors="surrogateescape")
    return re.sub("[\ud800-\udfff]", lambda found: spell(ord(found[0]) & 0xFF), name)
