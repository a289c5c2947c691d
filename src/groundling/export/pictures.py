"""A labelled picture, which is what every dataset format is written from."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from PIL import ExifTags, Image

from groundling.boxes import Box
from groundling.datasets.example import Source
from groundling.datasets.frames import read_frames
from groundling.errors import GroundlingError
from groundling.media.photos import Photo

KEPT_SUFFIXES = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}  # what every tool reads


class Alternative(NamedTuple):
    """A box that lost to a label."""

    box: Box
    score: float


@dataclass(frozen=True)
class Label:
    """A box on one thing of a class."""

    name: str  # the class
    box: Box  # x1, y1, x2, y2 in pixels of the picture as displayed
    score: float
    runners_up: tuple[Alternative, ...] = ()  # those that overlap it first

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Label":
        others = tuple(Alternative(tuple(box), score) for box, score in stored["runners_up"])
        return cls(stored["name"], tuple(stored["box"]), stored["score"], others)


@dataclass(frozen=True)
class Picture:
    """A photo, or one frame of a clip, with its labels."""

    source: str  # as the dataset calls the photo or clip
    path: str  # the file that holds it, absolute
    digest: str  # `Photo.digest` when it was labelled
    width: int  # as displayed
    height: int
    labels: tuple[Label, ...] = ()
    captions: tuple[str, ...] = ()
    unfound: tuple[str, ...] = ()  # classes that a caption names and that got no box
    group: str = ""
    member: tuple[int, int] | None = None  # offset and length in a shard
    time: float | None = None  # seconds into a clip
    frame: int | None = None
    file: str = ""  # its copy's name in an export: relative, safe and unique
    stem: str = ""  # the same without folders or suffix, for formats that allow none
    split: str = "train"  # or "val"

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Picture":
        restored: dict[str, Any] = {
            "labels": tuple(map(Label.from_json, stored["labels"])),
            "captions": tuple(stored["captions"]),
            "unfound": tuple(stored["unfound"]),
            "member": stored["member"] and tuple(stored["member"]),
        }
        return cls(**stored | restored)

    @property
    def certainty(self) -> float:
        """Its weakest box's score; 0 if something that it should show was not found."""
        return 0.0 if self.unfound else min((label.score for label in self.labels), default=1.0)

    def open(self) -> Photo:
        """The pixels that were labelled."""
        source = Source(Path(self.path), self.source, self.time, self.time, self.member)
        (frame,) = read_frames(source, 1)
        if frame.photo.digest != self.digest:
            raise GroundlingError(f"{self.source} changed after it was labelled. Label it again.")
        return frame.photo

    def image_bytes(self) -> bytes:
        """The content of `file`: the original where every tool shows it as we do."""
        photo, kind = self.open(), KEPT_SUFFIXES[Path(self.file).suffix.lower()]
        if self.time is None:
            offset, length = self.member or (0, -1)
            with Path(self.path).open("rb") as file:
                file.seek(offset)
                original = file.read(length)
            if _is_plain(original, kind):
                return original
        encoded = io.BytesIO()
        photo.pixels().save(encoded, kind, quality=95)
        return encoded.getvalue()


def inside(box: Box, width: int, height: int) -> Box:
    """The box within the picture, and at least a pixel each way.

    Its edges are on quarter pixels, which floats hold exactly, so x + width never overhangs.
    """

    def edges(low: float, high: float, limit: int) -> tuple[float, float]:
        low = min(max(round(low * 4) / 4, 0.0), limit - 1.0)
        return low, min(max(round(high * 4) / 4, low + 1), float(limit))

    (x1, x2), (y1, y2) = edges(box[0], box[2], width), edges(box[1], box[3], height)
    return x1, y1, x2, y2


def _is_plain(content: bytes, kind: str) -> bool:
    """Tools disagree about EXIF orientation, transparency, and deep or print colour."""
    try:
        image = Image.open(io.BytesIO(content), formats=[kind])
    except Image.UnidentifiedImageError:
        return False
    is_upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    return is_upright and image.mode in ("RGB", "L") and not image.has_transparency_data
