"""What the parser makes of a text: the thing asked for, where it is and what it is related to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

Span = tuple[int, int]

# "front" is near the camera. Size is an axis like the others: "the second biggest".
Direction = Literal[
    "left", "right", "top", "bottom", "middle", "front", "back", "edge", "large", "small"
]

# How the target lies with respect to its landmark. "has" is wearing, holding, "with" or "in a red
# shirt"; "on" is resting on or riding; "near" is nearness or contact; "part" makes the landmark the
# target's owner; "other" says nothing definite of where the landmark is: "looking at", "for".
RelationKind = Literal[
    "left", "right", "above", "below", "front", "behind", "between", "inside", "on", "has", "near",
    "closest", "farthest", "part", "other",
]  # fmt: skip

SELF = "self"  # the relation of a bare noun
UNKNOWN = "unknown"  # the target of a text without a noun, such as "upper left"


class Triad(NamedTuple):
    """Three words, as in Sun et al.: ("mug", "shelf", "under")."""

    target: str
    reference: str
    relation: str


class Place(NamedTuple):
    """A position among things of the same kind: "second from the left" is ("left", 2)."""

    direction: Direction
    rank: int = 1


@dataclass(frozen=True)
class Attribute:
    """A claim about how the target looks. `template.format(value)` words it: "red cup"."""

    words: str  # for the explanation: "red", "in red", "not red"
    family: str  # "colour", "material", "pattern", "posture", "gender", "age", "state" or ""
    values: tuple[str, ...]  # any of these suffices: ("navy", "blue")
    alternatives: tuple[str, ...]  # the family's basic values that contradict it
    template: str
    negated: bool = False


@dataclass(frozen=True)
class Relation:
    """A link from the target to one landmark, or to two for "between"."""

    words: str  # "next to", "holding", "not wearing"
    kind: RelationKind
    landmarks: tuple["Request", ...]
    negated: bool = False  # "without a hat", "not holding a bat"
    rank: int = 1  # of "closest" and "farthest": 2 for "the second closest to the ball"
    is_alternative: bool = False  # "or a cap": either this or the relation before it must hold


@dataclass(frozen=True)
class Request:
    """One thing to put a box on.

    The examples are for "the two big Brown sheep dgos on the left, under a tree". Every string
    but `text` is in lower case, with misspellings corrected.
    """

    text: str  # exactly as typed; source[span[0]:span[1]]
    span: Span
    head: str  # "dog": the head noun's lemma, or "" if there is no noun
    name: str  # "sheep dog": the singular class name, without colours, sizes, counts or places
    subject: str  # "big brown sheep dogs": the target's own words, without counts or places
    description: str  # a request's whole wording less any negated part; else the noun phrase
    plural: bool = False
    bare: bool = False  # only a class name, with no article, place or relation: "storage tank"
    is_request: bool = False  # the whole text asks for it; false in a caption or as a landmark
    count: int | None = None  # 2
    places: tuple[Place, ...] = ()
    relations: tuple[Relation, ...] = ()
    triads: tuple[Triad, ...] = ()
    every: bool = False  # it asks for every instance
    kind: str = ""  # "sheep dog": the class to look for, without attributes; "" if none is named
    is_person: bool = False  # the kind ends with a word for people
    is_extreme: bool = False  # its one place is a strict one: "leftmost", "smaller"
    in_sentence: bool = False  # a sentence tells of it, so its relations do not single it out
    is_label: bool = False  # a class to label, which any one photo may well lack
    is_new: bool = False  # "a man" or "another man" is not one that a caption has mentioned
    attributes: tuple[Attribute, ...] = ()
    exclusions: tuple["Request", ...] = ()  # what the answer must not be

    @property
    def is_ranked(self) -> bool:
        """Whether things must be counted off or compared: "the second", "the smallest"."""
        return self.is_extreme or any(place.rank > 1 for place in self.places)

    @property
    def is_part(self) -> bool:
        return any(relation.kind == "part" for relation in self.relations)

    def things(self) -> Iterator["Request"]:
        """The request itself, its landmarks and exclusions, and theirs."""
        yield self
        landmarks = [each for relation in self.relations for each in relation.landmarks]
        for each in *landmarks, *self.exclusions:
            yield from each.things()
