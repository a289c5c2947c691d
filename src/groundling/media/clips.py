"""Streams a clip's frames, upright and with their times."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, takewhile
from os import PathLike
from pathlib import Path

import numpy as np

from groundling.errors import GroundlingError, UnreadableError
from groundling.media.addresses import file_of
from groundling.media.containers import Timeline, read_timeline
from groundling.media.decoding import ClipFrame, decode_from, first_picture
from groundling.media.photos import PHOTO_SUFFIXES
from groundling.progress import say

CLIP_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".wmv", ".flv", ".ogv"}
    | {".3gp", ".ts", ".mts", ".m2ts"}
)
MEDIA_SUFFIXES = PHOTO_SUFFIXES | CLIP_SUFFIXES

_ROUNDING = 1e-5  # seconds; times are kept to the microsecond
_OVERRUN = 1.0  # seconds past the end that still mean the last frame: datasets round their times
_STAND_IN = 1.0  # seconds within which another frame takes the place of a damaged one


@dataclass(frozen=True)
class ClipInfo:
    """What a clip's own packets say, since headers often lack or misstate it."""

    size: tuple[int, int]  # width and height as displayed
    duration: float  # seconds
    rate: float  # frames a second, on average
    frames: int


def is_clip(path: object) -> bool:
    """Whether this is a path or an address with a clip's suffix."""
    return isinstance(path, str | PathLike) and file_of(path).suffix.lower() in CLIP_SUFFIXES


def refuse_clip(photo: object) -> None:
    """Where a photo is wanted, a clip would be reported as a damaged one."""
    if is_clip(photo):
        raise UnreadableError(
            f"Cannot read {photo}: it is a clip, which `track` and the command `find` read."
        )


def clip_size(path: str | PathLike) -> tuple[int, int]:
    """Width and height as displayed. Reads only the first frame."""
    return first_picture(Path(path)).size


def clip_info(path: str | PathLike) -> ClipInfo:
    """Reads through the file once, and decodes only its opening."""
    timeline = read_timeline(Path(path))
    frames, shown = len(timeline.times), timeline.duration - float(timeline.times[0])
    return ClipInfo(clip_size(path), timeline.duration, frames / (shown or 1), frames)


def stream_frames(
    path: str | PathLike, start: float | None = None, end: float | None = None
) -> Iterator[ClipFrame]:
    """The frames whose time is from `start` up to, but not including, `end`.

    Damaged frames are left out, and a line on standard error says where the first one is.
    """
    timeline = read_timeline(Path(path))
    first = int(timeline.times.searchsorted(start - _ROUNDING)) if start else 0
    stop = len(timeline.times) if end is None else timeline.times.searchsorted(end - _ROUNDING)
    frames = decode_from(Path(path), timeline, first) if first < stop else iter(())
    wanted = takewhile(lambda frame: frame.index < stop, frames)
    expected, is_whole = first, True
    for frame in chain(wanted, [None]):
        if is_whole and expected < (frame.index if frame else stop):
            say(f"{path} is damaged at {timeline.times[expected]:.2f} s; the rest is read.")
            is_whole = False
        if frame:
            expected = frame.index + 1
            yield frame


def frames_at(path: str | PathLike, times: Iterable[float]) -> list[ClipFrame]:
    """The frame on screen at each time, in the order asked. A neighbour replaces a damaged one."""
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
    frame, previous, keys = None, None, timeline.keyframes
    for index in sorted(set(indices)):
        # Seek only if a keyframe lies between here and there; otherwise decoding on is quicker.
        if previous is None or ((keys > previous + 1) & (keys <= index)).any():
            frames = decode_from(path, timeline, index)
        if frame is None or frame.index < index:
            frame = next((frame for frame in frames if frame.index >= index), None)
        if frame is None or frame.time > timeline.times[index] + _STAND_IN:
            found[index] = _frame_before(path, timeline, index)
        else:
            found[index] = frame
        previous = index
    return [found[index] for index in indices]


def _frame_before(path: Path, timeline: Timeline, index: int) -> ClipFrame:
    first = int(timeline.times.searchsorted(timeline.times[index] - _STAND_IN))
    earlier = takewhile(lambda frame: frame.index < index, decode_from(path, timeline, first))
    for frame in deque(earlier, maxlen=1):
        return frame
    raise UnreadableError(f"Cannot read {path}: it is damaged at {timeline.times[index]:.2f} s.")
