"""Which looks at a photo a request needs. It never depends on what happens to be cached."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from groundling.backbones.tiles import tile_views, view_around, worth_tiling
from groundling.backbones.views import FULL, Detail, View
from groundling.boxes import area
from groundling.language import ANYTHING, Request
from groundling.media.photos import Photo
from groundling.methods.default.efforts import Effort
from groundling.methods.default.learned import Learned
from groundling.methods.default.query import QueryReader
from groundling.methods.ranking import Ranking

SMALL_AREA = 0.002  # about one of the detector's patches, as a share of the photo
SURE = 0.8  # the chance from which no closer look is needed
CLEAR_LEAD = 1.0  # logits of the choice
FAINT_AREA = 0.03  # above this share of the photo, a closer look shows nothing more
HINT = 0.02  # the least chance of being the right kind that earns a close-up


class Look(NamedTuple):
    """The whole photo, together with any closer views of it."""

    detail: Detail = FULL
    views: tuple[View, ...] = ()


WHOLE_PHOTO = Look()


def details_for(
    request: Request, read: QueryReader, learned: Learned, effort: Effort
) -> list[Detail]:
    """The looks at the whole photo that are worth trying, the cheapest first."""
    things = list(request.things())
    if request.is_label or any(map(learned.name_in, things)):  # these share training's features
        return [FULL]
    needs_labels = any(read(each).needs_labels for each in things)
    if request.every:
        return [effort.detail if needs_labels else effort.detail._replace(detector=0)]
    # To rank things, every one must be found and have a true extent.
    if effort.glances and request.is_request and not request.is_ranked:
        if not needs_labels:
            return [effort.detail._replace(detector=0), effort.detail]
        if all(_is_whole_class(each, read) for each in things):
            return [effort.detail._replace(semantic=0), effort.detail]
    return [effort.detail]


def _is_whole_class(thing: Request, read: QueryReader) -> bool:
    """Whether the detector of fixed classes is enough. It sees no parts, and few worn things."""
    query = read(thing)
    is_known = query.is_class and (
        thing.is_person or query.name in (*read.encoder.labels, ANYTHING)
    )
    return is_known and all(each.kind not in ("has", "part") for each in thing.relations)


def look_closer(
    photo: Photo,
    request: Request,
    threshold: float,
    details: Sequence[Detail],
    rank: Callable[[Look], Ranking],
) -> Ranking:
    """The whole photo at each detail, then tiles, then a close-up, until the answer is plain."""
    for detail in details:
        ranking = rank(Look(detail))
        is_trusted = detail == details[-1] or _is_sure(ranking)
        is_faint = is_trusted and _is_faint(photo, ranking, request, threshold)
        if is_trusted and not is_faint and _is_plain(ranking, request, threshold):
            return ranking
    if not (is_faint or worth_tiling(photo)):
        return ranking
    tiles = tuple(tile_views(photo.size, detail))
    ranking = rank(Look(detail, tiles))
    chances = ranking.conditions[0][1]
    hints = chances * (area(ranking.boxes) < 4 * SMALL_AREA)
    if chances.max() < threshold and hints.max() > HINT:
        close_up = view_around(ranking.boxes[hints.argmax()], photo.size)
        ranking = rank(Look(detail, (*tiles, close_up)))
    return ranking


def _is_sure(ranking: Ranking) -> bool:
    """Whether the first box fits well, and clearly leads the others."""
    if not len(ranking.scores):
        return False
    first, *others = ranking.logits
    return ranking.scores[0] >= SURE and all(first - each >= CLEAR_LEAD for each in others)


def _is_faint(photo: Photo, ranking: Ranking, request: Request, threshold: float) -> bool:
    """Whether even the clearest thing is small and doubtful, where a closer look is worth it.

    It is in a large photo, and in any photo if things are to be counted or ranked.
    """
    is_counted = request.is_request and (request.plural or request.is_extreme)
    if request.is_label or not (is_counted or worth_tiling(photo)):
        return False
    chances = ranking.conditions[0][1]
    is_small = area(ranking.boxes)[chances.argmax()] < FAINT_AREA
    return is_small and threshold <= chances.max() < SURE


def _is_plain(ranking: Ranking, request: Request, threshold: float) -> bool:
    """Whether a look showed enough. Beside a smallish instance may be smaller ones."""
    found = ranking.boxes[ranking.scores >= threshold]
    if not request.every:
        found = found[:1]
    least = 5 * SMALL_AREA if request.every or request.places else SMALL_AREA
    return len(found) > 0 and area(found).min() > least
