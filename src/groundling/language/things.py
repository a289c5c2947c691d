"""Phrases under construction, and the links that words make between them."""

from dataclasses import dataclass, field

from groundling.language import vocabulary as v
from groundling.language.chunks import Chunk
from groundling.language.places import directions
from groundling.language.request import RelationKind
from groundling.language.tokens import Token

VERBS = ("VERB", "ING", "ED")
_SIDES: dict[str, RelationKind] = {
    "left": "left", "right": "right", "top": "on", "bottom": "below", "front": "front",
    "back": "behind", "middle": "inside",
}  # fmt: skip


@dataclass(slots=True)
class Link:
    words: str
    kind: RelationKind
    negated: bool
    landmarks: list["Thing"] = field(default_factory=list)


@dataclass(slots=True)
class Thing:
    """Tokens `first` to `last`, exclusive, are all about this thing."""

    chunk: Chunk | None
    first: int
    last: int
    owner: "Thing | None" = None
    depth: int = 0
    is_part: bool = False  # worn or held by its owner
    looks: list[Token] = field(default_factory=list)  # "in red"
    places: list[list[Token]] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)

    @property
    def head(self) -> str:
        return self.chunk.head if self.chunk else ""

    @property
    def is_animate(self) -> bool:
        return self.head in v.PEOPLE or self.head in v.ANIMALS


class Joint(list[Chunk]):
    """The chunks between one thing and the next, such as "is not sitting to the left of"."""

    def words(self, *kinds: str) -> list[str]:
        return [word for chunk in self if chunk.kind in kinds for word in chunk.words]

    def ends_with(self, *kinds: str) -> list[Token]:
        """The last chunk's tokens, if it is of one of these kinds."""
        return self[-1].tokens if self and self[-1].kind in kinds else []

    @property
    def negates(self) -> bool:
        return any(chunk.kind == "NEG" or chunk.words == ["without"] for chunk in self)

    @property
    def relates(self) -> bool:
        return bool(self.words("PREP", "NEG", "WHERE", *VERBS))

    def link_to(self, landmark: Chunk) -> Link:
        """The relation that these words name. With none, it is "with": "man, red shirt"."""
        for index, chunk in enumerate(self):
            if chunk.kind == "WHERE":
                return self._place_link(index)
        verb = "".join(self.words(*VERBS)[-1:])
        preposition = "".join(self.words("PREP")[-1:])
        if verb and (not preposition or self.ends_with(*VERBS)):
            return Link(verb, v.VERB_KINDS.get(verb, "near"), self.negates)
        if not preposition and self.ends_with("REL"):
            return Link(self[-1].words[0], "near", self.negates)  # "chair that the man is on"
        if not preposition:
            return Link("without" if self.negates else "with", "has", self.negates)
        kind = v.PREPOSITIONS[preposition]
        worn = landmark.head in v.CLOTHES or landmark.kind == "LOOK" or verb == "dressed"
        if preposition == "in" and worn:
            kind = "has"
        elif preposition in v.PARTICLES and verb in v.VERB_KINDS:  # "holding up"
            kind = v.VERB_KINDS[verb]
        elif preposition == "with" and verb and verb not in v.VERB_KINDS:  # "playing with"
            kind = "near" if landmark.head in v.PEOPLE | v.ANIMALS else kind
        is_far = preposition in ("away from", "far from")
        return Link(f"{verb} {preposition}".strip(), kind, self.negates != is_far)

    def _place_link(self, index: int) -> Link:
        place, closing = self[index], Joint(self[index + 1 :]).words("PREP")[:1]
        if closing != ["of"]:  # "closest to"; "farthest from" is its negation
            word = place.words[-1]
            return Link(" ".join([word, *closing]), "near", self.negates != (word in v.FARTHER))
        opening = [token.word for token in Joint(self[:index]).ends_with("PREP")]
        sides = sorted(directions(place.tokens), key=lambda side: side not in ("left", "right"))
        kind = _SIDES.get(sides[0], "near") if sides else "near"
        if opening and place.words[0] == "the" and kind in ("behind", "below", "near"):
            kind = v.PREPOSITIONS[opening[0]]  # "in the back of the truck" is in the truck
        return Link(" ".join([*opening, *place.words, "of"]), kind, self.negates)
