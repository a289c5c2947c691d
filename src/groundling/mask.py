"""A mask, kept as COCO's run lengths: a few kilobytes, however large the photo is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pycocotools import mask as coco

PixelBox = tuple[int, int, int, int]  # x1, y1, x2, y2; the pixels at x2 and y2 lie outside


@dataclass(frozen=True)
class Mask:
    """The pixels of one thing in a photo."""

    size: tuple[int, int]  # the photo's height and width, in COCO's order
    counts: str = field(repr=False)  # the runs, down each column in turn, in COCO's compressed form

    @classmethod
    def from_array(
        cls,
        pixels: np.ndarray,
        corner: tuple[int, int] = (0, 0),
        size: tuple[int, int] | None = None,
    ) -> "Mask":
        """(h, w) bool: the whole photo, or the part at (x, y) `corner` of one of (H, W) `size`."""
        height, width = size or pixels.shape
        column, row = np.nonzero(np.diff(pixels.T.astype(bool), prepend=False, append=False))
        changes = (column + corner[0]) * height + row + corner[1]
        # A run that leaves the foot of one column and enters the head of the next is one run.
        changes, times = np.unique(changes[changes < height * width], return_counts=True)
        runs = np.diff(changes[times == 1], prepend=0, append=height * width)
        return cls._of(coco.frPyObjects({"size": [height, width], "counts": runs}, height, width))

    @classmethod
    def from_polygons(cls, polygons: Sequence[Sequence[float]], size: tuple[int, int]) -> "Mask":
        """Flat x, y outlines, filled as COCO fills them, in a photo of (H, W) `size`."""
        far = 2 * max(size)  # filling takes memory by an outline's length, even outside the photo
        outlines = [np.clip(each, -far, far).tolist() for each in polygons if len(each) >= 6]
        if not outlines:
            return cls.from_array(np.zeros((0, 0), bool), size=size)
        return cls._of(coco.merge(coco.frPyObjects(outlines, *size)))

    @classmethod
    def checked(cls, size: tuple[int, int], counts: object) -> "Mask | None":
        """From a file, which may be damaged. pycocotools itself checks nothing."""
        if not isinstance(counts, str) or not re.fullmatch("([P-o]{0,6}[0-O])+", counts):
            return None
        mask = cls(size, counts)
        runs = mask.runs
        return mask if runs.min() >= 0 and runs.sum() == size[0] * size[1] > runs[0] else None

    @classmethod
    def _of(cls, rle: dict[str, Any]) -> "Mask":
        return cls((int(rle["size"][0]), int(rle["size"][1])), rle["counts"].decode())

    def as_dict(self) -> dict[str, Any]:
        """What `pycocotools.mask.decode` takes, ready for JSON."""
        return {"size": list(self.size), "counts": self.counts}

    @property
    def area(self) -> int:
        return int(coco.area(self.as_dict()))

    @property
    def box(self) -> PixelBox:
        """The tightest box around it."""
        x, y, width, height = map(int, coco.toBbox(self.as_dict()))
        return x, y, x + width, y + height

    def iou(self, other: "Mask") -> float:
        return float(coco.iou([self.as_dict()], [other.as_dict()], [False])[0, 0])

    def array(self, box: PixelBox | None = None) -> np.ndarray:
        """(H, W) bool, or just the part in `box`, which costs less. `box` lies inside the photo."""
        height, width = self.size
        x1, y1, x2, y2 = box or (0, 0, width, height)
        ends = np.cumsum(self.runs).clip(x1 * height, x2 * height)
        columns = np.repeat(np.arange(len(ends)) % 2 == 1, np.diff(ends, prepend=x1 * height))
        return np.ascontiguousarray(columns.reshape(x2 - x1, height)[:, y1:y2].T)

    @property
    def runs(self) -> np.ndarray:
        """The lengths of the runs, outside first. pycocotools does not give them out."""
        digits = np.frombuffer(self.counts.encode(), np.uint8).astype(np.int64) - 48
        # A number is five bits a character, lowest first. Bit 32 says that it goes on, and bit 16
        # of its last character is its sign.
        is_last = digits < 32
        starts = np.flatnonzero(np.r_[True, is_last[:-1]])
        place = np.arange(len(digits)) - np.repeat(starts, np.diff(starts, append=len(digits)))
        digits = (digits & 31) - 32 * (is_last & (digits >= 16))
        runs = np.add.reduceat(digits << 5 * place, starts)
        # From the fourth on, each is stored as its difference from the one two before.
        runs[1::2], runs[2::2] = runs[1::2].cumsum(), runs[2::2].cumsum()
        return runs
