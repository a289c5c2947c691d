"""Texts with their true boxes, and all that the official scoring rules and submissions need.

A `Target` is one question: a phrase, on a photo or on one frame of a clip. By protocol:

manifest
    One target for each entry of a row's `truth`. `slot` is its position there.
refcoco
    One case and one target for each sentence. `label` is the COCO category.
    The benchmark's split is spelled "scheme:part", such as "unc:val".
    ids: image_id, ref_id, ann_id, sent_id.
flickr30k
    One case for each sentence with a boxed phrase, and one target for each such phrase, in
    order (`slot`). `boxes` are all the chain's boxes, unmerged and 0-based: the XML's values
    less 1. `types` are all the phrase's types and `label` the first.
    ids: image_id, sentence_id (from 0).
youcook2
    One case for each segment, and one target for each object on every one of its frames.
    `slot` is the object's position in the list and `step` the frame's, at start + step + 0.5
    seconds. `phrase` is the file's label and `label` its class, with surface forms merged.
    `boxes` is empty where the object is outside or occluded, or the truth is withheld.
    ids: video, segment, recipe_type.
activitynet
    One case for each segment, and one target for each distinct annotated token on each of the
    ten frames. `slot` is the token's index and `step` the frame's. `label` is the class from the
    first box that lists the token. `boxes` is empty on the frames where it has none. Targets
    that share a slot are one trial.
    ids: video, segment.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from groundling.datasets.example import Example, Skipped

ProtocolName = Literal["manifest", "refcoco", "flickr30k", "youcook2", "activitynet"]

NO_BOXES = np.zeros((0, 4))


@dataclass(frozen=True, slots=True, eq=False)
class Target:
    """A phrase and its right answers."""

    phrase: str
    boxes: np.ndarray  # (N, 4) xyxy in displayed pixels; N is 0 where there is nothing to hit
    span: tuple[int, int] | None = None  # the phrase's place in the example's text
    label: str | None = None  # its class
    frame: int | None = None  # for a clip, either the frame's index, from 0,
    time: float | None = None  # or seconds from the start of the whole clip
    slot: int = 0
    step: int | None = None
    types: tuple[str, ...] = ()
    polygons: Sequence[Sequence[Sequence[float]]] = ()  # for each box, its flat x, y outlines


@dataclass(frozen=True, slots=True, eq=False)
class Case:
    """One text about one source, and its targets."""

    example: Example
    targets: tuple[Target, ...]
    ids: dict[str, str | int] = field(default_factory=dict)
    # The video sets score and submit in a frame resized to 720 pixels wide: its width and height,
    # where known, and the x and y factors that take displayed pixels there.
    official_size: tuple[int, int] | None = None
    official_scale: tuple[float, float] = (1.0, 1.0)
    kind: str | None = None  # a manifest's own name for this sort of request

    def to_official(self, boxes: np.ndarray) -> np.ndarray:
        """(..., 4) in displayed pixels -> the same in the pixels of the official files."""
        # Rounding gives back exactly the files' own numbers, which the rules compare.
        return (np.asarray(boxes) * np.tile(self.official_scale, 2)).round(6)


@dataclass
class Benchmark:
    """Cases in a fixed order. Coverage is len(cases) / (len(cases) + len(missing))."""

    name: str
    split: str | None
    protocol: ProtocolName
    cases: list[Case]
    skipped: list[Skipped] = field(default_factory=list)  # names every missing file and bad row
    # Cases whose photo or clip is absent. A video set's boxes stay in the official frame here.
    missing: list[Case] = field(default_factory=list)

    @property
    def has_truth(self) -> bool:
        """False for a test split whose boxes are withheld: it can only be submitted."""
        return any(
            len(target.boxes) for case in self.cases + self.missing for target in case.targets
        )


def as_boxes(written: Any) -> np.ndarray:
    """Lists of numbers from a file -> (N, 4), or ValueError."""
    if written == []:
        return NO_BOXES
    try:
        boxes = np.array(written, dtype=float, ndmin=2)
    except (TypeError, ValueError):
        boxes = np.zeros(0)
    if (
        boxes.shape[1:] != (4,)
        or not np.isfinite(boxes).all()
        or (boxes[:, 2:] < boxes[:, :2]).any()
    ):
        raise ValueError("its boxes are not lists of x1, y1, x2, y2")
    return boxes
