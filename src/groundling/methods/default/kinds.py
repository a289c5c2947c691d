"""Cues for whether a box holds a thing of the kind that is asked for."""

import numpy as np

from groundling.language import Request
from groundling.methods.default.candidates import Candidates
from groundling.methods.default.instances import Instances
from groundling.methods.default.query import Embeddings, Query
from groundling.methods.default.weights import Cues
from groundling.methods.ranking import sigmoid

MISSED = 0.42  # against every box, when the detector of fixed classes has a class for the kind
LABEL_ALONE = 3.0  # how much more that detector counts when the other has not looked
FAINT, CLEAR = -2.0, 1.5  # the logits between which a box is in doubt
PERSON_FROM = -2.0  # the logit from which a box gains by being asked for as a person
CLEAREST = 1.5  # logits behind the best box
COMPOUND_LOSS = 3.0  # by which a compound that is true of a box looks less like it than its head
MAX_CROPS = 3
USUAL_CROP_SIMILARITY = 10.0  # at which a crop says nothing either way


def kind_cues(candidates: Candidates, words: Embeddings, classes: np.ndarray) -> Cues:
    """Cues (N, T) for T names. `classes` (T, C + 1) is as in `Query`."""
    logits, labelled = candidates.logits(words.semantic), candidates.labelled(classes)
    label = labelled - MISSED * (classes.max(axis=1) == 1)
    return {
        "kind.bias": np.ones_like(logits),
        "kind.name": logits,
        # Some words score high on every box, and others low.
        "kind.typical": candidates.median_logit(words.semantic),
        "kind.votes": candidates.votes(words.semantic),
        "kind.look": candidates.similarities(words.appearance),
        "kind.label": label * (LABEL_ALONE if candidates.is_glance else 1),
    }


def subkind_cue(candidates: Candidates, query: Query, head: Query) -> np.ndarray:
    """(N,) as "kind.label". A car that looks about as much like a "drift car" is one."""
    looks = np.concatenate([query.words.appearance, head.words.appearance])
    compound, plain = candidates.similarities(looks).T
    return candidates.labelled(head.classes[None])[:, 0] * sigmoid(compound - plain + COMPOUND_LOSS)


def context_cues(logits: np.ndarray, request: Request, is_target: bool) -> Cues:
    """Cues (K,) from the other boxes' logits, and from how the thing was asked for."""
    # Whoever asks for "the cup" has mostly seen one. "Cups", or "water" in a caption, vouches only
    # for the clearest, and the name of a class, as a detector is given it, for none.
    asked = np.zeros(len(logits))
    if is_target and not request.is_label:
        if request.is_part or request.count or not (request.plural or request.bare):
            asked += 1
        elif request.plural or not request.is_request:
            asked += sigmoid(2 * (logits - logits.max() + CLEAREST))
    return {
        "kind.behind": logits - logits.max(),
        "kind.asked": asked + (not request.kind),  # "the left one" names no kind to miss
        "kind.person": request.is_person * sigmoid(logits - PERSON_FROM),
    }


def says_something(request: Request) -> bool:
    """Nothing can meet "???", "the" or "no dog". In a caption, even "one" stands for a thing."""
    words = request.subject if request.is_request else request.text
    has_words = any(letter.isalnum() for letter in words)
    is_placed = request.places or any(not each.negated for each in request.relations)
    return bool(request.kind or request.attributes or has_words or is_placed)


def doubtful(logits: np.ndarray, things: Instances) -> np.ndarray:
    """The indices of the things that are worth a crop, best first: none if any is clear."""
    highest = np.full(len(logits), -np.inf)  # of any box on each thing
    np.maximum.at(highest, things.best, logits)
    order = np.argsort(-highest, kind="stable")
    return order[highest[order] > FAINT][: MAX_CROPS if logits.max() < CLEAR else 0]


def crop_cue(
    candidates: Candidates, ids: np.ndarray, indices: np.ndarray, words: Embeddings
) -> np.ndarray:
    """(K,) how much some of the boxes `ids` look like the name when cut out; 0 for the others."""
    cue = np.zeros(len(ids))
    if len(indices):
        similarities = candidates.crop_similarities(ids[indices], words.appearance[0])
        cue[indices] = similarities - USUAL_CROP_SIMILARITY
    return cue
