"""Cut a text into the things that it lists, and a request into what it asks for and excludes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from groundling.language import vocabulary as v
from groundling.language.chunks import Chunk, chunk
from groundling.language.framing import without_frame
from groundling.language.lexicon import is_plural
from groundling.language.request import Span
from groundling.language.tagging import tag
from groundling.language.tokens import Token

_SEPARATORS = v.CONJUNCTIONS | {",", ";", ".", "?", "!", "\n"}
_WORN = v.CLOTHES | v.BODY_PARTS | {"beard"}


@dataclass(slots=True)
class Item:
    """One thing of a list. In "the red and the blue cup", the first borrows the second's noun."""

    tokens: list[Token]
    chunks: list[Chunk]
    borrowed: list[Token] = field(default_factory=list)
    target: Chunk | None = None
    landmark: Chunk | None = None  # the latest, until a place or a look follows it
    link: str = ""  # the kind of relation to that landmark

    @property
    def span(self) -> Span:
        return self.tokens[0].start, self.tokens[-1].end

    def extend(self, chunks: list[Chunk]) -> None:
        for each in chunks:
            word = each.words[0]
            if each.kind == "THING" and not (self.target or self.link):
                self.target = each
            elif each.kind in ("THING", "WHERE"):
                self.landmark = each if each.kind == "THING" else None
            elif word in v.EXCEPTIONS or self.link == "except":
                self.link = "except"
            elif each.kind in ("PREP", "VERB", "ING", "ED"):
                self.link = v.PREPOSITIONS.get(word) or v.VERB_KINDS.get(word, "other")


def _segments(tokens: list[Token], source: str) -> Iterator[tuple[list[Token], list[Token]]]:
    """Each run of words, after the separators that lead to it."""
    separators: list[Token] = []
    run: list[Token] = []
    for i, token in enumerate(tokens):
        if run and {"\n", "|"} & set(source[run[-1].end : token.start]):
            yield separators, run
            separators, run = [Token("\n", token.start, token.start)], []
        neighbours = [each.word for each in tokens[max(i - 1, 0) : i + 2 : 2]]
        joins_colours = token.word in v.CONJUNCTIONS and v.COLOURS.issuperset(neighbours)
        if (token.word in _SEPARATORS and not joins_colours) or (token.word == "-" and not run):
            if run:
                yield separators, run
                separators, run = [], []
            separators.append(token)
        else:
            run.append(token)
    if run:
        yield separators, run


def _is_new_item(item: Item, separators: set[str], chunks: list[Chunk]) -> bool:
    """Whether these chunks name another thing, or go on about the last one."""
    target, landmark, new = item.target, item.landmark, chunks[0]
    if new.kind != "THING" or not target:
        return False
    if separators & {";", ".", "?", "!", "\n"}:
        return True
    if item.link == "except" or (item.link == "between" and landmark):
        return False
    if new.head == "one":  # "the red cup and the blue one", but "the train, the big one"
        return separators != {","}
    if new.head == target.head:
        return True
    has_article = new.tokens[0].tag == "DET"
    if new.head in _WORN:  # "man, blue shirt" and "white shirt and jeans", but "person, helmet"
        is_terse = not has_article and len(item.tokens) + len(new.tokens) + len(chunks) > 3
        wears = target.head in v.PEOPLE | v.ANIMALS | v.GARMENTS and not is_plural(target.noun)
        return not (landmark or (wears and is_terse))
    if not landmark:
        return True
    if new.head in v.PEOPLE:
        return landmark.head not in v.PEOPLE and (target.head in v.PEOPLE or item.link != "near")
    is_parallel = new.words[0] == target.words[0] != landmark.words[0] and has_article
    is_placed = new.words[0] == target.words[0] and len(chunks) > 2
    ends_list = item.link in ("on", "inside") and (has_article or separators == {","})
    return is_parallel or is_placed or ends_list


def split_list(tokens: list[Token], source: str) -> Iterator[Item]:
    """The things that a text lists: just one, for most texts."""
    item = None
    for separators, run in _segments(tokens, source):
        phrase = without_frame(run)
        tag(phrase, is_request=True)
        chunks = chunk(phrase)
        if item and _shares_noun(item, chunks[0]):
            nouns = next(i for i, token in enumerate(phrase) if token.tag == "NOUN")
            item.borrowed = chunks[0].tokens[nouns:]
        if (
            item
            and not item.borrowed
            and not _is_new_item(item, {t.word for t in separators}, chunks)
        ):
            item.tokens += separators + run
        else:
            yield from [item] if item else []
            item = Item(phrase, chunks)
        item.extend(chunks)
    yield from [item] if item else []


def _shares_noun(item: Item, following: Chunk) -> bool:
    """Whether this is "the red and the blue cup" or "left and right giraffe"."""
    first, opening = item.chunks[0], following.tokens[0].tag
    is_alone = first.kind in ("LOOK", "WHERE") and len(first.tokens) == len(item.tokens)
    is_parallel = first.tokens[0].tag == opening and opening in ("DET", "PLACE", "ORD")
    return is_alone and is_parallel and following.kind == "THING"


def split_exclusions(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    """What is asked for, and what follows a word such as "except"."""
    is_open = False  # several things are asked for, so "but" and "besides" take some away
    for i, (token, following) in enumerate(pairwise(tokens)):
        word = token.word
        denies = word == "not" and following.word in v.DETERMINERS
        if denies or word in v.EXCEPTIONS or (is_open and word in ("but", "besides")):
            asked = tokens[:i]
            while asked and asked[-1].word in (*v.RELATIVES, *v.AUXILIARIES, *_SEPARATORS, "("):
                asked.pop()
            return asked, tokens[i + 1 :]
        is_open |= i < 4 and (word in v.UNIVERSALS or is_plural(word))
    return tokens, []
