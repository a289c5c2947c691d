"""Fill in a Request from a thing that the reader found."""

import re
from dataclasses import replace
from itertools import pairwise

from groundling.language import vocabulary as v
from groundling.language.attributes import read_attributes
from groundling.language.chunks import Chunk
from groundling.language.lexicon import is_plural, lemma, number
from groundling.language.places import directions, read_places
from groundling.language.request import SELF, UNKNOWN, Place, Relation, Request, Triad
from groundling.language.things import Link, Thing
from groundling.language.tokens import Token, join, span_of

_MAX_WORDS = 30  # that describe one thing; text encoders read little more
_FILLERS = v.PLACE_FILLERS | {"hand"}
_WEARABLE = v.GARMENTS | {"hair"}


def _without_places(tokens: list[Token]) -> list[Token]:
    """Drop articles, counts and places, with the filler after a place: "left side"."""
    fillers = [b for a, b in pairwise(tokens[:-1]) if a.tag == "PLACE" and b.word in _FILLERS]
    kept = [token for token in tokens if token.tag not in ("DET", "NUM", "ORD", "PLACE")]
    return [token for token in kept if token not in fillers and token.word not in ("one", "ones")]


def _split_worn(tokens: list[Token], head: str) -> tuple[list[Link], list[Token]]:
    """The link within "blue shirt guy" or "hatless man", and the words that are left."""
    for i, token in reversed(list(enumerate(tokens[:-1] if head in v.PEOPLE else ()))):
        noun, lacks = re.sub("-?(less|ed)$", "", token.word), token.word.endswith("less")
        if lemma(noun) in (*v.CLOTHES, "hair", "beard") and token.word not in v.GRADED:
            first = i if lacks else 0
            words = [*tokens[first:i], Token(noun, token.start, token.end, "NOUN")]
            link = Link("with", "has", lacks, [Thing(Chunk("THING", words))])
            return [link], tokens[:first] + tokens[i + 1 :]
    return [], tokens


def _noun(tokens: list[Token], head: str) -> str:
    return " ".join([*join(tokens).split()[:-1], head]) if head else ""


def _names_kind(token: Token, head: str) -> bool:
    """Whether a word names a class, as in "solar panel" and "cooling fan", or only describes."""
    if token.word.endswith("ing") and token.tag == "ADJ":  # "running shoe", but "running dog"
        return head not in v.ANIMATE and token.word not in v.HEADING_VERBS
    is_graded = token.word in v.GRADED and lemma(token.word) != head
    return not is_graded and (token.tag == "NOUN" or token.word.endswith(("al", "ic", "lar")))


def _quantity(chunk: Chunk, head: str, unit: str) -> tuple[bool, int | None]:
    """Whether there are several, and how many if the text says. `unit` is the word before "of"."""
    numbers = (token.word for token in chunk.tokens[:3] if token.tag == "NUM")
    said = next(numbers, "2" if "both" in chunk.words else "")
    plural = chunk.noun not in (head, "", "one", *v.INDEFINITES)
    if unit and unit not in v.DETERMINERS:  # "two slices of pizza", but "half of the grapes"
        plural = head not in v.PAIRED if lemma(unit) in v.GROUPS else is_plural(unit)
    # A number before a singular is a label ("42 bus"), unless the plural looks the same.
    same_plural = head in v.PAIRED or head.endswith(v.UNCHANGING_PLURALS) or not head
    plural |= 1 < number(said) <= 20 and (said in v.NUMBERS or unit == said or same_plural)
    count = number(said) if plural or number(said) == 1 else 0
    return plural or not v.PLURAL_DETERMINERS.isdisjoint(chunk.words), count or None


def _relation_word(link: Link) -> str:
    """One word for a relation, since the paper methods look each word up in a vocabulary."""
    first, last = link.words.split()[0], link.words.split()[-1]
    if link.negated and last != "from":  # "far from" says so itself
        return "without" if link.kind == "has" else "not"
    is_side = last == "of" and first != "of"  # "to the left of"
    return link.kind if is_side else first if last in ("to", "from") else last


def _triads(target: str, links: list[Link], places: list[Place], looks: list[str]) -> list[Triad]:
    """One for each cue, in Sun et al.'s order of preference: relations, places, adjectives."""
    ordinals = {rank: word for word, rank in v.ORDINALS.items() if rank > 1}
    cues = [word for way, rank in places for word in (ordinals.get(rank), way) if word]
    triads = [
        Triad(target, landmark.chunk.head or UNKNOWN, _relation_word(link))
        for link in links
        for landmark in link.landmarks
    ]
    triads += [Triad(target, target, cue) for cue in cues + looks]
    return list(dict.fromkeys(triads)) or [Triad(target, target, SELF)]


def describe(thing: Thing, source: str, like: str = "") -> Request:
    """A thing with no noun, such as "the other one", takes the kind `like`."""
    chunk, looks = thing.chunk, [token for run in thing.looks for token in run][:_MAX_WORDS]
    head = "" if chunk.head in ("one", "other", *v.INDEFINITES) else chunk.head
    head = "glass" if head == "glasses" and v.DRINKS & {*chunk.words} else head
    cut = chunk.words.index("of") + 1 if "of" in chunk.words else 0  # "left half of | a pizza"
    portion, main = chunk.tokens[:cut], chunk.tokens[cut:]
    unit = portion[-2].word if portion else ""
    own, placing = _without_places(main), chunk.tokens
    plural, count = _quantity(chunk, head, unit)
    worn, unworn = _split_worn(own or main, head)
    compares = unit.endswith(("er", "st", "middle")) and portion[-2].tag != "NOUN"
    if is_plural(chunk.noun) and (compares or unit == "one" or unit in v.ORDINALS):
        plural, count = False, 1  # "one of the dogs", "the larger of the two"
    elif portion:
        placing = portion[:-2] + main  # "the back of a chair" is a part of it, and no place
        if portion[-2].tag not in ("NUM", "DET"):
            own = _without_places(portion[:-2]) + portion[-2:] + main
    if v.DISTANCES & {*chunk.words} and thing.links and thing.links[0].words in ("to", "from"):
        thing.links[0].kind = "closest" if thing.links[0].words == "to" else "farthest"
        placing = []  # "the closest cup to the door" is not the one nearest the camera
    placed = [placing, *thing.places]
    places, rank = read_places(placed), 1
    is_ranked = any(link.kind in ("closest", "farthest") for link in thing.links)
    if is_ranked and not any(map(directions, placed)):  # "second closest to"
        ordinals = [t.word for run in (main, *thing.places) for t in run if t.tag == "ORD"]
        places, rank = (), max([1, *map(number, ordinals)])

    incidental = {*v.SIZES, *v.COLOURS, *v.POINTERS} - {chunk.noun}
    named = [t for t in unworn if t.tag in ("NOUN", "ADJ") and t.word not in incidental]
    name = _noun(named, head)
    naming = [token for token in unworn if head and _names_kind(token, head)]
    kind = "" if head in v.STAND_INS else "person" if head in v.ANYONE else _noun(naming, head)
    kind = like if chunk.head in ("", "one", "other") else kind
    is_person = kind.rpartition(" ")[2] in v.PEOPLE and not kind.endswith(" batter")
    runs = [[token for token in unworn if token not in naming], *thing.looks, *thing.states]

    relations: list[Relation] = []
    for link in (each for each in (*worn, *thing.links) if each.can_be_checked(thing)):
        lent = "" if link.kind == "has" else kind
        landmarks = tuple(describe(each, source, lent) for each in link.landmarks)
        is_or = link.is_alternative and bool(relations)
        relations.append(Relation(link.wording, link.kind, landmarks, link.negated, rank, is_or))
    adjectives = [t.word for t in own + looks if t.tag == "ADJ" and t.word not in v.SIZES]
    is_plain = not (places or worn or thing.links or looks or v.PATTERNS & {*chunk.words[:-1]})
    bare = is_plain and len(name.split()) == len(join(chunk.tokens).split()) > 0
    span = span_of(chunk.tokens)
    return Request(
        text=source[span[0] : span[1]],
        span=span,
        head=head,
        name=name,
        subject=join(own + [t for t in looks if t.tag != "DET" and t.word != "one"]),
        description=join(chunk.tokens),
        plural=plural,
        bare=bare,
        count=count,
        places=places,
        relations=tuple(relations),
        triads=tuple(_triads(head or UNKNOWN, thing.links, [*places], adjectives)),
        every=plural or bare or not v.UNIVERSALS.isdisjoint(chunk.words),
        kind=kind,
        is_person=is_person,
        is_extreme=len(places) == 1 and any(t.word in v.EXTREMES for run in placed for t in run),
        is_new=not v.NEW.isdisjoint(chunk.words[:2]),
        attributes=tuple(read_attributes(runs[:_MAX_WORDS], kind, is_person)),
    )


def as_request(found: Request) -> Request:
    """What a phrase means when it is the whole request: whom it points at, and at how many."""
    found, opening = replace(found, is_request=True), found.description.partition(" ")[0]
    if opening in (*v.DETERMINERS, "that") or found.count:
        return replace(found, every=found.plural or opening in v.UNIVERSALS)
    # People say "blue shirt" to point at a person, but "jacket on a chair" for the jacket.
    is_apart = found.name != found.head or {"on", "inside"} & {r.kind for r in found.relations}
    is_itself = found.every or any(each.words == "of" for each in found.relations)  # "girl's hair"
    if found.head in _WEARABLE and (found.attributes or not is_apart) and not is_itself:
        looks = tuple(each for each in found.attributes if not each.words.endswith("ing"))
        garment = replace(found, description=found.subject, is_request=False, attributes=looks)
        garment = replace(garment, places=(), relations=(), exclusions=())
        relations = (Relation("wearing", "has", (garment,)), *found.relations)
        return replace(found, kind="person", is_person=True, attributes=(), relations=relations)
    singles_out = bool(found.places) or any(each.words.endswith("est") for each in found.attributes)
    singles_out |= not found.relations and found.triads[0].reference not in (found.head, UNKNOWN)
    for relation in found.relations:
        words = relation.landmarks[0].description.split(" ")
        is_terse = not (relation.negated or words[0] in v.DETERMINERS or words[-1].endswith("s"))
        # Someone who points leaves out articles: "guy in blue shirt".
        has = relation.kind == "has" or (relation.words, relation.kind) == ("of", "other")
        singles_out |= not has or (is_terse and found.head in v.WOMEN | v.MEN)
    return replace(found, every=found.every or (bool(found.head) and not singles_out))
