"""Decide what each chunk describes: which thing owns a place, a look or a landmark."""

from groundling.language import vocabulary as v
from groundling.language.chunks import Chunk, chunk
from groundling.language.things import VERBS, Joint, Link, Thing, kind_of_owner
from groundling.language.tokens import EDGE, Token, join

_MAX_DEPTH = 3  # of landmarks within landmarks
_MAX_LINKS = 12  # on one thing; in a caption, a longer list goes on as things of their own
_MAX_JOINT = 6
_BREAKS = ("STOP", "SUB", "COMMA", "CONJ", "PRON")  # no relation reaches across these
_END = Chunk("STOP", [EDGE])


class Reader:
    """Reads chunks in order. A request has one subject; a caption has one or more a clause."""

    def __init__(self, tokens: list[Token], is_request: bool) -> None:
        self.chunks, self.is_request = chunk(tokens, is_request), is_request
        self.things: list[Thing] = []  # subjects and landmarks, in order of mention
        self.joint = Joint()
        self.index = 0
        self.start_clause()
        self.target = self.subject  # that of the first clause
        readers = {"THING": self.read_thing, "WHERE": self.read_place, "LOOK": self.read_look}
        while self.index < len(self.chunks):
            readers.get(self.at(0).kind, self.read_other)(self.at(0))
            self.index += 1

    def at(self, offset: int) -> Chunk:
        index = self.index + offset
        return self.chunks[index] if 0 <= index < len(self.chunks) else _END

    def start_clause(self, has_order: bool = False) -> None:
        self.subject = self.latest = Thing(Chunk("", []))
        self.focus = self.subject  # what a following place or look would describe
        self.last_link: tuple[Thing, Link] | None = None  # what "and" would repeat, and its owner
        self.between: tuple[Thing, Link] | None = None  # what "and" would complete
        self.has_order = has_order  # the clause began with a verb: "add", "we saw"

    def read_other(self, chunk: Chunk) -> None:
        kind, word = chunk.kind, chunk.words[0]
        goes_on = kind == "SUB" and self.at(1).kind in ("ING", "ED", "NEG")  # "while holding"
        if kind in _BREAKS or word in v.ASIDES or len(self.joint) > _MAX_JOINT:
            self.joint.clear()
        if kind in ("STOP", "SUB") and not (self.is_request or goes_on):
            self.start_clause()
            return
        # "By a tree and eating" goes back to the subject. "By a man in red and eating" need not.
        returns = kind == "CONJ" and not (self.focus.links or self.focus.states or self.focus.looks)
        if returns or (kind in ("COMMA", "STOP", "AUX", "VERB") and self.at(-1).kind != "REL"):
            self.focus = self.subject
        is_apart = kind == "PRON" and v.APART & {*self.at(-2).words, *self.at(-1).words}
        if is_apart and self.last_link and self.latest.is_worn:
            self.last_link[1].kind = "near"  # "a car with a boy behind it" does not hold him
        if kind in ("ING", "ED") and word not in v.HEADING_VERBS:
            self.read_state(chunk)
        if kind not in ("PRON", "ADV"):
            self.joint.append(chunk)

    def read_state(self, chunk: Chunk) -> None:
        """A posture, or a participle with no object, says how a thing looks: "woman smiling"."""
        owner = self.focus if self.focus.is_animate else self.subject
        is_clause = self.last_link and self.last_link[1].words in ("that", "and")
        if is_clause or (self.latest.is_worn and chunk.kind == "ED" and not self.joint):
            owner = self.latest  # "the box that the cat is sitting in", "with his arms crossed"
        ahead = (self.at(i).kind for i in range(1, _MAX_JOINT))
        following = next((kind for kind in ahead if kind not in ("PREP", "WHERE")), "")
        is_state = following not in ("THING", "LOOK", "PRON", "VERB")
        if chunk.words[0] in v.GRADED:  # a glass that sits on a table has no posture
            is_last = self.at(2) is _END and not self.joint  # "bottle lying down"
            has_body = owner.is_animate or owner.chunk.head in ("", "one")
            is_state = (is_state or not self.joint.negates) if has_body else is_last
        if is_state and owner.states and self.joint.words("CONJ") == ["or"]:
            owner.states[-1] += self.joint[-1].tokens + chunk.tokens  # "sitting or standing"
        elif is_state:
            owner.states.append([x.tokens[0] for x in self.joint if x.kind == "NEG"] + chunk.tokens)

    def read_look(self, chunk: Chunk) -> None:
        """Adjectives without a noun: "man *in red*", "the bus is *blue*"."""
        lead, subject = self.joint.ends_with("PREP", "ING"), self.subject
        worn = not lead or lead[0].word in ("in", "with", "wearing", "on") or lead[0].tag == "ING"
        is_next = not self.joint or self.at(-2).words[:1] == ["whose"]
        if self.joint.negates and worn:
            self.focus.states.append([*(each.tokens[0] for each in self.joint), *chunk.tokens])
        if self.joint.negates or not worn or (self.between and self.joint.ends_with("CONJ")):
            self.add_landmark(chunk)
        elif not (lead or subject.chunk.kind or subject.links or subject.looks) and self.is_request:
            subject.chunk = chunk
        elif is_next and self.latest.is_worn and chunk.words[-1] not in v.SIZES:
            self.latest.looks.append(chunk.tokens)  # "with its mouth *open*", "whose hat is *red*"
        else:
            self.focus.looks.append(lead + chunk.tokens)
            self.focus.places.append(chunk.tokens)  # "cow, biggest"
        self.joint.clear()

    def read_place(self, chunk: Chunk) -> None:
        word, after, landmark = chunk.words[-1], self.at(1), self.at(2)
        tokens, link = self.joint.ends_with("PREP") + chunk.tokens, after.words[0]
        compares = word in v.DISTANCES and link.endswith(("to", "from"))
        relates = (compares or link == "of") and landmark.kind in ("THING", "LOOK")
        has_object = after.kind == "THING" and (link == "the" or self.at(-1).kind == "THING")
        if relates or (word in v.DISTANCES and has_object):  # "chair nearest the door"
            if tokens[0].word in ("at", "in") and word in ("top", "bottom", "middle"):
                self.focus.places.append(tokens)  # "at the top of the pile"
            self.joint.append(chunk)
            return
        is_atop = self.latest.is_worn and not self.subject.is_animate and join(tokens) == "on top"
        if is_atop or (link == "of" and landmark.kind != "WHERE" and word not in ("left", "right")):
            tokens = []  # "cake with berries on top", "box with paper in front of it"
        said = self.joint.words(*VERBS, "PREP")
        is_heading = said and said[0] in v.HEADING_VERBS and not {"on", "in", "at"} & set(said)
        if not (is_heading or self.joint.negates):
            (self.focus if self.joint else self.subject).places.append(tokens)
        self.joint.clear()

    def read_thing(self, chunk: Chunk) -> None:
        subject, after = self.subject, self.at(1)
        introduces = after.words[0] in ("of", "with", "from", ":") and chunk.words[0] != "the"
        is_picture = chunk.head in v.PICTURES and (introduces or after.words[0] in v.SHOWING)
        is_setting = self.joint.words("PREP")[-1:] in (["in"], ["out of"]) and chunk.words[0] != "a"
        is_look = chunk.head == "one" or join(chunk.tokens) in v.GRADED
        if is_picture and not (subject.chunk.kind or self.joint.relates):
            self.index += 1  # "an aerial photo of"
        elif (chunk.head in v.PICTURES and is_setting) or (chunk.head in v.MEASURES and self.joint):
            self.joint.clear()  # "in the left photo", "for ten minutes"
        elif subject.chunk.kind and is_look and not self.joint.relates:
            self.read_look(chunk)  # "the train, the big one", "the chair made of wood"
        else:
            self.add_thing(chunk)

    def add_thing(self, chunk: Chunk) -> None:
        possessors: list[Chunk] = []  # "the woman's dog's collar"
        while self.at(1).kind == "POSS" and self.at(2).kind == "THING" and len(possessors) < 2:
            possessors.append(chunk)
            self.index += 2
            chunk = self.at(0)
        if self.is_subject(chunk):
            if self.subject.chunk.kind or self.has_order:
                self.start_clause(self.has_order)
            self.subject.chunk, self.last_link = chunk, None
            thing = self.focus = self.subject
        else:
            thing = self.add_landmark(chunk)
        self.latest = thing
        self.things.append(thing)
        self.joint.clear()
        for possessor in reversed(possessors):
            owned, thing = thing, Thing(possessor)
            owned.links.append(Link("of", kind_of_owner(owned.chunk, possessor), False, [thing]))
            self.things.append(thing)

    def is_subject(self, chunk: Chunk) -> bool:
        joint, subject = self.joint, self.subject
        if not subject.chunk.kind:
            verb = joint.ends_with("VERB", "AUX")
            if verb and verb[0].word not in v.VERB_KINDS and not joint.negates:
                self.has_order = True  # "add the flour", "there is a dog"
                return True
            return not joint.relates and not (joint.words("CONJ") and self.last_link)
        if self.is_request or (self.between and joint.ends_with("CONJ")):
            return False
        if len(subject.links) >= _MAX_LINKS or (self.has_order and joint.ends_with("VERB")):
            return True
        if joint.relates or (chunk.head in v.CLOTHES and subject.is_animate):
            return False
        if not joint.words("CONJ", "COMMA"):  # "man blue shirt", but "add flour salt"
            return self.has_order and self.last_link is None
        if self.last_link is None or subject.places:
            return True
        # After "and", a list may go on, or a new clause may start: "and *a woman* is smiling".
        is_placed = self.at(1).kind == "PREP" and self.last_link[1].kind != "has"
        acts = self.at(1).kind in ("AUX", "VERB") and subject.is_animate
        return is_placed or acts or (chunk.head in v.PEOPLE and not self.latest.is_animate)

    def add_landmark(self, chunk: Chunk) -> Thing:
        joint = self.joint
        # The "or" of "a hat, a cap or a hood" joins the cap as well.
        ahead = [self.at(1), self.at(2)] if joint.ends_with("COMMA") else []
        conjunctions = Joint(joint + ahead).words("CONJ")
        listed = not joint.relates and bool(conjunctions or self.has_order)
        if self.between and joint.ends_with("CONJ"):
            (owner, link), self.between = self.between, None
        elif listed and self.last_link:  # "wearing a hat and *a scarf*"
            owner, earlier = self.last_link
            # "No hat or scarf" lacks both, but "no dogs and a cat" has the cat.
            begins_anew = chunk.words[0] in ("a", "an") and "and" in conjunctions
            is_negated = earlier.negated and (earlier.words == "without" or not begins_anew)
            link = Link(earlier.words, earlier.kind, is_negated)
        else:
            is_of = joint.words("PREP") == ["of"] and not joint.words("WHERE", *VERBS)
            link = joint.link((self.latest if is_of else self.focus).chunk, chunk)
            owner = self.link_owner(link, chunk)
            self.between = (owner, link) if link.kind == "between" else self.between
        if not link.landmarks and len(owner.links) < _MAX_LINKS:
            owner.links.append(link)
        thing = Thing(chunk, owner.depth + 1, link.kind == "has")
        link.landmarks.append(thing)
        link.is_alternative = not link.negated and bool({"or", "and/or"} & {*conjunctions})
        self.last_link = owner, link
        # What follows describes a landmark that stands apart, but not one that is worn or sat on.
        apart = not link.is_contact and (joint.words("PREP") or not joint.words(*VERBS))
        is_new = bool(joint) or chunk.words[0] == "the"  # not so in "red shirt, tall man"
        if (apart or chunk.head in v.PEOPLE) and is_new and thing.depth < _MAX_DEPTH:
            self.focus = thing
        return thing

    def link_owner(self, link: Link, chunk: Chunk) -> Thing:
        is_put = link.words in ("on", "in", "over", "around") and self.latest.is_worn
        on_body = is_put and chunk.head in v.BODY_PARTS
        if (link.words == "of" or on_body) and self.latest.depth < _MAX_DEPTH:
            return self.latest  # "cow with a spot on its head"
        if self.joint.words(*VERBS) or chunk.head in v.CLOTHES:
            if self.subject.is_animate and self.focus.chunk.head not in (*v.ANIMATE, "one"):
                self.focus = self.subject  # a table wears and holds nothing
        elif not link.is_contact and not self.joint.words("REL"):
            self.focus = self.subject
        return self.focus
