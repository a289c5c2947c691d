"""Reads the pixels of a source file."""

from pathlib import Path

from groundling.datasets.example import SourceFile
from groundling.media.clips import ClipFrame, frames_at, is_clip
from groundling.media.containers import read_timeline
from groundling.media.photos import open_photo
from groundling.media.text_files import os_errors


def content(source: SourceFile) -> Path | bytes:
    """A photo's file, or its bytes if it is in a shard."""
    if source.member is None:
        return source.path
    offset, length = source.member
    with os_errors(source.path), source.path.open("rb") as shard:
        shard.seek(offset)
        return shard.read(length)


def read_frames(source: SourceFile, count: int) -> list[ClipFrame]:
    """The middle frames of `count` equal parts of a stretch of clip. A photo is one frame.

    A stretch with fewer frames than `count` gives some of them more than once.
    """
    if source.member is not None or not is_clip(source.path):
        name = source.name if source.member else None
        return [ClipFrame(open_photo(content(source), name=name, page=source.page), 0.0, 0)]
    start, end = source.seconds(read_timeline(source.path).duration)
    times = [start + (part + 0.5) * (end - start) / count for part in range(count)]
    return frames_at(source.path, times)
