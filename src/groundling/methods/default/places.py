"""Position words: how well each box fits "on the left", "second from the top" or "closest"."""

from collections.abc import Sequence

import numpy as np

from groundling.boxes import area, iou
from groundling.language import Place
from groundling.methods.default.settings import Settings
from groundling.methods.ranking import sigmoid

TIE = 0.02  # boxes nearer than this on an axis are about level
TYPICAL_SPREAD = 0.2


def place_cue(
    places: Sequence[Place], boxes: np.ndarray, peers: np.ndarray, settings: Settings
) -> np.ndarray:
    """(K,) logits for boxes (K, 4). `peers` (K,) is each one's chance of being the right kind."""
    x, y = (boxes[:, :2] + boxes[:, 2:]).T / 2
    size = np.sqrt(area(boxes))
    nearness = (boxes[:, 3] + size) / 2  # near things stand low in the photo, and look large
    axes = {  # where each box lies in a direction, and what the whole way is worth
        "left": (-x, settings.across),
        "right": (x, settings.across),
        "top": (-y, settings.down),
        "bottom": (y, settings.down),
        "front": (nearness, settings.depth),
        "back": (-nearness, settings.depth),
        "large": (size, settings.scale),
        "small": (-size, settings.scale),
        "edge": (np.abs(x - 0.5), settings.across),
    }
    others = peers * (iou(boxes, boxes) < 0.6)  # (K, K): a second box on a thing is not a peer

    def peers_ahead(along: np.ndarray) -> np.ndarray:
        return (others * sigmoid((along - along[:, None]) / TIE)).sum(axis=1)

    cue = np.zeros(len(boxes))
    directions = {place.direction for place in places}
    for place in places:
        if place.direction == "middle":
            # In "middle left" the middle is of the height, and in "top middle" of the width.
            for along, named in (x, {"left", "right"}), (y, {"top", "bottom", "front", "back"}):
                if not directions & named:
                    flanked = np.minimum(peers_ahead(along), peers_ahead(-along)).clip(max=1)
                    cue += settings.flanked * flanked - settings.middle * np.abs(along - 0.5)
            continue
        along, weight = axes[place.direction]
        if place.rank > 1:
            cue -= settings.ordinal * np.abs(peers_ahead(along) - (place.rank - 1)).clip(max=1.5)
        else:
            # Peers that stand close together differ little, so that little counts for more.
            spread = float(np.cov(along, aweights=peers + 1e-6, ddof=0)) ** 0.5
            lead = along - np.average(along, weights=peers + 1e-6)
            # However far out it lies, a box that is hardly a peer gains little by it.
            lead = np.minimum(lead, lead * peers**settings.doubt)
            cue += weight * lead * (TYPICAL_SPREAD / max(spread, 0.05)) ** settings.relative
    return cue
