"""Turn position words, ordinals and clock hours into places."""

from collections.abc import Sequence

from groundling.language import vocabulary as v
from groundling.language.request import Direction, Place
from groundling.language.tags import ordinal
from groundling.language.tokens import Token, clock_hour

_HOURS: dict[Direction, tuple[int, ...]] = {
    "top": (10, 11, 12, 1, 2),
    "bottom": (4, 5, 6, 7, 8),
    "left": (7, 8, 9, 10, 11),
    "right": (1, 2, 3, 4, 5),
}
_OPPOSITES: dict[Direction, Direction] = {
    "left": "right", "right": "left", "top": "bottom", "bottom": "top", "front": "back",
    "back": "front",
}  # fmt: skip


_SIDEWAYS = ("left", "right")
_UNORDERED = ("middle", "edge")


def directions(tokens: Sequence[Token]) -> list[Direction]:
    """The directions that a run of words names, in order: "far left" is only "left"."""
    found: list[Direction] = []
    for i, token in enumerate(tokens):
        if token.tag == "PLACE" and (hour := clock_hour(token.word)):
            found += [direction for direction, hours in _HOURS.items() if hour in hours]
        elif token.tag == "PLACE":
            beside = [t.word for t in tokens[max(i - 2, 0) : i + 4] if t.tag == "PLACE"]
            stresses = token.word in v.INTENSIFIERS and not v.INTENSIFIERS.issuperset(beside)
            if not stresses:
                found.append(v.POSITIONS[token.word])
        elif token.word in v.SIZES:
            sized = tokens[i + 1].word if i + 1 < len(tokens) else ""
            if not sized.startswith(("hair", "sleeve")):  # "short sleeved shirt"
                found.append(v.SIZES[token.word])
    return found


def _rank(group: Sequence[Token]) -> int | None:
    """The group's first ordinal, which may be a plain number: "2 from the left"."""
    for token in group:
        if token.tag == "ORD":
            return ordinal(token.word) or v.NUMBERS.get(token.word) or int(token.word)
    return None


def read_places(groups: Sequence[Sequence[Token]]) -> tuple[Place, ...]:
    """The places of one thing, from each run of words that says where it is.

    An ordinal counts along the direction after "from", or else the nearest one. With none, it
    counts in reading order.
    """
    named = [directions(group) for group in groups]
    said = [{token.word for token in group} for group in groups]
    ranks = {direction: 1 for found in named for direction in found}
    for i, group in enumerate(groups):
        if not (rank := _rank(group)):
            continue
        nearby = [*range(i, min(i + 3, len(groups))), *range(max(i - 2, 0), i)]
        origins = [j for j in nearby if named[j] and "from" in said[j]]
        axes = [way for j in origins or nearby for way in named[j] if way not in _UNORDERED]
        if "row" in said[i]:
            axes = [way for way in axes if way not in _SIDEWAYS] or ["top"]
        elif len(axes) > 1 and axes[1] in _SIDEWAYS:  # "second on the top left"
            axes = axes[1:]
        axis: Direction = axes[0] if axes else "left"
        from_far_end = rank == v.LAST and (origins or not any(named))
        if from_far_end or (rank > 0 and "to last" in said[i]):  # "second to last"
            ranks.pop(axis, None)
            ranks[_OPPOSITES.get(axis, axis)] = abs(rank)
        elif rank > 1 or (rank == 1 and (axes or not ranks)):
            ranks[axis] = rank
    return tuple(Place(direction, rank) for direction, rank in ranks.items())
