"""A closer look at a large photo, for things too small to see in the whole."""

import math
from dataclasses import replace

import numpy as np

from groundling.backbones.encoder import Encoder
from groundling.backbones.regions import Regions, join
from groundling.backbones.views import View
from groundling.media.photos import Photo

MIN_TILED_SIDE = 1_400  # below this, the whole view already shows most of the pixels
TILE_SIDE = 1_100
MAX_TILES_A_SIDE = 4
OVERLAP = 0.15
KEPT_A_TILE = 150


def worth_tiling(photo: Photo) -> bool:
    return max(photo.size) >= MIN_TILED_SIDE


def tile_views(size: tuple[int, int]) -> list[View]:
    """Overlapping views that cover a photo of this width and height."""
    side = max(TILE_SIDE, max(size) / MAX_TILES_A_SIDE)

    def spans(length: int) -> list[tuple[float, float]]:
        count = math.ceil(length / side)
        extent = 1 / (count - (count - 1) * OVERLAP)
        return [(start, start + extent) for start in np.linspace(0, 1 - extent, count).tolist()]

    return [(x1, y1, x2, y2) for y1, y2 in spans(size[1]) for x1, x2 in spans(size[0])]


def tiled_regions(encoder: Encoder, photo: Photo) -> Regions:
    """The whole photo's regions, then the most object-like of each tile's."""
    parts = [encoder.regions(photo)]
    for view in tile_views(photo.size):
        tile, corners = encoder.regions(photo, view), np.array(view)
        # A box that reaches a cut holds part of something, which another view has whole.
        is_cut = (corners > 1e-6) & (corners < 1 - 1e-6)
        tile = tile[~((np.abs(tile.boxes - [0, 0, 1, 1]) < 0.01) & is_cut).any(axis=1)]
        tile = tile[np.argsort(-tile.objectness, kind="stable")[:KEPT_A_TILE]]
        boxes = np.tile(corners[:2], 2) + tile.boxes * np.tile(corners[2:] - corners[:2], 2)
        parts.append(replace(tile, boxes=boxes.clip(0, 1).astype(np.float32)))
    return join(parts)
