"""Turn position words, ordinals and clock hours into places."""

from collections.abc import Sequence

from groundling.language import vocabulary as v
from groundling.language.request import Direction, Place
from groundling.language.tags import clock_hour, number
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
    ranks = {direction: 1 for found in named for direction in found}
    for i, group in enumerate(groups):
        if not (rank := next((number(token.word) for token in group if token.tag == "ORD"), 0)):
            continue
        nearby = [*range(i, min(i + 3, len(groups))), *range(max(i - 2, 0), i)]
        origins = [j for j in nearby if named[j] and "from" in said[j]]
        axes = [way for j in origins or nearby for way in named[j] if way not in ("middle", "edge")]
        if "row" in said[i]:
            axes = [way for way in axes if way not in ("left", "right")] or ["top"]
        axis: Direction = axes[0] if axes else "left"
        if (rank == v.LAST and (origins or not any(named))) or (rank > 0 and "to last" in said[i]):
            ranks.pop(axis, None)
            ranks[_OPPOSITES.get(axis, axis)] = abs(rank)
        elif rank > 1 or (rank == 1 and (axes or not ranks)):
            ranks[axis] = rank
    return tuple(Place(direction, rank) for direction, rank in ranks.items())


def is_superlative(token: Token) -> bool:
    compares = token.word.endswith("er") and token.word in v.SIZES
    return compares or (token.word.endswith(("most", "est")) and token.word not in v.DISTANCES)
