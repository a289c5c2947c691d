"""Following a box through the frames between two samples, by matching its pixels."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from groundling.boxes import area
from groundling.tracking.stretches import Glimpse

CELLS = 12  # a box is matched as a patch of this many cells a side
REACH = 5  # cells searched each way, around where its speed would take it
MARGIN = 0.05  # of the box on each side, so that a thing of one colour still has an outline
MIN_IN_VIEW = 0.3  # of a box that is leaving the frame
NOISE = 8.0**2  # squared grey levels that compression alone may account for
STRAYING_COST = 0.004  # for each squared cell from the expected place; it settles ties
# A misfit is the squared error over the patch's variance. A thing that turns or bends fits a
# little worse on each frame, and one that vanishes fits much worse at once.
MAX_MISFIT, MAX_MISFIT_RISE = 0.7, 0.35

_STEPS = np.arange(-REACH, REACH + 1)
_STRAYING = STRAYING_COST * (_STEPS[:, None] ** 2 + _STEPS**2)


class Route(NamedTuple):
    """A box on each of F frames."""

    boxes: np.ndarray  # (F, 4) shares of the frame
    length: int  # the thing is lost after this many frames, and its box only keeps its speed

    @property
    def is_whole(self) -> bool:
        return self.length == len(self.boxes)


def coast(times: np.ndarray, box: np.ndarray, velocity: np.ndarray) -> Route:
    """The route at a steady `velocity` (2,), in shares a second."""
    boxes = box + (times - times[0])[:, None] * np.tile(velocity, 2)
    return _route(boxes, np.zeros(len(times)))


def follow(glimpses: Sequence[Glimpse], box: np.ndarray, velocity: np.ndarray) -> Route:
    """The route of what `box` holds on the first glimpse. The glimpses may run backwards."""
    centre, extent = (box[:2] + box[2:]) / 2, box[2:] - box[:2]
    cell = np.maximum(extent * (1 + 2 * MARGIN) / CELLS, 0.5 / np.array(glimpses[0].thumbnail.size))
    patch = _cells(glimpses[0].thumbnail, centre, cell, CELLS)
    seen = patch[~np.isnan(patch[..., 0])]  # (cells, 3)
    variance = NOISE + (seen.var(axis=0).mean() if len(seen) else 0)
    centres, misfits = [centre], [0.0]
    for previous, glimpse in pairwise(glimpses):
        elapsed = glimpse.time - previous.time
        centre = centre + velocity * elapsed
        around = _cells(glimpse.thumbnail, centre, cell, CELLS + 2 * REACH)
        offset, misfit = _lowest(_squared_errors(around, patch) / variance + _STRAYING)
        if misfit < MAX_MISFIT:
            centre = centre + offset * cell
            if elapsed:
                velocity = velocity + 0.5 * offset * cell / elapsed
        centres.append(centre)
        misfits.append(misfit)
    corner = np.array(centres) - extent / 2
    return _route(np.hstack([corner, corner + extent]), np.array(misfits))


def _route(boxes: np.ndarray, misfits: np.ndarray) -> Route:
    is_in_view = area(boxes[1:].clip(0, 1)) > MIN_IN_VIEW * area(boxes[1:])
    shows = is_in_view & (misfits[1:] < MAX_MISFIT) & (np.diff(misfits) < MAX_MISFIT_RISE)
    return Route(boxes, 1 + int(np.logical_and.accumulate(shows).sum()))


def _cells(image: Image.Image, centre: np.ndarray, cell: np.ndarray, count: int) -> np.ndarray:
    """(count, count, 3) mean colours around `centre`; NaN beyond the frame."""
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


def _squared_errors(around: np.ndarray, patch: np.ndarray) -> np.ndarray:
    """The patch's mean squared error at each place around it, over the cells that both have."""
    errors = (sliding_window_view(around, patch.shape) - patch).reshape(*_STRAYING.shape, -1)
    is_missing = np.isnan(errors)
    errors[is_missing] = 0
    counts = patch.size - np.count_nonzero(is_missing, axis=2)
    return np.where(
        counts > MIN_IN_VIEW * patch.size, np.vecdot(errors, errors) / counts.clip(1), 255.0**2
    )


def _lowest(costs: np.ndarray) -> tuple[np.ndarray, float]:
    """The (x, y) offset in cells of the least cost, refined by a parabola, and that cost."""
    row, column = np.unravel_index(costs.argmin(), costs.shape)
    offset = []
    for line, at in (costs[row], column), (costs[:, column], row):
        before, here, after = line[at - 1 : at + 2] if 0 < at < 2 * REACH else (0, 0, 0)
        offset.append(at - REACH + (before - after) / max(2 * (before + after - 2 * here), 1e-9))
    return np.array(offset), float(costs[row, column])
