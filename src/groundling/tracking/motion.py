"""Following a box through the frames between two samples, by matching its pixels."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from groundling.tracking.stretches import Glimpse

CELLS = 12  # a box is matched as a patch of this many cells a side
REACH = 5  # cells searched each way, around where its speed would take it
MARGIN = 0.05  # of the box on each side, so that a thing of one colour still has an outline
NOISE = 8.0**2  # squared grey levels that compression alone may account for
STRAYING_COST = 0.004  # for each squared cell from the expected place; it settles ties
MAX_MISFIT = 0.7  # squared error over the patch's variance, past which the thing is not there

_STEPS = np.arange(-REACH, REACH + 1)
_STRAYING = STRAYING_COST * (_STEPS[:, None] ** 2 + _STEPS**2)


def follow(
    glimpses: Sequence[Glimpse], box: np.ndarray, velocity: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where a box (4,) on the first of F glimpses is on each: (F, 4), and whether it shows: (F,).

    Boxes are shares of the frame, and `velocity` (2,) is shares a second. The glimpses may run
    backwards. While the thing is hidden, its box keeps its speed.
    """
    centre, extent = (box[:2] + box[2:]) / 2, box[2:] - box[:2]
    cell = np.maximum(extent * (1 + 2 * MARGIN) / CELLS, 0.5 / np.array(glimpses[0].thumbnail.size))
    patch = _cells(glimpses[0].thumbnail, centre, cell, CELLS)
    variance = patch.var(axis=(0, 1)).mean() + NOISE
    centres, shows = [centre], [True]
    for previous, glimpse in zip(glimpses, glimpses[1:], strict=False):
        elapsed = glimpse.time - previous.time
        centre = centre + velocity * elapsed
        area = _cells(glimpse.thumbnail, centre, cell, CELLS + 2 * REACH)
        misfits = _squared_errors(area, patch) / variance
        offset, misfit = _lowest(misfits + _STRAYING)
        shows.append(misfit < MAX_MISFIT)
        if shows[-1]:
            centre = centre + offset * cell
            if elapsed:
                velocity = velocity + 0.5 * offset * cell / elapsed
        centres.append(centre)
    path = np.array(centres)
    is_in_view = ((path > 0) & (path < 1)).all(axis=1)
    return np.hstack([path - extent / 2, path + extent / 2]), np.array(shows) & is_in_view


def _cells(image: Image.Image, centre: np.ndarray, cell: np.ndarray, count: int) -> np.ndarray:
    """(count, count, 3) mean colours around `centre`; black beyond the frame."""
    start = (centre - cell * count / 2) * image.size
    end = start + cell * count * image.size
    corner = np.floor(start)
    cut = image.crop((*corner.tolist(), *np.ceil(end).tolist()))
    inner = (*(start - corner).tolist(), *(end - corner).tolist())
    return np.asarray(cut.resize((count, count), Image.Resampling.BILINEAR, inner), np.float32)


def _squared_errors(area: np.ndarray, patch: np.ndarray) -> np.ndarray:
    """The mean squared error of the patch at each place in the area: (2 REACH + 1,) * 2."""
    errors = (sliding_window_view(area, patch.shape) - patch).reshape(*_STRAYING.shape, -1)
    return np.vecdot(errors, errors) / patch.size


def _lowest(costs: np.ndarray) -> tuple[np.ndarray, float]:
    """The (x, y) offset in cells of the least cost, refined by a parabola, and that cost."""
    row, column = np.unravel_index(costs.argmin(), costs.shape)
    offset = []
    for line, at in (costs[row], column), (costs[:, column], row):
        before, here, after = line[at - 1 : at + 2] if 0 < at < 2 * REACH else (0, 0, 0)
        offset.append(at - REACH + (before - after) / max(2 * (before + after - 2 * here), 1e-9))
    return np.array(offset), float(costs[row, column])
