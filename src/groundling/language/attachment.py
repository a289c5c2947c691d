"""Decide what each chunk describes: which thing owns a place, a look or a landmark."""

from groundling.language import vocabulary as v
from groundling.language.chunks import Chunk
from groundling.language.things import VERBS, Joint, Link, Thing
from groundling.language.tokens import Token

_MAX_DEPTH = 3  # of landmarks within landmarks
_MAX_LINKS = 12  # on one thing; in a caption, a longer list goes on as things of their own
_MAX_JOINT = 6
_END = Chunk("STOP", 0, 0, [Token("", 0, 0, "STOP")])
_CONTACT = ("has", "on", "inside")
_TOWARDS = v.word_set("at to toward towards facing faces for from away_from close_to near into")


class Reader:
    """Reads chunks in order. A request has one subject; a caption has one or more a clause."""

    def __init__(self, chunks: list[Chunk], is_request: bool) -> None:
        self.chunks, self.is_request = chunks, is_request
        self.things: list[Thing] = []  # subjects and landmarks, in order of mention
        self.denied: set[int] = set()  # indices of negated tokens
        self.joint = Joint()
        self.index = 0
        self.start_clause(0)
        readers = {"THING": self.read_thing, "WHERE": self.read_place, "LOOK": self.read_look}
        while self.index < len(chunks):
            readers.get(self.at(0).kind, self.read_other)(self.at(0))
            self.index += 1
        self.close_joint()

    def at(self, offset: int) -> Chunk:
        index = self.index + offset
        return self.chunks[index] if 0 <= index < len(self.chunks) else _END

    def start_clause(self, first: int) -> None:
        self.subject = Thing(None, first, first)
        self.latest = self.subject
        self.focus = self.subject  # what a following place or look would describe
        self.last_link: tuple[Thing, Link] | None = None  # what "and" would repeat, and its owner
        self.has_order = False  # the clause began with a verb: "add", "we saw"

    def close_joint(self, through: Chunk | None = None) -> None:
        """Forget the joint. If it negates, strike it out, up to the end of `through`."""
        if self.joint.negates:
            self.denied.update(range(self.joint[0].first, (through or self.joint[-1]).last))
        self.joint = Joint()

    def extend(self, thing: Thing | None) -> None:
        """Count the text so far as being about this thing and its owners."""
        while thing is not None:
            thing.last, thing = self.at(0).last, thing.owner

    def read_other(self, chunk: Chunk) -> None:
        kind = chunk.kind
        goes_on = kind == "SUB" and self.at(1).kind in ("ING", "ED", "NEG")  # "while holding"
        if kind in ("STOP", "SUB") and not (self.is_request or goes_on):
            self.close_joint()
            self.start_clause(chunk.last)
            return
        if kind == "PRON":
            if chunk.words[0] in v.VIEWERS:
                self.note_nearness(chunk)
            self.close_joint(chunk)
        elif kind in ("STOP", "SUB", "COMMA", "CONJ") or len(self.joint) > _MAX_JOINT:
            self.close_joint()
        elif kind == "NEG" and chunk.words != ["no"] and self.joint.words(*VERBS):
            self.close_joint()  # "standing, not sitting"
        if kind in ("COMMA", "STOP", "AUX", "VERB") and self.at(-1).kind != "REL":
            self.focus = self.subject
        if kind in (*VERBS, "PRON", "ADV"):
            self.extend(self.focus)
        if kind in ("ING", "ED"):
            self.note_state(chunk)
        if kind not in ("PRON", "ADV"):
            self.joint.append(chunk)

    def note_state(self, verb: Chunk) -> None:
        """A posture, or a participle with no object, says how a thing looks: "woman smiling"."""
        word, following = verb.words[0], self.at(2 if self.at(1).kind == "PREP" else 1)
        has_object = following.kind in ("THING", "LOOK", "PRON") or word in v.HEADING_VERBS
        if not has_object or (word in v.SCALES and not self.joint.negates):
            owner = self.focus if self.focus.is_animate else self.subject
            if verb.kind == "ED" and word not in v.SCALES and not self.joint:
                owner = self.latest  # "with an arm raised"
            owner.states.append([*self.joint.ends_with("NEG"), *verb.tokens])

    def note_nearness(self, viewer: Chunk) -> None:
        """Being "close to us" is being in front."""
        for token in self.joint.ends_with("PREP"):
            depth = {"near": "front", "close to": "front", "far from": "back"}.get(token.word)
            if depth and not self.joint.negates:
                self.focus.places.append(
                    [Token(depth, token.start, viewer.tokens[-1].end, "PLACE")]
                )

    def read_look(self, chunk: Chunk) -> None:
        """Adjectives without a noun: "man *in red*", "the bus is *blue*"."""
        lead = self.joint.ends_with("PREP", "ING")
        worn = not lead or lead[0].word in ("in", "with", "wearing", "on") or lead[0].tag == "ING"
        subject = self.subject
        if self.joint.negates or not worn or self.awaits_second_landmark():
            self.add_landmark(chunk)
        elif not (lead or subject.chunk or subject.links or subject.looks) and self.is_request:
            subject.chunk = chunk
        elif not self.joint and self.latest.is_part and chunk.words[-1] not in v.SIZES:
            self.latest.looks.append(chunk.tokens)  # "with its mouth *open*"
            self.extend(self.latest)
        else:
            if self.joint.words("PREP") and subject.is_animate and not self.focus.is_animate:
                self.focus = subject
            self.focus.looks.append(lead + chunk.tokens)
            self.focus.places.append(chunk.tokens)  # "cow, biggest"
        self.extend(self.focus)
        self.close_joint(chunk)

    def read_place(self, chunk: Chunk) -> None:
        word, after, landmark = chunk.words[-1], self.at(1), self.at(2)
        tokens = self.joint.ends_with("PREP") + chunk.tokens
        link = after.words[0]
        compares = (link == "to" and word in v.NEARER) or (
            link.endswith("from") and word in v.FARTHER
        )
        follows = link == "the" or (self.at(-1).kind == "THING" and after.head not in v.CLOTHES)
        if word in v.NEARER and follows and after.kind == "THING":  # "chair nearest the door"
            if not _is_picture(after, chunk):
                self.joint.append(chunk)
                return
            self.index += 1
        elif word in v.NEARER | v.FARTHER and link in ("to", "on") and landmark.kind == "WHERE":
            return  # "farthest to the left" is only left
        elif link == "of" or compares:
            if _is_picture(landmark, chunk) or landmark.words[-1] in ("center", "centre", "middle"):
                self.index += 2
            elif landmark.kind in ("STOP", "PRON") and word not in ("left", "right"):
                tokens = []  # "box with paper on top of it"
            elif landmark.kind in ("THING", "LOOK", "WHERE") and chunk.tokens[-1].tag != "ORD":
                if tokens[0].word in ("at", "in") and word in ("top", "bottom", "middle"):
                    self.place_owner(chunk).places.append(tokens)  # "at the top of the pile"
                self.joint.append(chunk)
                return
        said = self.joint.words(*VERBS, "PREP")
        is_heading = said and said[0] in v.HEADING_VERBS and not {"on", "in", "at"} & set(said)
        if self.joint.words("WHERE"):  # "next to the left of the middle one"
            self.add_landmark(chunk)
        elif self.joint.negates and not is_heading:
            excluded = Thing(chunk, chunk.first, chunk.last)
            self.place_owner(chunk).excluded.append(excluded)
        elif not is_heading:
            owner = self.place_owner(chunk)
            owner.places.append(tokens)
            self.extend(owner)
        self.extend(self.subject)
        self.close_joint(self.at(0))

    def place_owner(self, place: Chunk) -> Thing:
        if self.latest.head in v.SCENERY and place.words[-1] in ("background", "distance"):
            return self.latest  # "a hiker with mountains in the background"
        owner = self.focus if self.joint else self.subject
        while owner.is_part and owner.owner:  # "the face of the girl on the left"
            owner = owner.owner
        return owner

    def is_about_picture(self, chunk: Chunk) -> bool:
        """Whether this is "an aerial photo of", "in this picture" or "looking at the camera"."""
        said = "".join(self.joint.words("PREP", *VERBS)[-1:])
        indefinite = chunk.words[0] in ("a", "an")
        if chunk.noun in ("camera", "viewer"):
            return said in _TOWARDS and not indefinite
        if chunk.head not in v.PICTURES and chunk.noun not in v.PICTURES:
            return False
        if said:
            return said in ("in", "of", "out of", "from") and not indefinite
        if self.subject.chunk or any(token.tag == "PLACE" for token in chunk.tokens):
            return False
        after = self.at(1).words[0]
        if self.is_request:
            return after == "of" and chunk.words[0] != "the" and chunk.head != "frame"
        introduces = after in ("of", "with", "shows", "showing", "from", "depicts", ":")
        return (introduces and chunk.head != "frame") or chunk.head == "view"

    def read_thing(self, chunk: Chunk) -> None:
        if self.is_about_picture(chunk):
            self.note_nearness(chunk)
            self.close_joint(chunk)
            if self.subject.chunk is None and self.at(1).kind in ("PREP", *VERBS):
                self.index += self.at(2).kind != "WHERE"
                self.subject.first = self.at(0).last
            return
        if chunk.head in v.MEASURES and (self.subject.chunk or not self.is_request):
            self.close_joint(chunk)  # "for ten minutes"
            return
        stands_in = chunk.noun == "one" and len(chunk.tokens) > 1
        if (
            stands_in
            and self.subject.chunk
            and not (self.joint.relates or self.joint.words("CONJ"))
        ):
            self.subject.looks.append([token for token in chunk.tokens if token.tag == "ADJ"])
            self.subject.places.append(chunk.tokens)  # "the train, the big one"
            self.close_joint()
            return
        possessors: list[Chunk] = []  # "the woman's dog's collar"
        while self.at(1).kind == "POSS" and self.at(2).kind == "THING" and len(possessors) < 2:
            possessors.append(chunk)
            self.index += 2
            chunk = self.at(0)
        if self.at(1).kind == "POSS" and self.at(2).words[-1] in ("left", "right"):
            self.joint += [self.at(2), Chunk("PREP", 0, 0, [Token("of", 0, 0, "PREP")])]
            self.index += 2  # "to the man's left"
        first = (possessors[0] if possessors else chunk).first
        thing = (
            self.add_subject(chunk, first) if self.is_subject(chunk) else self.add_landmark(chunk)
        )
        thing.first = min(thing.first, first)
        self.things.append(thing)
        self.latest = thing
        self.extend(thing)
        self.close_joint(chunk)
        for possessor in reversed(possessors):
            holder = Thing(possessor, possessor.first, possessor.last, thing, thing.depth + 1)
            thing.links.append(Link("of", "part", False, [holder]))
            self.things.append(holder)
            thing = holder

    def is_subject(self, chunk: Chunk) -> bool:
        joint, subject = self.joint, self.subject
        if subject.chunk is None:
            verb = joint.ends_with("VERB", "AUX")
            if verb and verb[0].word not in v.VERB_KINDS and not joint.negates:
                self.has_order = True  # "find the dog", "there is a dog"
                return True
            return not joint.relates and not (joint.words("CONJ") and self.last_link)
        if self.is_request or self.awaits_second_landmark():
            return False
        if len(subject.links) >= _MAX_LINKS or (self.has_order and joint.ends_with("VERB")):
            return True
        if joint.relates:
            return False
        if not joint.words("CONJ", "COMMA"):  # "man blue shirt", but "add flour salt"
            return self.has_order and self.last_link is None
        if chunk.head in v.CLOTHES and subject.is_animate:
            return False
        if self.last_link is None or subject.places:
            return True
        # After "and", a list may go on, or a new clause may start: "and *a woman* is smiling".
        if self.at(1).kind in ("AUX", "VERB"):
            return subject.is_animate
        has_own_place = self.at(1).kind == "PREP" and self.last_link[1].kind != "has"
        return has_own_place or (chunk.head in v.PEOPLE and not self.latest.is_animate)

    def add_subject(self, chunk: Chunk, first: int) -> Thing:
        if self.subject.chunk is not None:
            has_order = self.has_order
            self.start_clause(first)
            self.has_order = has_order
        if self.has_order:
            self.subject.first = first
        self.subject.chunk, self.focus, self.last_link = chunk, self.subject, None
        return self.subject

    def awaits_second_landmark(self) -> tuple[Thing, Link] | None:
        """The "between" that this "and" completes, with its owner."""
        if self.joint.ends_with("CONJ"):
            for owner in (self.subject, self.focus.owner):
                link = owner.links[-1] if owner and owner.links else None
                if owner and link and link.kind == "between" and len(link.landmarks) == 1:
                    return owner, link
        return None

    def add_landmark(self, chunk: Chunk) -> Thing:
        joint = self.joint
        listed = not joint.relates and bool(joint.words("CONJ") or self.has_order)
        if between := self.awaits_second_landmark():
            owner, link = between
        elif listed and self.last_link:  # "wearing a hat and *a scarf*"
            owner, earlier = self.last_link
            # "No hat or scarf" lacks both, but "no dogs and a cat" has the cat.
            begins_anew = chunk.words[0] in ("a", "an") and "and" in joint.words("CONJ")
            is_negated = earlier.negated and (earlier.words == "without" or not begins_anew)
            link = Link(earlier.words, earlier.kind, is_negated)
            if link.negated and joint:
                self.denied.update(range(joint[0].first, chunk.last))
        elif listed and chunk.head not in v.CLOTHES:
            owner, link = self.subject, Link("and", "near", False)
        else:
            link = joint.link_to(
                chunk, self.latest if joint.words("PREP") == ["of"] else self.focus
            )
            owner = self.link_owner(link, chunk)
        if not link.landmarks and len(owner.links) < _MAX_LINKS:
            owner.links.append(link)
        thing = Thing(chunk, chunk.first, chunk.last, owner, owner.depth + 1, link.kind == "has")
        link.landmarks.append(thing)
        self.last_link = owner, link
        # What follows describes a landmark that stands apart, but not one that is worn or sat on.
        apart = link.kind not in _CONTACT and (joint.words("PREP") or not joint.words(*VERBS))
        if link.negated and chunk.kind == "LOOK":
            owner.states.append([token for each in (*joint, chunk) for token in each.tokens])
        if (apart or chunk.head in v.PEOPLE) and thing.depth < _MAX_DEPTH:
            self.focus = thing
        return thing

    def link_owner(self, link: Link, chunk: Chunk) -> Thing:
        latest = self.latest
        on_body = latest.is_part and link.kind != "has" and chunk.head in v.BODY_PARTS
        if (link.words == "of" or on_body) and latest.depth < _MAX_DEPTH:
            return latest  # "cow with a spot on its head"
        if self.joint.words(*VERBS) or chunk.head in v.CLOTHES:
            if self.subject.is_animate and not self.focus.is_animate:
                self.focus = self.subject  # a table wears and holds nothing
        elif link.kind not in _CONTACT and not self.joint.words("REL"):
            self.focus = self.subject
        return self.focus


def _is_picture(chunk: Chunk, place: Chunk) -> bool:
    """Whether "left of ..." ends with the picture itself, or with whoever looks at it."""
    if chunk.head == "screen":
        return place.words[-1] not in ("left", "right", "front", *v.NEARER)
    return chunk.head in v.PICTURES or chunk.words[-1] in v.VIEWERS
