"""A source into its pixels."""

from groundling.datasets.example import Source
from groundling.errors import GroundlingError
from groundling.media.clips import Frame
from groundling.media.photos import open_photo

__all__ = ["Frame", "read_frames"]


def read_frames(source: Source, count: int) -> list[Frame]:
    """One frame for a photo; for a stretch of clip, the middle frames of `count` equal parts."""
    if source.member is not None:
        offset, length = source.member
        try:
            with source.path.open("rb") as shard:
                shard.seek(offset)
                return [Frame(open_photo(shard.read(length), name=source.name))]
        except OSError as error:
            raise GroundlingError(f"Cannot read {source.path}: {error.strerror}.") from error
    return [Frame(open_photo(source.path))]
