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
    looks: list[list[Token]] = field(default_factory=list)  # "in red"
    states: list[list[Token]] = field(default_factory=list)  # "standing", "not in red"
    places: list[list[Token]] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    excluded: list["Thing"] = field(default_factory=list)  # "not on the left"

    @property
    def head(self) -> str:
        return self.chunk.head if self.chunk else ""

    @property
    def is_animate(self) -> bool:
        return self.head in v.PEOPLE or self.head in v.ANIMALS


def _kind_of_of(target: Thing, landmark: Chunk) -> RelationKind:
    """Tell "the handle of the cup" from "a cup of coffee" and "a picture of a cup"."""
    if target.head in v.LIKENESSES:
        return "other"
    return "has" if target.head in v.CONTAINERS and landmark.words[0] != "the" else "part"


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

    def link_to(self, landmark: Chunk, target: Thing) -> Link:
        """The relation that these words name. With none, it is "with": "man, red shirt"."""
        for index, chunk in enumerate(self):
            if chunk.kind == "WHERE":
                return self._place_link(index)
        verb = "".join(self.words(*VERBS)[-1:])
        preposition = "".join(self.words("PREP")[-1:])
        if verb and (not preposition or self.ends_with(*VERBS)):
            is_intended = "about to" in self.words("AUX")
            return Link(
                verb, "other" if is_intended else v.VERB_KINDS.get(verb, "other"), self.negates
            )
        if not preposition and self.ends_with("REL"):
            return Link(self[-1].words[0], "near", self.negates)  # "chair that the man is on"
        if not preposition:
            return Link("without" if self.negates else "with", "has", self.negates)
        kind = v.PREPOSITIONS[preposition]
        worn = landmark.head in v.CLOTHES or landmark.kind == "LOOK" or verb == "dressed"
        worn &= landmark.head != "tank" or target.head in v.PEOPLE
        if (preposition == "in" and worn) or (
            preposition == "on" and landmark.head == "phone" and target.is_animate
        ):
            kind = "has"
        elif preposition == "of" and not verb:
            kind = _kind_of_of(target, landmark)
        elif preposition == "at" and verb in (*v.HEADING_VERBS, "staring", "smiling", "waving"):
            kind = "other"
        elif preposition in v.PARTICLES and v.VERB_KINDS.get(verb) == "has":  # "holding up"
            kind = "has"
        elif preposition == "with" and verb and v.VERB_KINDS.get(verb) != "has":  # "playing with"
            kind = "near" if landmark.head in v.PEOPLE | v.ANIMALS else kind
        is_far = preposition in ("away from", "far from")
        return Link(f"{verb} {preposition}".strip(), kind, self.negates != is_far)

    def _place_link(self, index: int) -> Link:
        place, closing = self[index], Joint(self[index + 1 :]).words("PREP")[:1]
        if closing != ["of"]:
            word = place.words[-1]
            if word == "far":
                return Link(" ".join([word, *closing]), "near", not self.negates)
            distance: RelationKind = "farthest" if word in v.FARTHER else "closest"
            return Link(" ".join([word, *closing]), distance, self.negates)
        opening = [token.word for token in Joint(self[:index]).ends_with("PREP")]
        sides = sorted(directions(place.tokens), key=lambda side: side not in ("left", "right"))
        kind = _SIDES.get(sides[0], "near") if sides else "near"
        if opening and place.words[0] == "the" and kind in ("behind", "below", "near"):
            kind = v.PREPOSITIONS[opening[0]]  # "in the back of the truck" is in the truck
        return Link(" ".join([*opening, *place.words, "of"]), kind, self.negates)
