"""Masks on tracked boxes."""

import io
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from groundling.match import Match
from groundling.media.clips import ClipFrame
from groundling.media.photos import Photo, open_photo
from groundling.tracking import track_texts
from groundling.tracking.segments import Clip, open_frames

if TYPE_CHECKING:
    from groundling.model import Model

KEPT_FRAMES = 1_500  # more than the tracker ever reads ahead of its matches


def track_with_masks(
    model: "Model",
    clip: Clip,
    texts: Sequence[str],
    *,
    threshold: float | None = None,
    fps: float = 30.0,
) -> Iterator[Match]:
    """As `track_texts`, which also checks its arguments at once."""
    frames = _RecentFrames(open_frames(clip, fps))
    matches = track_texts(model, frames, texts, threshold=threshold)

    def masked() -> Iterator[Match]:
        photo_of = lru_cache(maxsize=1)(frames.photo)
        with closing(frames.db):
            for match in matches:
                yield from model.segmenter.add_masks(photo_of(match.frame), [match])

    return masked()


class _RecentFrames:
    """Passes frames on. A match comes seconds after its frame, and live frames come only once.

    So the latest wait as JPEGs in a temporary database, which spills to disk.
    """

    def __init__(self, frames: Iterable[ClipFrame]) -> None:
        self.frames = frames

    @cached_property
    def db(self) -> sqlite3.Connection:
        db = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        db.execute("create table frames (number, jpeg)")
        return db

    def __iter__(self) -> Iterator[ClipFrame]:
        for count, frame in enumerate(self.frames, 1):
            jpeg = io.BytesIO()
            frame.photo.pixels().save(jpeg, "JPEG", quality=95)
            self.db.execute("insert into frames values (?, ?)", (frame.index, jpeg.getvalue()))
            self.db.execute("delete from frames where rowid <= ?", [count - KEPT_FRAMES])
            yield frame

    def photo(self, number: int | None) -> Photo:
        query = "select jpeg from frames where number = ? order by rowid desc"
        return open_photo(self.db.execute(query, [number]).fetchone()[0])
