"""Cues for what a request asks of a box beside its kind: attributes, and ties to landmarks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from groundling.boxes import iou
from groundling.language import Attribute, Relation, Request
from groundling.language.common import SWATCHES
from groundling.methods.default import kinds
from groundling.methods.default.candidates import Candidates
from groundling.methods.default.colours import colour_share
from groundling.methods.default.instances import SAME_BOX_IOU
from groundling.methods.default.places import lies_towards
from groundling.methods.default.query import Embeddings
from groundling.methods.default.relations import between_fit, pair_fit, sole_owner
from groundling.methods.default.verdicts import Shortlist, sharpened
from groundling.methods.default.weights import Cues, Weights, logits

COLOUR_BIAS = 0.6  # of the others', since a colour is one of eleven and not one of two or three
USUAL_COLOUR_SHARE = 0.15  # of a box, at which its pixels say nothing either way
FLOOR = 0.01  # added to a chance before its log, so that no one cue can veto a box
LOOSE_RELATIONS = ("on", "inside", "other")  # often to a setting, which no box shows well
LOOSENESS = 1 / 3  # how much their geometry counts
MAX_LANDMARKS = 40
UNCLEAR = (0.8, 2.0)  # logits behind the clearest owner, from clear to hidden
MISPLACED = 3.0  # logits against a thing, for each factor of e by which it lies wrongly
MAX_OWNER_CROPS = 8
WORN_CROP_LOSS = 2.0  # by which a crop of something worn or held falls short of a free thing's
USUAL_LOOK = 10.0  # the likeness at which a landmark's best box says nothing either way

# A caption tells what is there, and whoever asks for "the red cup" has mostly seen one. "Red cups"
# only sorts the cups, most of which are not red.
PRIORS = {"caption": 3.5, "one": 1.0, "class": 0.0, "landmark": 1.5, "plural": -1.0}


class RelationCues(NamedTuple):
    """How K boxes stand to a relation's landmarks."""

    cues: Cues  # (K,) each
    limit: np.ndarray  # (K,) as `judge` takes it
    best: list[np.ndarray]  # for each landmark, the index (K,) of its box that serves best


def attribute_cues(
    candidates: Candidates,
    ids: np.ndarray,
    attribute: Attribute,
    claimed: Embeddings,
    opposed: Embeddings,
) -> Cues:
    """Cues (K,). A score for "red cup" says little, and its lead over "black cup" says much."""

    def lead(measure: Callable[[np.ndarray], np.ndarray], space: str) -> np.ndarray:
        ours, theirs = (measure(getattr(each, space))[ids] for each in (claimed, opposed))
        return ours.max(axis=1) - theirs.max(axis=1)

    name, ones = lead(candidates.logits, "semantic"), np.ones(len(ids))
    if attribute.family == "colour":
        cues = {
            "attribute.bias": COLOUR_BIAS * ones,
            "attribute.name": name,
            "attribute.colour": lead(candidates.similarities, "appearance"),
        }
        if SWATCHES.keys() & attribute.values:
            share = colour_share(candidates.pixels, candidates.boxes[ids], attribute.values)
            cues["attribute.pixels"] = np.log((share + 3 * FLOOR) / USUAL_COLOUR_SHARE)
        return cues
    look = lead(candidates.peak_similarities, "appearance")
    if attribute.alternatives:
        return {"attribute.bias": ones, "attribute.name": name, "attribute.look": look}
    # The rival is the bare name, and the detector favours a shorter text whatever it sees.
    # With so little to go on, the request has the benefit of the doubt either way.
    return {"attribute.bias": -ones if attribute.negated else ones, "attribute.look": look}


def has_cues(
    candidates: Candidates,
    owners: Shortlist,
    relation: Relation,
    things: Shortlist,
    wordings: np.ndarray,
    weights: Weights,
    with_crops: bool,
) -> RelationCues:
    """Whether each owner holds one of the things, and looks like an owner of one.

    `wordings` (2, D) name an owner that has the thing, and any owner. `with_crops` takes a closer
    look at what each owner seems to have, where that is in doubt.
    """
    holds = pair_fit("has", owners.boxes, things.boxes)  # (K, L)
    holds *= sole_owner(holds, owners.boxes, owners.verdicts[0].chances * owners.instances.is_best)
    misplaced = MISPLACED * np.log(holds + FLOOR)
    evidence = logits(things.verdicts[0].cues, weights) + misplaced  # (K, L)
    best, thing = evidence.argmax(axis=1), things.verdicts[0].cues
    rows = np.arange(len(best))
    held = holds[rows, best]
    # A longer text scores otherwise on every box, so each is set against its own median.
    with_it, without_it = (candidates.logits(wordings) - candidates.median_logit(wordings)).T
    cues = {
        "has.bias": np.ones(len(best)),
        "has.owner": (with_it - without_it)[owners.ids],
        "has.look": held * thing["kind.look"][best],
    }
    if with_crops:
        order = np.argsort(-owners.fit, kind="stable")
        in_doubt = (owners.peers > 0.1) & (evidence[rows, best] < kinds.CLEAR) & (held > 0.2)
        doubtful = np.unique(best[order[in_doubt[order]][:MAX_OWNER_CROPS]])
        crop = kinds.crop_cue(candidates, things.ids, doubtful, things.query.words)[best]
        is_cropped = np.isin(best, doubtful)
        cues["has.crop"] = is_cropped * (np.minimum(crop, held * crop) + WORN_CROP_LOSS)
        cues["has.look"] *= ~is_cropped  # a crop speaks in its place
    if relation.negated:  # what an owner lacks can be told only if the owner shows well
        seen = owners.verdicts[0].cues["kind.name"]
        cues["has.unclear"] = (seen[owners.fit.argmax()] - seen).clip(*UNCLEAR) - UNCLEAR[0]

    # Is that shirt red? The thing's own conditions are averaged over where it may be. Its place
    # is a guess, so a square root softens the result.
    shares = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    described = np.prod([np.ones(len(things.ids)), *(v.chances for v in things.verdicts[1:])], 0)
    return RelationCues(cues, np.sqrt(shares @ described / shares.sum(axis=1)), [best])


def relation_cues(
    targets: Shortlist, relation: Relation, landmarks: list[Shortlist], weights: Weights
) -> RelationCues:
    """Whether the landmark is there, and each target lies rightly to it."""
    is_one = relation.kind in ("closest", "farthest")
    likeliest, boxes, chances = [], [], []
    for said, found in zip(relation.landmarks, landmarks, strict=True):
        # Any car will do for "next to the car", but not for "next to the left car".
        is_chosen = (is_one or said.places) and not said.every
        fit = found.meant(weights) if is_chosen else found.fit
        if not is_chosen and relation.kind not in LOOSE_RELATIONS:  # any patch of grass is grass
            fit = fit * found.instances.is_best
        likeliest.append(np.argsort(-fit, kind="stable")[:MAX_LANDMARKS])
        boxes.append(found.boxes[likeliest[-1]])
        chances.append(fit[likeliest[-1]])

    if relation.kind == "between":  # "between the cups" has both ends in one landmark
        lies = between_fit(targets.boxes, boxes[0], boxes[-1]).reshape(len(targets.ids), -1)
        present = np.minimum(chances[0][:, None], chances[-1]).ravel()  # (L * M,)
    else:
        lies, present = pair_fit(relation.kind, targets.boxes, boxes[0]), chances[0]
    best = (lies * present).argmax(axis=1)
    lie, ones = lies[np.arange(len(best)), best], np.ones(len(best))
    # That a landmark is missing says twice as much if the detector of fixed classes knows it.
    cues = {"relation.landmark": np.log(present[best] + FLOOR) * (1 + landmarks[0].query.is_class)}
    # Grass, snow and sunlight have no outline for a detector, but some box looks like them.
    cues["relation.look"] = ones * (landmarks[0].verdicts[0].cues["kind.look"].max() - USUAL_LOOK)
    strictness = LOOSENESS if relation.kind in LOOSE_RELATIONS else 1
    cues |= {"relation.bias": ones, "relation.geometry": strictness * np.log(lie + FLOOR)}
    # A part of something else is no part of this, however clearly it shows.
    limit = sharpened(lie, 0.4) if relation.kind == "part" else ones
    ends = np.divmod(best, len(boxes[-1])) if relation.kind == "between" else [best]
    return RelationCues(cues, limit, [ids[end] for ids, end in zip(likeliest, ends, strict=False)])


def prior_cue(request: Request, condition: Attribute | Relation, is_target: bool) -> float:
    """How far the wording itself vouches for one of a request's conditions."""
    if not is_target:
        prior = PRIORS["landmark"]
    elif not request.is_request:
        prior = PRIORS["caption"]
    elif request.every and not request.count:
        prior = PRIORS["plural" if request.plural else "class"]
    else:
        prior = PRIORS["one"]
    # "Women" and "people on the beach" say who is meant, and do not ask for a sorting.
    if isinstance(condition, Attribute):
        names_them = condition.family in ("gender", "age")
    else:
        names_them = condition.kind in LOOSE_RELATIONS
    prior = max(prior, PRIORS["one"]) if names_them else prior
    return -prior if condition.negated else prior


def not_among(
    targets: Shortlist, exclusion: Request, excluded: Shortlist, weights: Weights
) -> np.ndarray:
    """(K,) the chance that each target is not something that the exclusion means."""
    if exclusion.every:
        chances = excluded.peers
    else:  # whoever says "except the one in blue" has seen one
        meant = excluded.meant(weights)
        chances = sharpened(meant, max(meant.max() / 2, 0.1))
    # A lone cat is "the left one", but may not be on the left.
    if (targets.peers > 0.5).sum() < 2 or (exclusion.every and not exclusion.count):
        for place in exclusion.places:
            chances = chances * lies_towards(place.direction, excluded.boxes, excluded.peers)
    is_same = iou(targets.boxes, excluded.boxes) > SAME_BOX_IOU
    return 1 - (is_same * chances).max(axis=1)
