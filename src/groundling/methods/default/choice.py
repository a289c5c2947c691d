"""Which of the boxes that fit is meant: by the whole wording, and by what stands out."""

from collections.abc import Sequence

import numpy as np

from groundling.backbones.views import CROP_SIDE
from groundling.boxes import area, centres
from groundling.language import ANYTHING, Request
from groundling.methods.default.candidates import Candidates
from groundling.methods.default.conditions import FLOOR
from groundling.methods.default.efforts import Effort
from groundling.methods.default.learned import Learned
from groundling.methods.default.query import QueryReader
from groundling.methods.default.verdicts import Shortlist, Verdict, sharpened
from groundling.methods.default.weights import Cues, Weights, logits
from groundling.methods.ranking import sigmoid

SMALL_AREA, SMALL_SHARE = 0.04, 0.6  # of the photo, and of the largest thing of the kind
SPECK = 0.05  # how often even a speck is meant
UNLABELLED, CLARITY_POWER = 0.7, 8  # only a thing that is all but certain counts as detected
OUTSHONE = 0.35  # a lead in the chance of being of the kind
MAX_CLOSE_CALLS = 3
RIVAL_MARGIN = 2.5  # logits behind the best box within which another counts for a position


def wording(request: Request) -> str:
    """All that is said of how the target looks.

    "Under the clock" says nothing of how the book looks, and would draw attention to the clock.
    """
    first = request.relations[0].kind if request.relations else "has"
    is_placed = first not in ("has", "on", "near", "other")
    if request.subject and (is_placed or not request.is_request):
        return request.subject
    return request.description or ANYTHING


def prominence_cues(candidates: Candidates, request: Request, chances: np.ndarray) -> Cues:
    """Cues (N,). People point at large, whole things, and captions speak of central ones.

    `chances` (N,) are that each box is of the right kind.
    """
    cues = {"choice.detected": candidates.detected}
    if not request.is_part and all(each.direction != "small" for each in request.places):
        size = size_cue(area(candidates.boxes), chances)
        cues["choice.size" if request.is_request else "choice.caption_size"] = size
    if not (request.is_request or request.places):
        cues["choice.caption_centre"] = -np.abs(centres(candidates.boxes)[:, 0] - 0.5)
    return cues


def size_cue(areas: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """(N,) about 0, but negative for a box that is small while another of its kind is larger."""
    largest = (areas * chances).max() / (chances.max() + 1e-30)
    small = min(SMALL_AREA, SMALL_SHARE * largest) + 1e-9
    return np.log(sharpened(areas, small, power=3) + SPECK)


def wording_cues(
    candidates: Candidates,
    request: Request,
    read: QueryReader,
    learned: Learned,
    taught: np.ndarray,
) -> Cues:
    """Cues (N,) from the words together. `taught` (N,) is what was learned of the name."""
    said = [wording(request)]
    look = read.encoder.appearance_text(said)
    cues = {"choice.look": candidates.peak_similarities(look)[:, 0]}
    if request.is_request:
        return cues | {"choice.adapter": learned.of_expression(candidates.regions, look)}
    named = candidates.logits(read.encoder.semantic_text(said))[:, 0]
    return cues | {"choice.caption_name": named + taught}


def detected_cue(answer: Shortlist) -> np.ndarray:
    """(K,) "choice.detected", now that each box has its chance of being of the kind.

    A clear thing is a whole one, though no label is on it. And a label on the player is no reason
    to take his box for "the jersey", when the jersey's own is far clearer.
    """
    best, chances = answer.instances.best, answer.verdicts[0].chances
    detected, on_thing = answer.cues["choice.detected"], np.zeros(len(best))
    np.maximum.at(on_thing, best, detected)
    unlabelled = answer.instances.is_best * (1 - on_thing[best]) * chances**CLARITY_POWER
    areas = area(answer.boxes)
    is_outshone = (chances[best] - chances > OUTSHONE) & (areas[best] < areas)
    return detected * ~is_outshone + UNLABELLED * unlabelled


def fit_cue(verdicts: Sequence[Verdict]) -> np.ndarray:
    """(K,) the log of the fit, but with a floor, so that one wrong verdict can be outweighed."""
    return np.log([each.chances + FLOOR for each in verdicts]).sum(axis=0)


def margin_cue(answer: Shortlist, weights: Weights) -> np.ndarray:
    """(K,) how clearly the conditions hold. Two shirts may both pass as red, and one be redder."""
    margin = np.zeros(len(answer.ids))
    for verdict in answer.verdicts[1:]:
        margin += logits(verdict.cues, weights) * (-1 if verdict.negated else 1)
    return margin


def rivals(so_far: np.ndarray, is_instance: np.ndarray) -> np.ndarray:
    """(K,) how far each box counts when "the left one" is chosen."""
    return sigmoid(2 * (so_far - so_far.max() + RIVAL_MARGIN)) * np.where(is_instance, 1, 0.3)


def points_at_some(request: Request) -> bool:
    """Whether there is anything to choose. "Dogs" and "dog" ask for the whole class."""
    is_class = request.plural or (request.bare and request.name == request.kind)
    return bool(request.count) or not (request.is_request and is_class)


def is_worth_crops(request: Request) -> bool:
    return request.is_request and not request.plural and points_at_some(request)


def crop_cue(
    candidates: Candidates,
    ids: np.ndarray,
    so_far: np.ndarray,
    said: np.ndarray,
    effort: Effort,
) -> np.ndarray:
    """(K,) a second look at the leading boxes, cut out; zero when the leader is clear."""
    cue = np.zeros(len(ids))
    leaders = np.argsort(-so_far, kind="stable")[:MAX_CLOSE_CALLS]
    close = leaders[so_far[leaders] > so_far.max() - effort.close_call]
    if len(close) > 1:
        similarities = candidates.crop_similarities(ids[close], said, effort.crop_side)
        # A box that was not looked at gains nothing on the worst that was.
        cue[close] = similarities - similarities.min()
    return cue * (effort.crop_side / CROP_SIDE) ** 2  # a crop counts by its pixels


def order(request: Request, answer: Shortlist, weights: Weights) -> np.ndarray:
    """The indices of the boxes to offer, the likeliest to be meant first.

    Every instance comes once, by its fit. Where the words may yet point at one thing or a few, as
    "brown dog" and "two dogs" do, those lead.
    """
    chosen = np.argsort(-logits(answer.cues, weights), kind="stable")
    if not request.every:
        return chosen
    leaders = chosen[answer.instances.is_best[chosen]][: request.count or 0]
    if points_at_some(request) and not request.count:
        # The leader has the box that suits the words best, unless that goes round several.
        has_members = (answer.peers > 0.5).sum() > 1
        is_several = answer.instances.is_group & request.plural & has_members
        leaders = chosen[~is_several[chosen]][:1]
    others = np.setdiff1d(answer.instances.best, answer.instances.best[leaders])
    return np.concatenate([leaders, others[np.argsort(-answer.fit[others], kind="stable")]])
