"""Turn position words, ordinals and clock hours into places."""

from collections.abc import Sequence
from itertools import pairwise

from groundling.language import vocabulary as v
from groundling.language.lexicon import clock_hour, number
from groundling.language.request import Direction, Place
from groundling.language.tokens import Token

_HOURS: dict[Direction, int] = {"top": 12, "bottom": 6, "left": 9, "right": 3}
_OPPOSITES: dict[Direction, Direction] = {"left": "right", "top": "bottom", "front": "back"}
_OPPOSITES |= {far: near for near, far in _OPPOSITES.items()}


def directions(tokens: Sequence[Token]) -> list[Direction]:
    """The directions that a run of words names, in order: "far left" is only "left"."""
    found: list[Direction] = []
    for i, token in enumerate(tokens):
        beside = [t.word for t in tokens[max(i - 2, 0) : i + 4] if t.tag == "PLACE"]
        if token.tag == "PLACE" and (hour := clock_hour(token.word)):
            found += [way for way, centre in _HOURS.items() if (hour - centre + 2) % 12 <= 4]
        elif token.tag == "PLACE":
            stresses = token.word in v.INTENSIFIERS and not v.INTENSIFIERS.issuperset(beside)
            found += [] if stresses else [v.POSITIONS[token.word]]
        elif token.word in v.SIZES:  # but not "short sleeved shirt"
            is_style = any(t.word.startswith(("hair", "sleeve")) for t in tokens[i + 1 : i + 2])
            found += [] if is_style else [v.SIZES[token.word]]
    return found


def read_places(groups: Sequence[Sequence[Token]]) -> tuple[Place, ...]:
    """The places of one thing, from each run of words that says where it is.

    An ordinal counts along the direction after "from", or else the nearest one. With none, it
    counts in reading order.
    """
    named = [directions(group) for group in groups]
    said = [{token.word for token in group} for group in groups]
    for i in range(1, len(groups)):
        if (distance := said[i - 1] & v.DISTANCES) and said[i] & {"to", "from", "away from"}:
            named[i - 1] = [way for way in named[i - 1] if way not in ("front", "back")]
            if "to" not in said[i] and v.POSITIONS[min(distance)] == "back":  # "farthest from"
                named[i] = [_OPPOSITES.get(way, "edge") for way in named[i]]
    ranks = {direction: 1 for found in named for direction in found}
    for i, group in enumerate(groups):
        if not (rank := next((number(token.word) for token in group if token.tag == "ORD"), 0)):
            continue
        nearby = [*range(i, min(i + 3, len(groups))), *range(max(i - 2, 0), i)]
        origins = [j for j in nearby if named[j] and "from" in said[j]]
        axes = [way for j in origins or nearby for way in named[j] if way not in ("middle", "edge")]
        if any(a.tag == "ORD" and b.word == "row" for a, b in pairwise(group)):
            axes = [way for way in axes if way not in ("left", "right")] or ["top"]
        axis: Direction = axes[0] if axes else "top" if said[i] & {"shelf", "drawer"} else "left"
        if rank < -1 or (rank == -1 and (origins or not any(named))):  # counted from the last
            ranks.pop(axis, None)
            ranks[_OPPOSITES.get(axis, axis)] = -rank
        elif rank > 1 or (rank == 1 and (axes or not ranks)):
            ranks[axis] = rank
    return tuple(Place(direction, rank) for direction, rank in ranks.items())
