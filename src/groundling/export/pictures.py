"""A labelled picture, which is what every dataset format is written from."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from PIL import ExifTags, Image

from groundling.boxes import Box
from groundling.errors import GroundlingError
from groundling.match import Match
from groundling.media.photos import Photo, open_photo

KEPT_SUFFIXES = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}  # what every tool reads
MAX_JPEG_SIDE = 65_500


class RunnerUp(NamedTuple):
    """A box that lost to a label."""

    box: Box
    score: float


@dataclass(frozen=True, repr=False)
class Label(Match):
    """A match in a labelling run. Its `text` is its class."""

    runners_up: tuple[RunnerUp, ...] = ()  # those that overlap it first

    @property
    def name(self) -> str:
        return self.text

    def to_json(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("name", "box", "score", "runners_up")}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Label":
        others = tuple(RunnerUp(tuple(box), score) for box, score in stored["runners_up"])
        return cls(tuple(stored["box"]), stored["score"], stored["name"], runners_up=others)


@dataclass(frozen=True)
class Picture:
    """A photo, or one frame of a clip, with its labels."""

    source: str  # as the dataset calls the photo or clip
    path: str  # the original file, where it last was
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
    split: str = "train"  # or "val" or "test"
    fingerprint: str = ""  # the same for photos that look the same, whatever else their files hold
    copy: str = ""  # the run's own copy, a JPEG or PNG file that is named by its hash
    id: int = 0  # in its run, from 1
    position: int = 0  # in the order of review, from 0
    is_done: bool = False  # a person accepted it as complete
    doubt: float = 0.0  # the model's, summed over the classes; a stored run does not give it
    has_masks: bool = False  # its run keeps masks, even if this picture has no label

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"labels": [label.to_json() for label in self.labels]}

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
        return open_photo(read_copy(Path(self.copy)), name=self.source)

    def image_bytes(self, suffix: str) -> bytes:
        """The content of a file with this suffix."""
        kind = KEPT_SUFFIXES[suffix.lower()]
        if kind == KEPT_SUFFIXES[Path(self.copy).suffix]:
            return read_copy(Path(self.copy))
        if kind == "JPEG" and max(self.width, self.height) > MAX_JPEG_SIDE:
            raise GroundlingError(f"a JPEG file cannot be over {MAX_JPEG_SIDE:,} pixels a side")
        return _encoded(self.open(), kind)


def read_copy(path: Path) -> bytes:
    content = path.read_bytes() if path.is_file() else b""
    if hashlib.sha256(content).hexdigest() != path.stem:
        raise GroundlingError(
            "The run's copy of this picture is damaged or missing. Label the original again."
        )
    return content


def portable_image(photo: Photo, original: bytes | None, suffix: str) -> bytes:
    """A JPEG or PNG file that every tool shows as we do: the `original`, if that is one."""
    kind = KEPT_SUFFIXES.get(suffix.lower(), "JPEG")
    if original and _is_plain(original, kind):
        return original
    return _encoded(photo, "PNG" if max(photo.size) > MAX_JPEG_SIDE else kind)


def inside(box: Box, width: int, height: int) -> Box:
    """The box within the picture, and at least a pixel each way.

    Its edges are on quarter pixels, which floats hold exactly, so x + width never overhangs.
    """

    def edges(low: float, high: float, limit: int) -> tuple[float, float]:
        low = min(max(round(low * 4) / 4, 0.0), limit - 1.0)
        return low, min(max(round(high * 4) / 4, low + 1), float(limit))

    (x1, x2), (y1, y2) = edges(box[0], box[2], width), edges(box[1], box[3], height)
    return x1, y1, x2, y2


def _encoded(photo: Photo, kind: str) -> bytes:
    encoded = io.BytesIO()
    photo.pixels().save(encoded, kind, quality=95)
    return encoded.getvalue()


def _is_plain(content: bytes, kind: str) -> bool:
    """Tools disagree about EXIF orientation, transparency, and deep or print colour."""
    try:
        image = Image.open(io.BytesIO(content), formats=[kind])
    except Image.UnidentifiedImageError:
        return False
    is_upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    return is_upright and image.mode in ("RGB", "L") and not image.has_transparency_data
