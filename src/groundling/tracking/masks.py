"""Masks on tracked boxes."""

import io
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cached_property, lru_cache

from groundling.match import Match
from groundling.media.clips import ClipFrame
from groundling.media.photos import Photo, open_photo
from groundling.segmentation import Segmenter

KEPT_FRAMES = 1_500  # more than the tracker ever reads ahead of its matches


class RecentFrames:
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

    def add_masks(self, matches: Iterable[Match], segmenter: Segmenter) -> Iterator[Match]:
        """The matches that were found in these frames, each with its mask."""
        photo_of = lru_cache(maxsize=1)(self._photo)
        with closing(self.db):
            for match in matches:
                yield from segmenter.add_masks(photo_of(match.frame), [match])

    def _photo(self, number: int | None) -> Photo:
        query = "select jpeg from frames where number = ? order by rowid desc"
        return open_photo(self.db.execute(query, [number]).fetchone()[0])
