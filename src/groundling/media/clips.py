"""Clips into upright, timed frames."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from groundling.media.photos import Photo

CLIP_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".wmv", ".flv", ".ogv"}
    | {".3gp", ".ts", ".mts", ".m2ts"}
)


@dataclass(frozen=True, slots=True)
class Frame:
    """A picture and, if it is from a clip, its place there."""

    photo: Photo
    time: float | None = None  # seconds
    index: int | None = None  # from 0


def is_clip(path: str | PathLike) -> bool:
    """Whether the name is a clip's."""
    return Path(path).suffix.lower() in CLIP_SUFFIXES
