"""Which looks at a photo a request needs. It never depends on what happens to be cached."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from groundling.backbones.tiles import TILE_SIDE, tile_views, view_around, worth_tiling
from groundling.backbones.views import FULL, Detail, View
from groundling.boxes import area
from groundling.language import Request
from groundling.media.photos import Photo
from groundling.methods.ranking import Ranking

SMALL_AREA = 0.002  # about one of the detector's patches, as a share of the photo
HINT = 0.02  # the least chance of being the right kind that earns a close-up


@dataclass(frozen=True)
class Effort:
    """How much work an answer may take."""

    glance: Detail | None  # tried first for a request that means one thing
    detail: Detail
    tile_side: int  # in the photo's pixels


EFFORTS = {
    "normal": Effort(None, FULL, TILE_SIDE),
    "best": Effort(None, FULL, TILE_SIDE),
}


class Look(NamedTuple):
    """The whole photo, together with any closer views of it."""

    detail: Detail = FULL
    views: tuple[View, ...] = ()


WHOLE_PHOTO = Look()


def details_for(request: Request, effort: Effort, is_class: bool, is_taught: bool) -> list[Detail]:
    """The cheapest first. `is_class` says that the detector of fixed classes knows the kind."""
    if is_taught or request.is_label:  # these share their features with training
        return [FULL]
    if request.every and not (is_class or request.relations or request.exclusions):
        return [effort.detail._replace(detector=0)]
    is_one = request.is_request and not request.every
    return [effort.glance, effort.detail] if effort.glance and is_one else [effort.detail]


def look_closer(
    photo: Photo,
    request: Request,
    threshold: float,
    effort: Effort,
    details: Sequence[Detail],
    rank: Callable[[Look], Ranking],
) -> Ranking:
    """The whole photo at each detail, then tiles, then a close-up, until the answer is plain."""
    for detail in details:
        ranking = rank(Look(detail))
        if _is_plain(ranking, request, threshold, SMALL_AREA / detail.semantic**2):
            return ranking
    if not worth_tiling(photo):
        return ranking
    tiles = tuple(tile_views(photo.size, effort.tile_side))
    ranking = rank(Look(detail, tiles))
    chances = ranking.conditions[0][1]
    hints = chances * (area(ranking.boxes) < 4 * SMALL_AREA)
    if chances.max() < threshold and hints.max() > HINT:
        close_up = view_around(ranking.boxes[hints.argmax()], photo.size)
        ranking = rank(Look(detail, (*tiles, close_up)))
    return ranking


def _is_plain(ranking: Ranking, request: Request, threshold: float, patch_area: float) -> bool:
    """Whether a look showed enough. Beside a smallish instance may be smaller ones."""
    found = ranking.boxes[ranking.scores >= threshold]
    if not request.every:
        found = found[:1]
    least = 5 * patch_area if request.every or request.places else patch_area
    return len(found) > 0 and area(found).min() > least
