"""The (target, reference, relation) triads of Sun et al., one for each cue in a phrase."""

from collections.abc import Sequence

from groundling.language import vocabulary as v
from groundling.language.request import SELF, UNKNOWN, Place, Triad
from groundling.language.things import Link

_ORDINAL_WORDS = {rank: word for word, rank in v.ORDINALS.items()}
_BASE_SIZES = {form: forms.split()[0] for forms in v.COMPARED for form in forms.split()}


def _relation_word(relation: Link) -> str:
    """One word for a relation, since the paper methods look each slot up in a vocabulary."""
    words = relation.words.split()
    if relation.negated and words[-1] != "from":  # "far from" says so itself
        return "without" if relation.kind == "has" else "not"
    if words[-1] == "of" and len(words) > 1:  # "to the left of"
        return next((word for word in reversed(words) if word in v.POSITIONS), words[0])
    is_telling = words[-1] in v.PREPOSITIONS and words[-1] not in ("to", "from")
    return words[-1] if is_telling else words[0]


def build_triads(
    head: str, adjectives: Sequence[str], places: Sequence[Place], relations: Sequence[Link]
) -> tuple[Triad, ...]:
    """Relations come first, then places, then adjectives: the paper's order of preference."""
    target = head or UNKNOWN
    triads = [
        Triad(target, landmark.head or UNKNOWN, _relation_word(relation))
        for relation in relations
        for landmark in relation.landmarks
    ]
    cues: list[str] = []
    for direction, rank in places:
        if rank > 1:
            cues.append(_ORDINAL_WORDS.get(rank, str(rank)))
        if direction not in ("large", "small"):  # the adjective itself follows
            cues.append(direction)
    cues += [_BASE_SIZES.get(word, word) for word in adjectives]
    triads += [Triad(target, target, cue) for cue in cues]
    return tuple(dict.fromkeys(triads)) or (Triad(target, target, SELF),)
