"""Turn position words, ordinals and clock hours into places."""

from collections.abc import Sequence

from groundling.language import vocabulary as v
from groundling.language.phrase import Direction, Place
from groundling.language.tagging import ordinal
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


def directions(tokens: Sequence[Token]) -> list[Direction]:
    """The directions that a run of words names, in order: "far left" is only "left"."""
    found: list[Direction] = []
    for i, token in enumerate(tokens):
        if hour := clock_hour(token.word):
            found += [direction for direction, hours in _HOURS.items() if hour in hours]
        elif token.tag == "PLACE":
            beside = [t.word for t in tokens[max(i - 2, 0) : i + 4] if t.tag == "PLACE"]
            stresses = token.word in v.INTENSIFIERS and not v.INTENSIFIERS.issuperset(beside)
            if not stresses:
                found.append(v.POSITIONS[token.word])
        elif token.word in v.SIZES:
            found.append(v.SIZES[token.word])
    return found


def read_places(groups: Sequence[Sequence[Token]]) -> tuple[Place, ...]:
    """The places of one thing, from each run of words that says where it is.

    An ordinal counts along the direction after "from", or else the nearest one. With none, it
    counts in reading order.
    """
    named = [directions(group) for group in groups]
    ranks = {direction: 1 for found in named for direction in found}
    for i, group in enumerate(groups):
        words = [token.word for token in group]
        counted = [
            ordinal(t.word) or v.NUMBERS.get(t.word) or _digits(t.word)
            for t in group
            if t.tag == "ORD"
        ]
        if not counted or not (rank := counted[0]):
            continue
        if "to" in words and rank > 0 and v.LAST in counted:
            ranks["right"] = rank  # "second to last"
            continue
        nearby = [*range(i, min(i + 3, len(groups))), *range(max(i - 2, 0), i)]
        origins = [j for j in nearby if named[j] and any(t.word == "from" for t in groups[j])]
        axes = [d for j in origins or nearby for d in named[j] if d not in ("middle", "edge")]
        if "row" in words and not named[i]:
            axes = axes if origins and axes[:1] not in (["left"], ["right"]) else ["top"]
        if len(axes) > 1 and axes[1] in ("left", "right") and "row" not in words:
            axes = axes[1:]  # "second on the top left"
        if rank != v.LAST:
            if axes or rank > 1 or not ranks:
                ranks[axes[0] if axes else "left"] = rank
        elif origins and axes and axes[0] in _OPPOSITES:
            ranks.pop(axes[0], None)
            ranks[_OPPOSITES[axes[0]]] = 1
        elif not axes:
            ranks["bottom" if "row" in words else "right"] = 1
    return tuple(Place(direction, rank) for direction, rank in ranks.items())


def _digits(word: str) -> int | None:
    return int(word) if word.isdecimal() and len(word) < 4 else None
