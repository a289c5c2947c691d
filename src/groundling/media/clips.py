"""Clips into upright, timed frames, read as a stream."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from os import PathLike
from pathlib import Path

import numpy as np

from groundling.errors import GroundlingError
from groundling.media.containers import Timeline, damaged, read_timeline
from groundling.media.decoding import ClipFrame, decode_from, decode_from_start
from groundling.media.photos import PHOTO_SUFFIXES

__all__ = [
    "CLIP_SUFFIXES",
    "MEDIA_SUFFIXES",
    "ClipFrame",
    "ClipInfo",
    "clip_info",
    "clip_size",
    "frames_at",
    "frames_by_index",
    "is_clip",
    "stream_frames",
]

CLIP_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".wmv", ".flv", ".ogv"}
    | {".3gp", ".ts", ".mts", ".m2ts"}
)
MEDIA_SUFFIXES = PHOTO_SUFFIXES | CLIP_SUFFIXES

_ROUNDING = 1e-5  # seconds; times are kept to the microsecond
_OVERRUN = 1.0  # seconds past the end that still mean the last frame: datasets round their times


@dataclass(frozen=True)
class ClipInfo:
    """What a clip's own packets say, since headers often lack or misstate it."""

    size: tuple[int, int]  # width and height as displayed
    duration: float  # seconds
    rate: float  # frames a second, on average
    frames: int


def is_clip(path: object) -> bool:
    """Whether this is a path with a clip's suffix."""
    return isinstance(path, str | PathLike) and Path(path).suffix.lower() in CLIP_SUFFIXES


def clip_size(path: str | PathLike) -> tuple[int, int]:
    """Width and height as displayed. Reads only the first frame."""
    return next(decode_from_start(Path(path))).photo.size


def clip_info(path: str | PathLike) -> ClipInfo:
    """Reads through the file once, without decoding it."""
    timeline = read_timeline(Path(path))
    frames, shown = len(timeline.times), timeline.duration - float(timeline.times[0])
    return ClipInfo(clip_size(path), timeline.duration, frames / (shown or 1), frames)


def stream_frames(
    path: str | PathLike, start: float | None = None, end: float | None = None
) -> Iterator[ClipFrame]:
    """The frames whose time is from `start` up to, but not including, `end`."""
    path = Path(path)
    if start:
        timeline = read_timeline(path)
        first = int(timeline.times.searchsorted(start - _ROUNDING))
        frames = decode_from(path, timeline, first) if first < len(timeline.times) else iter(())
    else:
        frames = decode_from_start(path)
    return takewhile(lambda frame: end is None or frame.time < end - _ROUNDING, frames)


def frames_at(path: str | PathLike, times: Iterable[float]) -> list[ClipFrame]:
    """The frame on screen at each time, in the order asked."""
    timeline = read_timeline(Path(path))
    wanted = np.array(list(times), dtype=float)
    if (outside := wanted[~((wanted >= 0) & (wanted <= timeline.duration + _OVERRUN))]).size:
        raise GroundlingError(
            f"{path} has no frame at {outside[0]:g} s; it lasts {timeline.duration:g} s."
        )
    indices = (timeline.times.searchsorted(wanted + _ROUNDING, side="right") - 1).clip(0)
    return _fetch(Path(path), timeline, indices.tolist())


def frames_by_index(path: str | PathLike, indices: Iterable[int]) -> list[ClipFrame]:
    """The frames with these numbers, from 0, in the order asked."""
    timeline, indices = read_timeline(Path(path)), list(indices)
    for index in indices:
        if not 0 <= index < len(timeline.times):
            raise GroundlingError(f"{path} has no frame {index}; it has {len(timeline.times)}.")
    return _fetch(Path(path), timeline, indices)


def _fetch(path: Path, timeline: Timeline, indices: list[int]) -> list[ClipFrame]:
    found: dict[int, ClipFrame] = {}
    frames: Iterator[ClipFrame] = iter(())
    previous, keys = None, timeline.keyframes
    for index in sorted(set(indices)):
        # Seek only if a keyframe lies between here and there; otherwise decoding on is quicker.
        if previous is None or ((keys > previous + 1) & (keys <= index)).any():
            frames = decode_from(path, timeline, index)
        frame = next((frame for frame in frames if frame.index >= index), None)
        if frame is None:
            raise damaged(path)
        found[index], previous = frame, index
    return [found[index] for index in indices]
