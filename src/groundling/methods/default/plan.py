"""Which views of a photo a request needs. It never depends on what happens to be cached."""

from collections.abc import Callable

from groundling.backbones.tiles import tile_views, view_around, worth_tiling
from groundling.backbones.views import View
from groundling.boxes import area
from groundling.language import Request
from groundling.media.photos import Photo
from groundling.methods.ranking import Ranking

SMALL_AREA = 0.002  # about one of the detector's patches, as a share of the photo
HINT = 0.02  # the least chance of being the right kind that earns a close-up


def look_closer(
    photo: Photo, request: Request, threshold: float, rank: Callable[..., Ranking]
) -> Ranking:
    """The whole photo, then its tiles, then one close-up, until the answer is plain.

    `rank(*views)` answers from the whole photo together with those views.
    """
    ranking = rank()
    if not worth_tiling(photo) or _is_plain(ranking, request, threshold):
        return ranking
    tiles: list[View] = tile_views(photo.size)
    ranking = rank(*tiles)
    chances = ranking.conditions[0][1]
    hints = chances * (area(ranking.boxes) < 4 * SMALL_AREA)
    if chances.max() < threshold and hints.max() > HINT:
        ranking = rank(*tiles, view_around(ranking.boxes[hints.argmax()], photo.size))
    return ranking


def _is_plain(ranking: Ranking, request: Request, threshold: float) -> bool:
    """Whether the whole photo showed enough. Beside a smallish instance may be smaller ones."""
    found = ranking.boxes[ranking.scores >= threshold]
    if not request.every:
        found = found[:1]
    least = 5 * SMALL_AREA if request.every or request.places else SMALL_AREA
    return len(found) > 0 and area(found).min() > least
