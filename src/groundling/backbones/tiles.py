"""A closer look at a large photo, for things too small to see in the whole."""

import math
from dataclasses import replace

import numpy as np

from groundling.backbones.regions import Regions
from groundling.backbones.views import FULL, Detail, View, square_view
from groundling.boxes import centres
from groundling.media.photos import Photo

MIN_TILED_SIDE = 1_400  # below this, the whole view already shows most of the pixels
MIN_TILED_ASPECT = 2.5  # from this, the whole view is squeezed out of shape
TILE_SIDE, COARSE_TILE_SIDE = 1_100, 1_500  # at full detail, and at less
MAX_TILES_A_SIDE = 4
OVERLAP = 0.15
KEPT_A_TILE = 150
SURROUNDINGS = 3.5  # a close-up's side, in sides of its box
MIN_CLOSE_UP_SIDE = 200


def worth_tiling(photo: Photo) -> bool:
    shorter, longer = sorted(photo.size)
    return longer >= MIN_TILED_SIDE or longer >= max(MIN_TILED_ASPECT * shorter, TILE_SIDE)


def tile_views(size: tuple[int, int], detail: Detail = FULL) -> list[View]:
    """Overlapping views that cover a photo of this width and height."""
    side = min(TILE_SIDE if detail == FULL else COARSE_TILE_SIDE, max(size) / 2, 1.5 * min(size))
    side = max(side, max(size) / MAX_TILES_A_SIDE)

    def spans(length: int) -> list[tuple[float, float]]:
        count = math.ceil(length / side)
        extent = 1 / (count - (count - 1) * OVERLAP)
        return [(start, start + extent) for start in np.linspace(0, 1 - extent, count).tolist()]

    return [(x1, y1, x2, y2) for y1, y2 in spans(size[1]) for x1, x2 in spans(size[0])]


def view_around(box: np.ndarray, size: tuple[int, int]) -> View:
    """A square view that shows a small box (4,) at a comfortable size."""
    side = max(SURROUNDINGS * ((box[2:] - box[:2]) * size).max(), MIN_CLOSE_UP_SIDE)
    return square_view(centres(box), side, size)


def placed_in_photo(tile: Regions, view: View) -> Regions:
    """The most object-like of a view's regions, as shares of the whole photo."""
    corners = np.array(view)
    # A box that reaches a cut holds part of something, which another view has whole.
    is_cut = (corners > 1e-6) & (corners < 1 - 1e-6)
    tile = tile[~((np.abs(tile.boxes - [0, 0, 1, 1]) < 0.01) & is_cut).any(axis=1)]
    tile = tile[np.lexsort([-tile.objectness, -tile.confidence])[:KEPT_A_TILE]]
    boxes = np.tile(corners[:2], 2) + tile.boxes * np.tile(corners[2:] - corners[:2], 2)
    return replace(tile, boxes=boxes.clip(0, 1).astype(np.float32))
