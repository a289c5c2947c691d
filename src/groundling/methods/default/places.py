"""Position words: "on the left", "second from the top", "closest"."""

from collections.abc import Sequence

import numpy as np

from groundling.boxes import area, centres, iou
from groundling.language import Direction, Place, Request
from groundling.methods.default.instances import SAME_THING_IOU
from groundling.methods.default.verdicts import Verdict, sharpened
from groundling.methods.default.weights import Cues
from groundling.methods.ranking import sigmoid

TIE = 0.01  # boxes nearer than this on an axis are about level
MIN_SPREAD = 0.05
PEER_POWER = 0.2  # low, so that only a box that is hardly a peer loses its lead
MIN_PEER_AREA = 1 / 8  # of the largest peer's. Nobody counts specks in the background.
_SIDES = ("left", "right", "top", "bottom")
# The weight that serves each direction, and how much it counts. Photos are wider than they are
# high, and size words are weak: "the little girl" need not be the smallest.
_AXES = {
    "left": ("position", 1.0), "right": ("position", 1.0), "edge": ("position", 1.0),
    "top": ("position", 1.5), "bottom": ("position", 1.5),
    "front": ("depth", 1.0), "back": ("depth", 1.0),
    "large": ("depth", 0.3), "small": ("depth", 0.3),
}  # fmt: skip


def along(direction: Direction, boxes: np.ndarray) -> np.ndarray:
    """(K, 4) -> (K,) how far each box lies in a direction."""
    x, y = centres(boxes).T - 0.5
    size = np.sqrt(area(boxes))
    # Near things stand low in the photo, and look large.
    nearness = (boxes[:, 3] + size + y / 2) / 2
    return {
        "left": -x, "right": x, "top": -y, "bottom": y, "front": nearness, "back": -nearness,
        "large": size, "small": -size, "edge": np.abs(x), "middle": -np.abs(x),
    }[direction]  # fmt: skip


def place_verdicts(request: Request, boxes: np.ndarray, peers: np.ndarray) -> list[Verdict]:
    """The places that are conditions: an ordinal, and which of several things a plural takes in.

    `peers` (K,) is how far each of the boxes (K, 4) counts.
    """
    verdicts, count = [], request.count or 1
    for direction, rank in request.places:
        # "The two men on the left" are the first two, but "two small dogs" may be any that are.
        is_first_few = count > 1 and len(request.places) == 1 and direction in _SIDES
        if rank > 1 or is_first_few or (request.is_extreme and (count > 1 or not request.plural)):
            counted = peers
            if direction not in ("large", "small", "back"):
                least = MIN_PEER_AREA * (area(boxes) * peers).max()
                counted = peers * sharpened(area(boxes), max(least, 1e-9))
            chances = chance_of_rank(rank, count, along(direction, boxes), boxes, counted)
            words = direction if rank == 1 else f"number {rank}, {direction} first"
            verdicts.append(Verdict(words, chances))
        elif request.plural and request.is_request and not request.count:
            verdicts.append(Verdict(direction, lies_towards(direction, boxes, peers)))
    return verdicts


def chance_of_rank(
    rank: int, count: int, positions: np.ndarray, boxes: np.ndarray, peers: np.ndarray
) -> np.ndarray:
    """(K,) the chance that each box is one of the `count` that come from `rank` on, by position."""
    # Column i holds the chance that exactly i of the peers so far are ahead of the box.
    chances = np.zeros((len(boxes), min(rank + count - 1, len(boxes))))
    chances[:, 0] = 1
    for ahead in _ahead(positions, boxes, peers).T[peers > 1e-3, :, None]:
        chances = chances * (1 - ahead) + np.pad(chances[:, :-1], [(0, 0), (1, 0)]) * ahead
    return chances[:, rank - 1 :].sum(axis=1)


def lies_towards(direction: Direction, boxes: np.ndarray, peers: np.ndarray) -> np.ndarray:
    """(K,) the chance that each box is among "those on the left", or "the small ones"."""
    positions = along(direction, boxes)
    if direction in _SIDES:
        middle = 0.0  # of the photo
        spread = positions[peers > 0.5]
        if len(spread) > 1 and spread.max() < 0:  # all are on the other side, so compare them
            middle = (spread.min() + spread.max()) / 2
        return sigmoid((positions - middle) / TIE)
    spread = positions[peers >= min(0.5, peers.max())]
    # Things that differ little are all "small", or all "in front".
    middle = min((spread.min() + spread.max()) / 2, spread.max() - MIN_SPREAD)
    return sigmoid((positions - middle) / TIE)


def place_cues(places: Sequence[Place], boxes: np.ndarray, peers: np.ndarray) -> Cues:
    """Cues (K,) for choosing among boxes (K, 4). Ordinals are conditions, and give none."""
    cues: Cues = {}

    def add(name: str, cue: np.ndarray) -> None:
        cues[f"choice.{name}"] = cues.get(f"choice.{name}", 0) + cue

    named = {place.direction for place in places}
    for direction in (place.direction for place in places if place.rank == 1):
        if direction != "middle":
            positions = along(direction, boxes)
            axis, scale = _AXES[direction]
            add(axis, scale * _lead(positions, peers))
            add("order", -_ahead(positions, boxes, peers).sum(axis=1).clip(max=1))
            continue
        # In "middle left" the middle is of the height, and in "top middle" of the width.
        across = [] if named & {"left", "right"} else [along("right", boxes)]
        down = [] if named & {"top", "bottom", "front", "back"} else [along("top", boxes)]
        for positions in across + down:
            add("middle", -np.abs(positions))
            sides = [_ahead(way * positions, boxes, peers).sum(axis=1) for way in (1, -1)]
            add("order", np.minimum(*sides).clip(max=1) - 1)
    return cues


def _ahead(positions: np.ndarray, boxes: np.ndarray, peers: np.ndarray) -> np.ndarray:
    """(K, K) the chance that the column is a peer of the row, and lies further along."""
    is_another = iou(boxes, boxes) < SAME_THING_IOU
    np.fill_diagonal(is_another, False)
    return peers * is_another * sigmoid((positions - positions[:, None]) / TIE)


def _lead(positions: np.ndarray, peers: np.ndarray) -> np.ndarray:
    """(K,) how far each box lies beyond its peers' mean."""
    weights = peers + 1e-6
    lead = positions - np.average(positions, weights=weights)
    # Peers that stand close together differ little, so that little counts for more.
    spread = np.average(lead**2, weights=weights) ** 0.5
    # However far out it lies, a box that is hardly a peer gains little by it.
    return np.minimum(lead, lead * peers**PEER_POWER) / max(spread, MIN_SPREAD) ** 0.5
