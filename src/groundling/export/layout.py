"""Where labels go, so that none hides another. The page does the same in `labels.js`."""

from collections.abc import Iterator, Sequence

import numpy as np

from groundling.boxes import Box, intersection

Size = tuple[float, float]  # width and height


def place_label(
    size: Size, box: Box, picture: Size, taken: Sequence[Box], may_stray: bool
) -> Box | None:
    """A free place inside the picture: by the box, or with `may_stray` as near to it as can be."""
    corners = [*_corners_by(box, size, picture)]
    if may_stray:
        corners += _corners_around(box, size, picture)
    starts = np.array(corners)  # (P, 2)
    places = np.concatenate([starts, starts + size], axis=1)  # (P, 4)
    is_inside = (starts >= 0).all(axis=1) & (places[:, 2:] <= picture).all(axis=1)
    is_free = ~intersection(places, np.array(taken).reshape(-1, 4)).any(axis=1)
    return next((tuple(place) for place in places[is_inside & is_free].tolist()), None)


def _corners_by(box: Box, size: Size, picture: Size) -> Iterator[tuple[float, float]]:
    """The top left corners of the places that touch the box, best first."""
    (x1, y1, x2, y2), (width, height) = box, size
    left, right = (max(0, min(x, picture[0] - width)) for x in (x1, x2 - width))
    yield from [(left, y1 - height), (right, y1 - height)]
    if 4 * width * height < (x2 - x1) * (y2 - y1):  # or it would hide the thing that it names
        yield from [(left, y1), (right, y1), (left, y2 - height), (right, y2 - height)]
    yield from [(left, y2), (right, y2), (x2, y1), (x1 - width, y1)]


def _corners_around(box: Box, size: Size, picture: Size) -> list[tuple[float, float]]:
    """A grid over the whole picture, nearest to the best place first."""
    xs, ys = (np.linspace(0, room, 40).round() for room in np.subtract(picture, size))
    grid = np.stack(np.meshgrid(xs, ys), axis=2).reshape(-1, 2)
    distances = np.linalg.norm(grid - (box[0], box[1] - size[1]), axis=1)
    return grid[distances.argsort(kind="stable")].tolist()
