"""Decide what each chunk describes: which thing owns a place, a look or a landmark."""

from dataclasses import dataclass, field

from groundling.language import vocabulary as v
from groundling.language.chunks import Chunk
from groundling.language.phrase import RelationKind
from groundling.language.places import directions
from groundling.language.tokens import Token

_MAX_DEPTH = 3  # of landmarks within landmarks
_MAX_LINKS = 12  # on one thing; a longer list goes on as things of their own
_END = Chunk("STOP", 0, 0, [Token("", 0, 0, "STOP")])
_VERBS = ("VERB", "ING", "ED")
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
    """A phrase under construction. Tokens first to last, exclusive, are all about it."""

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
    def is_animate(self) -> bool:
        return self.chunk is not None and (
            self.chunk.head in v.PEOPLE or self.chunk.head in v.ANIMALS
        )


class Reader:
    """Reads chunks in order. The words since the last thing wait in `pending` to link the next."""

    def __init__(self, chunks: list[Chunk], is_request: bool) -> None:
        self.chunks, self.is_request = chunks, is_request
        self.index = 0
        self.things: list[Thing] = []  # in order of mention
        self.subjects: list[Thing] = []
        self.denied: set[int] = set()  # indices of negated tokens
        self.pending: list[Chunk] = []
        self.subject = self.focus = self.latest = self.new_subject(0)
        self.last_link: tuple[Thing, Link] | None = None
        readers = {"THING": self.read_thing, "WHERE": self.read_place, "LOOK": self.read_look}
        while self.index < len(chunks):
            chunk = chunks[self.index]
            readers.get(chunk.kind, self.read_other)(chunk)
            self.index += 1
        self.clear_pending()

    def at(self, offset: int) -> Chunk:
        index = self.index + offset
        return self.chunks[index] if 0 <= index < len(self.chunks) else _END

    def new_subject(self, first: int) -> Thing:
        self.subject = self.focus = self.latest = Thing(None, first, first)
        self.subjects.append(self.subject)
        self.last_link = None
        return self.subject

    def pending_words(self, *kinds: str) -> list[str]:
        return [word for c in self.pending if c.kind in kinds for word in c.words]

    def is_negated(self) -> bool:
        return any(c.kind == "NEG" or c.words == ["without"] for c in self.pending)

    def clear_pending(self, through: Chunk | None = None) -> None:
        """Forget the waiting words. If they negate, strike them out, up to the end of `through`."""
        if self.is_negated():
            self.denied.update(range(self.pending[0].first, (through or self.pending[-1]).last))
        self.pending = []

    def extend(self, thing: Thing | None, last: int) -> None:
        while thing is not None:
            thing.last, thing = max(thing.last, last), thing.owner

    def read_other(self, chunk: Chunk) -> None:
        if chunk.kind in ("STOP", "SUB") and not self.is_request:
            self.clear_pending()
            if chunk.kind == "STOP" or self.at(1).kind not in ("ING", "ED"):
                self.new_subject(chunk.last)
            return
        if chunk.kind in ("PRON", "STOP", "SUB", "COMMA", "CONJ") or len(self.pending) > 6:
            self.clear_pending(chunk if chunk.kind == "PRON" else None)
        elif chunk.kind == "NEG" and self.pending_words(*_VERBS) and chunk.words != ["no"]:
            self.clear_pending()  # "standing, not sitting"
        if chunk.kind in ("COMMA", "STOP", "AUX", "VERB") and self.at(-1).kind != "REL":
            self.focus = self.subject
        if chunk.kind in (*_VERBS, "PRON", "ADV"):
            self.extend(self.focus, chunk.last)
        if chunk.kind not in ("PRON", "ADV"):
            self.pending.append(chunk)

    def read_look(self, chunk: Chunk) -> None:
        """Adjectives without a noun: "man *in red*", "the bus is *blue*"."""
        lead = [t for c in self.pending[-1:] if c.kind in ("PREP", "ING") for t in c.tokens]
        worn = not lead or lead[0].word in ("in", "with", "wearing", "on")
        starts = self.subject.chunk is None and not self.subject.links and not lead
        if self.is_negated() or not worn:
            self.add_landmark(chunk)
        elif starts and self.is_request and not self.subject.looks:
            self.subject.chunk = chunk
        else:
            self.focus.looks += lead + chunk.tokens
        self.extend(self.focus, chunk.last)
        self.clear_pending(chunk)

    def is_picture(self, chunk: Chunk, place: Chunk) -> bool:
        """Whether "left of ..." ends with the picture itself, or with whoever looks at it."""
        if chunk.head == "screen":
            return place.words[-1] not in ("left", "right", "front")
        return chunk.head in v.PICTURES or chunk.words[-1] in v.VIEWERS

    def read_place(self, chunk: Chunk) -> None:
        joint, landmark = self.at(1).words[0], self.at(2)
        word = chunk.words[-1]
        compares = (joint == "to" and word in v.NEARER) or (joint == "from" and word in v.FARTHER)
        tokens = [t for c in self.pending[-1:] if c.kind == "PREP" for t in c.tokens] + chunk.tokens
        if joint == "of" or compares:
            if self.is_picture(landmark, chunk):
                self.index += 2
            elif compares and landmark.kind == "WHERE":  # "closest to the left"
                return
            elif landmark.kind in ("THING", "LOOK") or landmark.words[-1] in ("one", "ones"):
                if chunk.tokens[-1].tag != "ORD":
                    self.pending.append(chunk)
                    return
        elif joint == "to" and landmark.words[-1] == "last":
            tokens += self.at(1).tokens + landmark.tokens
            self.index += 2
        elif word in v.FARTHER and joint in ("to", "on") and landmark.kind == "WHERE":
            return  # "farthest to the left"
        said = self.pending_words(*_VERBS, "PREP")
        heads = said and said[0] in v.HEADING_VERBS and not {"on", "in", "at"} & set(said)
        is_rear = (
            chunk.words[-1] == "back"
            and said[-1:] in (["with"], ["from"], ["on"])
            and len(chunk.words) == 1
        )
        if not (heads or self.is_negated() or (is_rear and said[-1] != "from")):
            owner = self.focus if self.pending and self.focus.chunk else self.subject
            owner.places.append(tokens)
            self.extend(owner, self.at(0).last)
        self.extend(self.subject, self.at(0).last)
        self.clear_pending(self.at(0))

    def is_about_picture(self, chunk: Chunk) -> bool:
        """ "An aerial photo of", "in this picture", "looking at the camera"."""
        said = self.pending_words("PREP", *_VERBS)
        if chunk.noun in ("camera", "viewer"):
            return (
                bool(said)
                and said[-1]
                in ("at", "to", "toward", "towards", "facing", "for", "from", "away from")
                and chunk.words[0] != "a"
            )
        if chunk.head not in v.PICTURES and chunk.noun != "close up":
            return False
        if said:
            return said[-1] in ("in", "of", "out of", "from") and chunk.words[0] not in ("a", "an")
        if self.subject.chunk is not None or any(t.tag == "PLACE" for t in chunk.tokens):
            return False
        after = self.at(1).words[0]
        if self.is_request:
            return after == "of" and chunk.words[0] != "the" and chunk.head != "frame"
        return (
            after in ("of", "with", "shows", "showing", "from", "depicts") or chunk.head == "view"
        )

    def read_thing(self, chunk: Chunk) -> None:
        if self.is_about_picture(chunk):
            self.clear_pending(chunk)
            if self.subject.chunk is None and self.at(1).kind in ("PREP", *_VERBS):
                self.index += 1
                self.subject.first = self.at(0).last
            return
        owners = []  # "the woman's dog's collar"
        while self.at(1).kind == "POSS" and self.at(2).kind == "THING" and len(owners) < 2:
            owners.append(chunk)
            self.index += 2
            chunk = self.at(0)
        first = (owners[0] if owners else chunk).first
        thing = (
            self.add_subject(chunk, first) if self.is_subject(chunk) else self.add_landmark(chunk)
        )
        thing.first = min(thing.first, first)
        self.things.append(thing)
        self.extend(thing, chunk.last)
        self.clear_pending(chunk)
        self.latest = thing
        for owner in reversed(owners):
            holder = Thing(owner, owner.first, owner.last, depth=thing.depth + 1)
            thing.links.append(Link("of", "has", False, [holder]))
            self.things.append(thing := holder)

    def is_subject(self, chunk: Chunk) -> bool:
        subject, linking = self.subject, self.pending_words("PREP", "NEG", "WHERE", *_VERBS)
        if subject.chunk is None:
            ordered = self.pending[-1:] and self.pending[-1].kind == "VERB"
            joins = self.pending_words("CONJ") and self.last_link
            return not joins and (not linking or bool(ordered and linking[-1] not in v.VERB_KINDS))
        if self.is_request:
            return False
        if len(subject.links) >= _MAX_LINKS:
            return True
        if linking:
            return False
        if self.last_link is None:
            return True
        # "A man in a hat and *a woman* ...": people start a clause, where clothes continue a list.
        link = self.last_link[1]
        if link.kind == "between" and len(link.landmarks) == 1:
            return False
        acts = self.at(1).kind in ("AUX", "VERB") and chunk.head not in v.CLOTHES
        return (acts and subject.is_animate) or (
            chunk.head in v.PEOPLE and not self.latest.is_animate
        )

    def add_subject(self, chunk: Chunk, first: int) -> Thing:
        if self.subject.chunk is not None:
            self.new_subject(first)
        self.subject.chunk, self.focus, self.last_link = chunk, self.subject, None
        return self.subject

    def read_link(self, chunk: Chunk) -> Link:
        """The relation that the pending words name."""
        verbs, prepositions = self.pending_words(*_VERBS), self.pending_words("PREP")
        negated = self.is_negated()
        if place := next((c for c in reversed(self.pending) if c.kind == "WHERE"), None):
            word = place.words[-1]
            if prepositions[-1:] != ["of"]:  # "farthest from" is the opposite of near
                return Link(
                    f"{word} {' '.join(prepositions[-1:])}", "near", negated != (word in v.FARTHER)
                )
            sides = sorted(directions(place.tokens), key=lambda d: d not in ("left", "right"))
            kind = _SIDES.get(sides[0], "near") if sides else "near"
            if kind in ("behind", "below") and prepositions[0] != "of" and place.words[0] == "the":
                kind = "inside"  # "in the back of the truck"
            lead = prepositions[-2:-1] if self.pending[-1].first - place.first < 6 else []
            return Link(" ".join([*lead, *place.words, "of"]), kind, negated)
        verb = verbs[-1] if verbs else ""
        if not prepositions or (verb and self.pending[-1].kind in _VERBS):
            if verb:
                return Link(verb, v.VERB_KINDS.get(verb, "near"), negated)
            return Link("without" if negated else "with", "has", negated)
        word = prepositions[-1]
        kind = v.PREPOSITIONS[word]
        if word == "in" and (chunk.head in v.CLOTHES or chunk.kind == "LOOK" or verb == "dressed"):
            kind = "has"
        elif word in v.PARTICLES and verb in v.VERB_KINDS:
            kind = v.VERB_KINDS[verb]
        elif word == "with" and verb and verb not in v.VERB_KINDS and chunk.head in v.PEOPLE:
            kind = "near"
        return Link(f"{verb} {word}".strip(), kind, negated != (word in ("away from", "far from")))

    def add_landmark(self, chunk: Chunk) -> Thing:
        linked = self.pending_words("PREP", "NEG", "WHERE", *_VERBS)
        if not linked and self.last_link and (self.pending_words("CONJ") or not self.is_request):
            owner, link = self.last_link  # a list: "wearing a hat and *a scarf*"
            if link.negated and self.pending:
                self.denied.update(range(self.pending[0].first, chunk.last))
            if link.kind != "between" or len(link.landmarks) > 1:
                link = Link(link.words, link.kind, link.negated)
        elif not linked and self.pending_words("CONJ") and chunk.head not in v.CLOTHES:
            owner, link = self.subject, Link("and", "near", False)
        else:
            link = self.read_link(chunk)
            owner = self.choose_owner(link, chunk)
        if not link.landmarks and len(owner.links) < _MAX_LINKS:
            owner.links.append(link)
        thing = Thing(chunk, chunk.first, chunk.last, owner, owner.depth + 1, link.kind == "has")
        link.landmarks.append(thing)
        self.last_link = owner, link
        # What follows describes a landmark that stands apart, but not one that is worn or sat on.
        apart = link.kind not in ("has", "on", "inside") and not self.pending_words(*_VERBS)
        if (apart or (thing.chunk and chunk.head in v.PEOPLE)) and thing.depth < _MAX_DEPTH:
            self.focus = thing
        return thing

    def choose_owner(self, link: Link, chunk: Chunk) -> Thing:
        if link.words == "of" and self.latest.depth < _MAX_DEPTH:
            return self.latest
        focus, subject = self.focus, self.subject
        personal = bool(self.pending_words(*_VERBS)) or chunk.head in v.CLOTHES
        if personal and subject.is_animate and not focus.is_animate:
            self.focus = subject
        elif not personal and link.kind not in ("has", "on", "inside"):
            if not self.pending_words("REL"):
                self.focus = subject
        return self.focus
