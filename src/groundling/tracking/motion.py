"""Following a box from frame to frame, by template matching."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from groundling.boxes import area, centres
from groundling.tracking.segments import Thumbnail

CELLS = 12  # a box is matched as a template of this many cells a side
REACH = 5  # cells searched each way, around where its speed would take it
MARGIN = 0.05  # of the box on each side, so that a thing of one colour still has an outline
MEMORY = 0.17  # seconds; the time constant of the template's moving average
MIN_IN_VIEW = 0.3  # of a box that is leaving the frame
NOISE = 8.0**2  # squared grey levels that compression alone may account for
STRAYING_COST = 0.004  # for each squared cell from the expected place; it settles ties
# An error is the mean squared difference over the template's variance. A thing that turns or bends
# has a steady, small one. When it vanishes, the error jumps.
MAX_ERROR, MAX_ERROR_RISE = 0.7, 0.35

_STEPS = np.arange(-REACH, REACH + 1)
_STRAYING = STRAYING_COST * (_STEPS[:, None] ** 2 + _STEPS**2)


class Route(NamedTuple):
    """A box on each of F frames."""

    boxes: np.ndarray  # (F, 4) shares of the frame
    errors: np.ndarray  # (F,)

    @property
    def length(self) -> int:
        """The number of frames before the thing is lost, or leaves the picture."""
        is_in_view = area(self.boxes[1:].clip(0, 1)) > MIN_IN_VIEW * area(self.boxes[1:])
        matches = (self.errors[1:] < MAX_ERROR) & (np.diff(self.errors) < MAX_ERROR_RISE)
        return 1 + int(np.logical_and.accumulate(is_in_view & matches).sum())

    @property
    def is_whole(self) -> bool:
        return self.length == len(self.boxes)


def coast(times: np.ndarray, box: np.ndarray, velocity: np.ndarray) -> Route:
    """The route at a steady `velocity` (2,), in shares a second."""
    return Route(box + (times - times[0])[:, None] * np.tile(velocity, 2), np.zeros(len(times)))


class TemplateMatcher:
    """Follows what a box holds on one frame, through the frames after it or before it."""

    def __init__(self, frame: Thumbnail, box: np.ndarray, velocity: np.ndarray) -> None:
        self.extent, self.velocity = box[2:] - box[:2], velocity
        half_pixel = 0.5 / np.array(frame.image.size)
        self.cell = np.maximum(self.extent * (1 + 2 * MARGIN) / CELLS, half_pixel)
        self.template = sample_cells(frame.image, centres(box), self.cell, CELLS)
        inside = self.template[~np.isnan(self.template[..., 0])]  # (cells, 3)
        self.variance = NOISE + (inside.var(axis=0).mean() if len(inside) else 0)
        self.centres, self.errors = [centres(box)], [0.0]

    def route(self, frames: Sequence[Thumbnail]) -> Route:
        """`frames` begin with its own. Those that an earlier call had are not matched again."""
        for previous, frame in pairwise(frames[len(self.centres) - 1 :]):
            self._step(frame.image, frame.time - previous.time)
        corners = np.array(self.centres[: len(frames)]) - self.extent / 2
        errors = np.array(self.errors[: len(frames)])
        return Route(np.hstack([corners, corners + self.extent]), errors)

    def _step(self, image: Image.Image, elapsed: float) -> None:
        centre = self.centres[-1] + self.velocity * elapsed
        around = sample_cells(image, centre, self.cell, CELLS + 2 * REACH)
        offset, error = _lowest(_squared_errors(around, self.template) / self.variance + _STRAYING)
        if error < MAX_ERROR:  # or else the box keeps its speed, and waits for the thing to show
            centre = centre + offset * self.cell
            if elapsed:
                self.velocity = self.velocity + 0.5 * offset * self.cell / elapsed
            change = sample_cells(image, centre, self.cell, CELLS) - self.template
            change[np.isnan(change)] = 0
            self.template += (1 - np.exp(-abs(elapsed) / MEMORY)) * change
        self.centres.append(centre)
        self.errors.append(error)


def sample_cells(
    image: Image.Image, centre: np.ndarray, cell: np.ndarray, count: int
) -> np.ndarray:
    """(count, count, 3) mean colours around `centre`; NaN beyond the frame. All are in shares."""
    size = np.array(image.size)
    start, step = (centre - cell * count / 2) * size, cell * size
    first = np.ceil(-start / step).clip(0, count).astype(int)
    stop = np.floor((size - start) / step).clip(0, count).astype(int)
    cells = np.full((count, count, 3), np.nan, np.float32)
    if (first < stop).all():
        inside = (start + np.array([first, stop]) * step).clip(0, size).ravel()
        shrunk = image.resize(tuple(stop - first), Image.Resampling.BILINEAR, tuple(inside))
        cells[first[1] : stop[1], first[0] : stop[0]] = np.asarray(shrunk)
    return cells


def _squared_errors(around: np.ndarray, template: np.ndarray) -> np.ndarray:
    """The mean squared difference at each offset, over the cells that both have."""
    errors = (sliding_window_view(around, template.shape) - template).reshape(*_STRAYING.shape, -1)
    is_missing = np.isnan(errors)
    errors[is_missing] = 0
    counts = template.size - np.count_nonzero(is_missing, axis=2)
    return np.where(
        counts > MIN_IN_VIEW * template.size, np.vecdot(errors, errors) / counts.clip(1), 255.0**2
    )


def _lowest(costs: np.ndarray) -> tuple[np.ndarray, float]:
    """The (x, y) offset in cells of the least cost, refined by a parabola, and that cost."""
    row, column = np.unravel_index(costs.argmin(), costs.shape)
    offset = []
    for line, at in (costs[row], column), (costs[:, column], row):
        before, here, after = line[at - 1 : at + 2] if 0 < at < 2 * REACH else (0, 0, 0)
        offset.append(at - REACH + (before - after) / max(2 * (before + after - 2 * here), 1e-9))
    return np.array(offset), float(costs[row, column])
