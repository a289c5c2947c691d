"""A labelled picture, which is what every dataset format is written from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from groundling.boxes import Box
from groundling.datasets.example import Source
from groundling.datasets.frames import read_frames
from groundling.errors import GroundlingError
from groundling.media.photos import Photo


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
    runners_up: tuple[Alternative, ...] = ()  # best first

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
    group: str = ""
    member: tuple[int, int] | None = None  # offset and length in a shard
    time: float | None = None  # seconds into a clip
    frame: int | None = None
    file: str = ""  # its copy's name in an export: relative, safe and unique
    stem: str = ""  # the same without folders or suffix, for formats that allow none
    split: str = "train"  # or "val"

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Picture":
        restored = {
            "labels": tuple(map(Label.from_json, stored["labels"])),
            "captions": tuple(stored["captions"]),
            "member": stored["member"] and tuple(stored["member"]),
        }
        return cls(**stored | restored)

    def open(self) -> Photo:
        """The pixels that were labelled."""
        source = Source(Path(self.path), self.source, self.time, self.time, self.member)
        (frame,) = read_frames(source, 1)
        if frame.photo.digest != self.digest:
            raise GroundlingError(f"{self.source} changed after it was labelled. Label it again.")
        return frame.photo
