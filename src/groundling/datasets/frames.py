"""A source into its pixels."""

from dataclasses import dataclass
from pathlib import Path

from groundling.datasets.example import Source
from groundling.media.clips import frames_at, is_clip
from groundling.media.containers import read_timeline
from groundling.media.photos import Photo, open_photo
from groundling.media.text_files import os_errors


@dataclass(frozen=True, slots=True)
class Frame:
    """A picture and, if it is from a clip, its place there."""

    photo: Photo
    time: float | None = None  # seconds from the start of the whole clip
    index: int | None = None  # from 0


def content(source: Source) -> Path | bytes:
    """A photo's file, or its bytes if it is in a shard."""
    if source.member is None:
        return source.path
    offset, length = source.member
    with os_errors(source.path), source.path.open("rb") as shard:
        shard.seek(offset)
        return shard.read(length)


def read_frames(source: Source, count: int) -> list[Frame]:
    """One frame for a photo; for a stretch of clip, the middle frames of `count` equal parts.

    A stretch with fewer frames than `count` gives some of them more than once.
    """
    if source.member is not None or not is_clip(source.path):
        name = source.name if source.member else None
        return [Frame(open_photo(content(source), name=name, page=source.page))]
    start, end = source.seconds(read_timeline(source.path).duration)
    times = [start + (part + 0.5) * (end - start) / count for part in range(count)]
    return [Frame(frame.photo, frame.time, frame.index) for frame in frames_at(source.path, times)]
