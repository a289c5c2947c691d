"""Cues for whether a box holds a thing of the kind that is asked for."""

from collections.abc import Callable

import numpy as np

from groundling.language import Request
from groundling.methods.default.candidates import Candidates
from groundling.methods.default.instances import Instances
from groundling.methods.default.query import Embeddings
from groundling.methods.default.weights import Cues
from groundling.methods.ranking import sigmoid

MISSED = 0.3  # against every box, when the detector of fixed classes has a class for the kind
FAINT, CLEAR = -3.5, 1.5  # the logits between which a box is in doubt
PERSON_FROM = -2.0  # the logit from which a box gains by being asked for as a person
MAX_CROPS = 3
USUAL_CROP_SIMILARITY = 10.0  # at which a crop says nothing either way


def kind_cues(candidates: Candidates, words: Embeddings, classes: np.ndarray) -> Cues:
    """Cues (N, T) for T names. `classes` (T, C + 1) is as in `Query`."""
    logits, labelled = candidates.logits(words.semantic), candidates.labelled(classes)
    return {
        "kind.bias": np.ones_like(logits),
        "kind.name": logits,
        # Some words score high on every box, and others low.
        "kind.typical": np.zeros_like(logits) + candidates.median_logit(words.semantic),
        "kind.votes": candidates.votes(words.semantic),
        "kind.look": candidates.similarities(words.appearance),
        "kind.label": labelled - MISSED * (classes.max(axis=1) == 1),
        "kind.size": labelled * candidates.log_area[:, None],  # a small detection is less sure
    }


def context_cues(logits: np.ndarray, request: Request, is_target: bool) -> Cues:
    """Cues (K,) from the other boxes' logits, and from how the thing was asked for."""
    is_part = any(relation.kind == "part" for relation in request.relations)
    is_meant = is_part or bool(request.count) or not (request.plural or request.bare)
    ones, is_single = np.ones(len(logits)), is_target and is_meant
    return {
        "kind.behind": logits - logits.max(),
        # Whoever asks for "the cup" has mostly seen one, and "the left one" names no kind to miss.
        "kind.single": ones * (is_single + (not request.kind)),
        "kind.person": request.is_person * sigmoid(logits - PERSON_FROM),
    }


def says_something(request: Request) -> bool:
    """Nothing can meet "???", "the" or "no dog"."""
    has_words = any(letter.isalnum() for letter in request.subject)
    is_placed = request.places or any(not each.negated for each in request.relations)
    return bool(request.kind or request.attributes or has_words or is_placed)


def doubtful(logits: np.ndarray, things: Instances, each: bool) -> np.ndarray:
    """The indices of the things that are worth a crop: `each` one, or only if none is clear."""
    highest = np.full(len(logits), -np.inf)  # of any box on each thing
    np.maximum.at(highest, things.best, logits)
    order = np.argsort(-highest, kind="stable")
    order = order[((highest > FAINT) & (highest < CLEAR))[order]]
    if each:
        return order[: 2 * MAX_CROPS]
    return order[: MAX_CROPS if logits.max() < CLEAR else 0]


def crop_cue(
    look_at: Callable[[np.ndarray, np.ndarray], np.ndarray],
    ids: np.ndarray,
    indices: np.ndarray,
    words: Embeddings,
) -> np.ndarray:
    """(K,) how much some of the boxes `ids` look like the name when cut out; 0 for the others."""
    cue = np.zeros(len(ids))
    if len(indices):
        cue[indices] = look_at(ids[indices], words.appearance[0]) - USUAL_CROP_SIMILARITY
    return cue
