"""Requests under construction, and the links that words make between them."""

from dataclasses import dataclass, field

from groundling.language import vocabulary as v
from groundling.language.chunks import Chunk
from groundling.language.places import directions
from groundling.language.request import RelationKind
from groundling.language.tokens import Token

VERBS = ("VERB", "ING", "ED")
_TELLING = {*v.COLOURS, *v.SIZES, *v.PATTERNS, "other", "one"}  # these can stand for a thing
_ON_BODY = v.BODY_PARTS | v.CLOTHES | {"beard"}
_OWN = (v.BODY_PARTS - {"hair"}) | {"side"}  # "on one knee", "on its side"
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
    is_alternative: bool = False

    @property
    def wording(self) -> str:
        """The words with their negation: "not wearing", but "far from"."""
        if self.negated == (self.words in v.LACKS or self.words.endswith(v.FAR)):
            return self.words
        return "without" if self.words in ("with", "has", "have") else f"not {self.words}"

    @property
    def is_contact(self) -> bool:
        """Whether the landmark is worn, held, sat on or contained, and does not stand apart."""
        is_loose = self.kind == "other" and self.words.split()[-1] in ("of", "in")
        return is_loose or self.words == "with" or self.kind in ("has", "on", "inside")

    def can_be_checked(self, owner: "Thing") -> bool:
        """Whether the landmark is a thing in the photo, apart from the owner."""
        chunk = self.landmarks[0].chunk
        head, first, last_word = chunk.head, chunk.words[0], self.words.split()[-1]
        if last_word in v.UNSEEN or (self.words == "and" and first not in v.DETERMINERS):
            return False
        if self.kind == "other" and ((self.negated and last_word != "in") or head[:1].isdigit()):
            return False
        if head in ("", "one", *v.INDEFINITES):  # "not red" is an attribute
            return self.kind != "has" and bool(head or _TELLING.intersection(chunk.words))
        is_others = any(each.kind == "part" for each in (self, *self.landmarks[0].links))
        if head in _OWN and not (is_others or chunk.nouns[1:] or v.COLOURS & {*chunk.words}):
            is_own = owner.is_animate or (first in v.POSSESSIVES and self.kind != "inside")
            return not (owner.is_worn or (is_own and not self.negated))
        is_idiom = last_word in ("in", "into", "at", "of") or not chunk.words[1:]
        is_unreal = first == "its" or (head in v.CIRCUMSTANCES and is_idiom)  # "on its roof"
        return self.kind in ("has", "part") or not is_unreal


@dataclass(slots=True)
class Thing:
    """A noun phrase, and all that the text says of it."""

    chunk: Chunk
    depth: int = 0
    is_worn: bool = False  # or held, by its owner
    looks: list[list[Token]] = field(default_factory=list)  # "in red"
    states: list[list[Token]] = field(default_factory=list)  # "standing", "not in red"
    places: list[list[Token]] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)

    @property
    def is_animate(self) -> bool:
        return self.chunk.head in v.ANIMATE


def _kind_of_in(target: Chunk, landmark: Chunk) -> RelationKind:
    """A person may be in a garment of any name, and a colour is the sign of one."""
    if landmark.kind == "LOOK" or (landmark.head in v.CLOTHES - {"tank"}):
        return "has"
    if target.head not in v.PEOPLE or landmark.head in v.ENCLOSURES:
        return "inside"
    return "has" if (v.COLOURS | v.PATTERNS | {"tank"}) & {*landmark.words} else "other"


def kind_of_owner(owned: Chunk, owner: Chunk) -> RelationKind:
    """A cup's handle and a man's hat lie within their owner's box. His dog need not."""
    is_apart = owner.head in v.PEOPLE and owned.head not in _ON_BODY
    return "near" if is_apart else "other" if owned.head in v.LIKENESSES | v.PEOPLE else "part"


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
        """The relation that these words name. With none, one is supplied."""
        if place := next((chunk for chunk in self if chunk.kind == "WHERE"), None):
            return self._place_link(place)
        verb, preposition = "".join(self.words(*VERBS)[-1:]), "".join(self.words("PREP")[-1:])
        if verb and (not preposition or self.ends_with(*VERBS)):
            kind = "other" if "about to" in self.words("AUX") else v.VERB_KINDS.get(verb, "other")
            return Link(verb, kind, self.negates)
        if not preposition:
            is_clause = self.ends_with("REL") or (not self and landmark.words[0] == "the")
            is_told = (_TELLING | v.POSSESSIVES) & {*landmark.words} or self.words("CONJ", "COMMA")
            is_had = landmark.head in _ON_BODY or (is_told and landmark.head not in v.ANIMATE)
            if self.negates or (is_had and not is_clause):  # "man, red shirt"
                return Link("with", "has", self.negates)
            return Link("that" if is_clause else "and", "other", False)  # "the box the cat is in"
        kind = v.PREPOSITIONS[preposition]
        holds = v.VERB_KINDS.get(verb) == "has" and preposition in v.PARTICLES  # "holding up"
        if holds or (preposition, landmark.head) == ("on", "phone"):
            kind = "has"
        elif preposition == "in":
            kind = "has" if verb in ("dressed", "covered") else _kind_of_in(target, landmark)
        elif preposition == "of" and not verb:  # "the handle of the cup", but "a cup of tea"
            is_whole = landmark.tokens[0].tag in ("DET", "PLACE") or landmark.noun in v.ANIMATE
            kind = kind_of_owner(target, landmark) if is_whole else "other"
        elif preposition == "at" and verb in v.HEADING_VERBS:
            kind = "other"
        elif preposition == "with" and landmark.head in v.ANIMATE and not self.negates:
            kind = "near" if verb or target.head in v.ANIMATE else kind  # "a man with a dog"
        is_far = preposition.endswith(v.FAR)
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
