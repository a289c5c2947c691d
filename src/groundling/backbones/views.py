"""The parts of a photo that the backbones look at."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from groundling.boxes import Box
from groundling.media.photos import Photo

View = Box  # xyxy shares of the photo
WHOLE: View = (0.0, 0.0, 1.0, 1.0)
Size = tuple[int, int]  # width and height

CROP_SIDE = 160
SHORTEST_SIDE = 576  # a JPEG may be decoded at reduced size, down to this
SQUARISH = 1.15  # a view counts as square up to this ratio of its sides


class Detail(NamedTuple):
    """The side of each source's input, in its usual sides. A source's cost is near the square.

    Either detector can be left out, with 0.
    """

    semantic: float = 1.0
    detector: float = 1.0
    appearance: float = 1.0


FULL = Detail()


def decode(photo: Photo) -> None:
    """Decode ahead of the backbones, so that a damaged file fails here and not inside one."""
    photo.pixels(SHORTEST_SIDE)


def square_view(centre: np.ndarray, side: float, size: Size) -> View:
    """A square of `side` pixels round `centre` (2,) shares, moved and then cut to fit the photo."""
    extent = (side / np.array(size)).clip(max=1)
    start = (centre - extent / 2).clip(0, 1 - extent)
    x1, y1, x2, y2 = np.concatenate([start, start + extent]).tolist()
    return x1, y1, x2, y2


def aspect_ratio(photo: Photo, view: View) -> float:
    """The view's width over its height."""
    return (view[2] - view[0]) * photo.size[0] / ((view[3] - view[1]) * photo.size[1])


def nearest_grid(photo: Photo, view: View, wide: Size, square: Size, scale: float) -> Size:
    """`wide`, `square`, or `wide` upright, scaled. With only three shapes, views share batches."""
    aspect = aspect_ratio(photo, view)
    columns, rows = wide if aspect > SQUARISH else wide[::-1] if aspect < 1 / SQUARISH else square
    return max(round(columns * scale), 1), max(round(rows * scale), 1)


def view_pixels(photo: Photo, view: View, size: Size) -> np.ndarray:
    """(H, W, 3) the view, stretched to `size`."""
    share = min(view[2] - view[0], view[3] - view[1])
    return _resized(photo.pixels(min_side=math.ceil(SHORTEST_SIDE / share)), view, size)


def crop_pixels(photo: Photo, box: np.ndarray, side: int = CROP_SIDE) -> np.ndarray:
    """(4,) shares -> (side, side, 3)."""
    start = np.minimum(box[:2], 0.999)
    end = np.maximum(box[2:], start + 0.001)
    needed = max(SHORTEST_SIDE, math.ceil(side / (end - start).max()))
    return _resized(photo.pixels(min_side=needed), (*start, *end), (side, side))


def corners(boxes: np.ndarray) -> np.ndarray:
    """(N, 4) centre and size -> (N, 4) xyxy inside the view."""
    centre, half = boxes[:, :2], boxes[:, 2:] / 2
    return np.concatenate([centre - half, centre + half], axis=1).clip(0, 1).astype(np.float32)


def _resized(image: Image.Image, view: View, size: Size) -> np.ndarray:
    x1, y1, x2, y2 = (np.clip(view, 0, 1) * (image.size * 2)).tolist()
    resized = image.resize(size, Image.Resampling.BILINEAR, (x1, y1, x2, y2), reducing_gap=2)
    return np.asarray(resized)
