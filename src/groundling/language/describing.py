"""Fill in a Request from a thing that the reader found."""

import re
from collections.abc import Iterable

from groundling.language import vocabulary as v
from groundling.language.attributes import implied_attributes, read_attributes
from groundling.language.chunks import Chunk
from groundling.language.lexicon import is_plural, lemma
from groundling.language.places import read_places
from groundling.language.request import Relation, Request
from groundling.language.things import Link, Thing
from groundling.language.tokens import Token
from groundling.language.triads import build_triads

_MAX_WORDS = 30  # in a description; text encoders read little more
_NEW = v.word_set("a an one another other second")
_MAX_LEAD = 10  # of those, before the noun phrase


def join(tokens: Iterable[Token]) -> str:
    text = " ".join(
        token.word for token in tokens if token.tag != "STOP" and token.word not in "()"
    )
    return text.replace(" 's", "'s").replace(" ,", ",").replace(" :", ":").strip(" ,:-")


def _split_portion(chunk: Chunk) -> tuple[list[Token], list[Token]]:
    """Split "the left half of | a pizza". Most chunks have nothing before the bar."""
    cut = chunk.words.index("of") + 1 if "of" in chunk.words else 0
    return chunk.tokens[:cut], chunk.tokens[cut:]


def _picks_one(chunk: Chunk) -> bool:
    """Whether this is "one of the dogs" or "the larger of the two dogs"."""
    portion, main = _split_portion(chunk)
    if not portion or not is_plural(chunk.noun):
        return False
    word, tag = portion[-2].word, portion[-2].tag
    counted = any(token.tag == "NUM" for token in main)
    compares = word.endswith(("er", "est", "most")) or counted
    return word == "one" or tag == "ORD" or (tag in ("PLACE", "ADJ") and compares)


def _without_places(tokens: list[Token]) -> list[Token]:
    """Drop articles, counts and places, with the fillers that follow them: "left hand side"."""
    kept: list[Token] = []
    placing = False
    for token in tokens:
        fills = placing and token.word in (*v.PLACE_FILLERS, "hand") and token is not tokens[-1]
        placing = fills or token.tag == "PLACE"
        if not (
            placing or token.tag in ("DET", "NUM", "ORD") or token.word in ("very", "one", "ones")
        ):
            kept.append(token)
    return kept


def _name(tokens: list[Token], head: str) -> str:
    """The class name: "sheep dog" for "big brown sheep dogs"."""
    words: list[str] = []
    for token in tokens:
        word = token.word
        incidental = word in v.SIZES or word == "other" or v.COLOURS.issuperset(word.split("-"))
        if head in v.PEOPLE and (lemma(word) in v.CLOTHES or word == "hair"):
            words = []  # "blue shirt guy"
        elif token.tag == "NOUN" or (token.tag == "ADJ" and not incidental):
            words += word.split()
    return " ".join([*words[:-1], head]) if head else ""


def _split_worn(tokens: list[Token], head: str) -> tuple[list[Link], list[Token]]:
    """The link within "blue shirt guy" or "hatless man", and the words that are left."""
    for i, token in enumerate(tokens[:-1] if head in v.PEOPLE else ()):
        noun = re.sub("-?(less|ed)$", "", token.word)
        if lemma(noun) in (*v.CLOTHES, "hair", "beard") and token.word not in v.SCALES:
            lacks = token.word.endswith("less")
            first = i if lacks else 0
            words = [*tokens[first:i], Token(noun, token.start, token.end, "NOUN")]
            worn = Thing(Chunk("THING", 0, 0, words), 0, 0)
            link = Link("without" if lacks else "with", "has", lacks, [worn])
            return [link], tokens[:first] + tokens[i + 1 :]
    return [], tokens


def _split_kind(tokens: list[Token], head: str) -> tuple[list[Token], str]:
    """A noun phrase's describing words, and its class: "red wooden" and "coffee cup"."""
    if not head:
        return tokens, ""
    *modifiers, noun = [token for token in tokens if token.word != "of"]
    # Adjectives such as "solar" and "electric" name a class, as nouns do.
    naming = [
        token
        for token in modifiers
        if token.word not in v.SCALES
        and (token.tag == "NOUN" or token.word.endswith(("al", "ic", "lar", "ary")))
    ]
    words = [word for token in (*naming, noun) for word in token.word.split()]
    kind = "person" if head in v.ANYONE else " ".join([*words[:-1], head])
    return [
        token for token in modifiers if token not in naming
    ], "" if head in v.STAND_INS else kind


def _head(thing: Thing, chunk: Chunk) -> str:
    if chunk.head in ("one", "other", *v.INDEFINITES):
        return ""
    holds_drink = {"wine", "drinking", "beer", "shot", "water"}.intersection(chunk.words)
    if chunk.head == "glasses" and (
        holds_drink or (thing.links[:1] and thing.links[0].words == "of")
    ):
        return "glass"
    return chunk.head


def _quantity(chunk: Chunk, head: str) -> tuple[bool, int | None]:
    """Whether there are several, and how many if the text says."""
    portion, _ = _split_portion(chunk)
    numbers = [t.word for t in chunk.tokens[:3] if t.tag == "NUM" and len(t.word) <= 3]
    count = (v.NUMBERS.get(numbers[0]) or int(numbers[0])) if numbers else None
    if _picks_one(chunk):
        return False, 1
    if chunk.words[:1] in (["every"], ["each"], ["both"]):
        return True, 2 if chunk.words[0] == "both" else None
    plural = bool(head) and not chunk.noun.endswith(f" {head}") and chunk.noun != head
    if portion:
        unit = portion[-2].word
        if lemma(unit) in v.GROUPS:
            plural = head not in v.PAIRED
        elif portion[-2].tag != "DET":  # "two slices of pizza", but "half of the grapes"
            plural = unit != lemma(unit) or unit in v.NUMBERS
    if count and count > 1:
        # A number before a singular is a label ("42 bus"), unless the plural looks the same.
        same_plural = head in v.PAIRED or head.endswith(v.UNCHANGING_PLURALS) or not head
        plural = plural or (same_plural and count <= 20) or numbers[0] in v.NUMBERS
        count = count if plural else None
    return plural or not v.PLURAL_DETERMINERS.isdisjoint(chunk.words), count


def describe(
    thing: Thing, source: str, tokens: list[Token], denied: set[int], like: str = ""
) -> Request:
    """`tokens` are those of the whole `source`; `denied` indexes the negated ones.

    A thing without a noun, such as "the other one", takes the kind `like`.
    """
    chunk = thing.chunk or Chunk("LOOK", thing.first, thing.first, [])
    head, looks = _head(thing, chunk), [token for run in thing.looks for token in run][:_MAX_WORDS]
    portion, main = _split_portion(chunk)
    own = _without_places(main)
    name = _name(own, head)
    worn, unworn = _split_worn(own or main, head)
    modifiers, kind = _split_kind(unworn, head)
    kind = kind or (like if chunk.head in ("", "one", "other") else "")
    placing = chunk.tokens
    if portion and not _picks_one(chunk):
        # "The back of a chair" is a part of the chair, and no place.
        placing = portion[:-2] + main
        if portion[-2].tag not in ("NUM", "DET"):
            own = _without_places(portion[:-2]) + portion[-2:] + main
    if thing.is_part and head in v.BODY_PARTS:
        placing, own = [], [token for token in main if token.tag != "DET"]  # "with left hand up"
    places = read_places([placing, *thing.places])
    relations = tuple(
        Relation(
            link.words,
            link.kind,
            tuple(
                describe(landmark, source, tokens, denied, "" if link.kind == "has" else kind)
                for landmark in link.landmarks
            ),
            link.negated,
        )
        for link in (*worn, *thing.links)
    )

    first = max(thing.first, chunk.first - _MAX_LEAD)
    about = range(first, min(thing.last, first + _MAX_WORDS))
    if chunk.first in denied or not about:  # the hat of "without a hat" is still a hat
        description = join(chunk.tokens)
    else:
        description = join(tokens[i] for i in about if i not in denied)
    adjectives = [t.word for t in own + looks if t.tag == "ADJ" and t.word != "other"]
    only_name = len(name.split()) == len(join(chunk.tokens).split())
    is_patterned = not v.PATTERNS.isdisjoint(chunk.words[:-1])  # describes, as a colour does
    plural, count = _quantity(chunk, head)
    span = (chunk.tokens[0].start, chunk.tokens[-1].end) if chunk.tokens else (0, 0)
    runs = [modifiers, *thing.looks, *thing.states][:_MAX_WORDS]
    bare = bool(head) and only_name and not (places or relations or looks or is_patterned)
    return Request(
        text=source[span[0] : span[1]],
        span=span,
        head=head,
        name=name,
        subject=join(own + [token for token in looks if token.tag != "DET"]),
        description=description,
        plural=plural,
        bare=bare,
        count=count,
        places=places,
        # "Not red" is an attribute, though it has a relation's triad.
        relations=tuple(
            r for r in relations if r.landmarks[0].head or not (r.negated and r.kind == "has")
        ),
        triads=build_triads(head, adjectives, places, relations[len(worn) :]),
        every=plural or bare or not v.UNIVERSALS.isdisjoint(chunk.words),
        kind=kind,
        is_person=kind.rpartition(" ")[2] in v.PEOPLE,
        is_new=not _NEW.isdisjoint(chunk.words[:2]),
        attributes=(
            *implied_attributes(head),
            *(a for run in runs for a in read_attributes(run, kind)),
        ),
        exclusions=tuple(describe(x, source, tokens, set(), kind) for x in thing.excluded),
    )
