"""The parts of a photo that the backbones look at, and at what sizes."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from groundling.boxes import Box
from groundling.media.photos import Photo

View = Box  # xyxy shares of the photo
WHOLE: View = (0.0, 0.0, 1.0, 1.0)

CROP_SIDE = 160

# Every view is stretched to the nearest of three shapes, so that views can share a batch.
# OWL-ViT's sides are shares of its input square; the others are pixels.
_WIDE = {"owl": (1, 3 / 4), "detr": (576, 448), "siglip": (320, 240)}
_SQUARE = {"owl": (7 / 8, 7 / 8), "detr": (512, 512), "siglip": (272, 272)}
_TALL = {name: size[::-1] for name, size in _WIDE.items()}
SHORTEST_SIDE = 576  # a JPEG may be decoded at reduced size, down to this


class ViewPixels(NamedTuple):
    owl: Image.Image
    detr: Image.Image
    siglip: Image.Image


def decode(photo: Photo) -> None:
    """Decode ahead of the backbones, so that a damaged file fails here and not inside one."""
    photo.pixels(SHORTEST_SIDE)


def view_pixels(photo: Photo, view: View, owl_square: int, owl_patch: int) -> ViewPixels:
    """One view, at each backbone's size."""
    across, down = view[2] - view[0], view[3] - view[1]
    aspect = across * photo.size[0] / (down * photo.size[1])
    sizes = _WIDE if aspect > 1.15 else _TALL if aspect < 1 / 1.15 else _SQUARE
    columns, rows = (round(share * owl_square / owl_patch) for share in sizes["owl"])
    image = photo.pixels(min_side=math.ceil(SHORTEST_SIDE / min(across, down)))
    wanted = [(columns * owl_patch, rows * owl_patch), sizes["detr"], sizes["siglip"]]
    return ViewPixels(*(_resized(image, view, size) for size in wanted))


def crop_pixels(photo: Photo, box: np.ndarray) -> np.ndarray:
    """(4,) shares -> (CROP_SIDE, CROP_SIDE, 3)."""
    start = np.minimum(box[:2], 0.999)
    end = np.maximum(box[2:], start + 0.001)
    image = photo.pixels(min_side=SHORTEST_SIDE)
    return np.asarray(_resized(image, (*start, *end), (CROP_SIDE, CROP_SIDE)))


def _resized(image: Image.Image, view: View, size: tuple[float, float]) -> Image.Image:
    x1, y1, x2, y2 = (np.clip(view, 0, 1) * (image.size * 2)).tolist()
    return image.resize(
        (int(size[0]), int(size[1])), Image.Resampling.BILINEAR, (x1, y1, x2, y2), reducing_gap=2
    )
