"""Requests under construction, and the links that words make between them."""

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

    chunk: Chunk
    first: int
    last: int
    owner: "Thing | None" = None
    depth: int = 0
    is_worn: bool = False  # or held, by its owner
    looks: list[list[Token]] = field(default_factory=list)  # "in red"
    states: list[list[Token]] = field(default_factory=list)  # "standing", "not in red"
    places: list[list[Token]] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    excluded: list["Thing"] = field(default_factory=list)  # "not on the left"

    @property
    def is_animate(self) -> bool:
        return self.chunk.head in v.PEOPLE or self.chunk.head in v.ANIMALS


class Joint(list[Chunk]):
    """The chunks between one thing and the next, such as "is not sitting to the left of"."""

    def words(self, *kinds: str) -> list[str]:
        return [word for chunk in self if chunk.kind in kinds for word in chunk.words]

    def ends_with(self, *kinds: str) -> list[Token]:
        """The last chunk's tokens, if it is of one of these kinds."""
        return self[-1].tokens if self and self[-1].kind in kinds else []

    @property
    def negates(self) -> bool:
        return any(chunk.kind == "NEG" or chunk.words[0] in v.LACKS for chunk in self)

    @property
    def relates(self) -> bool:
        return bool(self.words("PREP", "NEG", "WHERE", *VERBS))

    def link(self, target: Chunk, landmark: Chunk) -> Link:
        """The relation that these words name. With none, it is "with": "man, red shirt"."""
        if place := next((chunk for chunk in self if chunk.kind == "WHERE"), None):
            return self._place_link(place)
        verb, preposition = "".join(self.words(*VERBS)[-1:]), "".join(self.words("PREP")[-1:])
        if verb and (not preposition or self.ends_with(*VERBS)):
            kind = "other" if "about to" in self.words("AUX") else v.VERB_KINDS.get(verb, "other")
            return Link(verb, kind, self.negates)
        if not preposition:
            is_clause = self.ends_with("REL") or (not self and landmark.words[0] == "the")
            kind = "other" if is_clause else "has"  # "the chair that the man is on"
            return Link("without" if self.negates else "with", kind, self.negates)
        kind, clothes = v.PREPOSITIONS[preposition], v.CLOTHES - {"tank"}
        worn = landmark.head in (v.CLOTHES if target.head in v.PEOPLE else clothes)
        wears = preposition == "in" and (worn or landmark.kind == "LOOK" or verb == "dressed")
        holds = v.VERB_KINDS.get(verb) == "has" and preposition in v.PARTICLES  # "holding up"
        if wears or holds or (preposition, landmark.head) == ("on", "phone"):
            kind = "has"
        elif preposition == "of" and not verb:  # "the handle of the cup", "a cup of tea"
            is_full = target.head in v.CONTAINERS and landmark.words[0] != "the"
            kind = "has" if is_full else "other" if target.head in v.LIKENESSES else "part"
        elif preposition == "at" and verb in v.HEADING_VERBS:
            kind = "other"
        elif preposition == "with" and verb and landmark.head in v.PEOPLE | v.ANIMALS:
            kind = "near"  # "playing with a dog"
        is_far = preposition.endswith(("away from", "far from"))
        return Link(f"{verb} {preposition}".strip(), kind, self.negates != is_far)

    def _place_link(self, place: Chunk) -> Link:
        index = self.index(place)
        opening, closing = (Joint(part).words("PREP") for part in (self[:index], self[index:]))
        if closing[:1] != ["of"]:
            word = place.words[-1]
            distance: RelationKind = "closest" if v.POSITIONS.get(word) == "front" else "farthest"
            return Link(" ".join([word, *closing[:1]]), distance, self.negates)
        sides = sorted(directions(place.tokens), key=lambda side: side not in ("left", "right"))
        kind = _SIDES.get(sides[0], "near") if sides else "near"
        if opening and place.words[0] == "the" and kind in ("behind", "below", "near"):
            kind = v.PREPOSITIONS[opening[-1]]  # "in the back of the truck" is in the truck
        return Link(" ".join([*opening[-1:], *place.words, "of"]), kind, self.negates)
