"""Group tagged tokens into noun phrases, place phrases and the words between them."""

from dataclasses import dataclass

from groundling.language import vocabulary as v
from groundling.language.lexicon import is_plural, lemma
from groundling.language.tagging import Tagger
from groundling.language.tokens import EDGE, Token

_MAX_TOKENS = 16  # in one chunk, so that a heap of nouns cannot make one huge phrase
_OPENERS = ("DET", "NUM", "ORD", "ADJ", "NOUN", "PLACE")
_WEARERS = v.word_set("man woman guy person girl boy lady dude")
_DESCRIBING = {*v.COLOURS, *v.SIZES, *v.PATTERNS, *v.POINTERS} - {"colored", "coloured"}
_OWNERS = (v.ANIMATE | v.CLOTHES) - {"baby"}


@dataclass
class Chunk:
    kind: str  # THING, WHERE, LOOK (adjectives), or the tag of its one token
    tokens: list[Token]

    def __post_init__(self) -> None:
        self.words = [token.word for token in self.tokens]
        self.nouns = [token.word for token in self.tokens if token.tag == "NOUN"]
        self.noun = self.nouns[-1].rpartition(" ")[2] if self.nouns else ""  # as written
        self.head = lemma(self.noun)


def _is_place_word(token: Token) -> bool:
    return token.tag in ("DET", "PLACE", "ORD") or token.word in v.PLACE_FILLERS


def _continues(run: list[Token], token: Token, rest: list[Token], in_list: bool) -> bool:
    """Whether a token belongs to the noun phrase under way."""
    last, following = run[-1], rest[0]
    if token.word in v.DISTANCES and following.word.endswith(("to", "from")):
        return last.tag == "DET"  # "back row | closest to the door"
    if last.tag == "NOUN" and not all(map(_is_place_word, run)):
        if token.tag == "ADJ":  # "snow covered hill" and "baby polar bear", but "man | red shirt"
            describes = last.word in _OWNERS or (token.word in _DESCRIBING and "-" not in last.word)
            return following.tag == "NOUN" and not (describes or in_list)
        if token.tag == "NOUN" and last.word in _WEARERS:
            return lemma(token.word) in v.PEOPLE | v.BODY_PARTS  # "man | cap", but "woman skier"
        if in_list and run[0].word not in ("a", "an"):  # "add flour | corn starch | salt"
            is_whole = token.word != "mixture" and (is_plural(last.word) or last.word in v.STAPLES)
            is_name = lemma(token.word) in v.NAME_ENDERS or last.word in v.NAME_STARTERS
            goes_on = following.tag in ("NOUN", "ADJ", "CONJ") and rest[-1].tag != "VERB"
            return token.tag == "NOUN" and not (is_whole or (goes_on and not is_name))
        return token.tag == "NOUN"
    if token.tag in ("CONJ", "COMMA"):  # "black and white dog"
        return last.tag == "ADJ" and following.tag in ("ADJ", "CONJ") and token.word not in "():"
    if token.tag == "ADV":
        return last.tag in ("DET", "NUM", "ADJ") and following.tag in ("ADJ", "PLACE")
    if token.tag == "DET":
        return last.word == "all" or token.word == "few"
    if token.tag == "PLACE" and last.tag == "ADJ":
        return following.tag in ("NOUN", "ADJ") or (len(run) > 1 and following.tag == "PLACE")
    return token.tag in _OPENERS


def _kind(run: list[Token]) -> str:
    tags = {token.tag for token in run}
    if all(map(_is_place_word, run)) and tags & {"PLACE", "ORD"}:
        return "WHERE"
    return "THING" if "NOUN" in tags else "LOOK" if tags & {"ADJ", "NUM"} else "ADV"


def _place_prefix(run: list[Token], earlier: list[Chunk]) -> int:
    """Length of a leading place that belongs to an earlier thing: "man on *left* blue shirt"."""
    length = next((i for i, token in enumerate(run) if not _is_place_word(token)), 0)
    if not earlier or not any(token.tag == "PLACE" for token in run[:length]):
        return 0
    before, noun = earlier[-1], lemma(run[-1].word)
    if before.kind in ("THING", "WHERE", "LOOK") and run[0].tag != "DET":
        return length
    if before.words == ["from"] and any(t.tag == "ORD" for c in earlier[-3:] for t in c.tokens):
        return length  # "second from *left* suitcase"
    # "On the left table" is one phrase, but nobody is on a shirt.
    personal = noun in v.CLOTHES or noun in v.PEOPLE or noun == "hair"
    terse = run[length].tag == "ADJ" and (run[0].tag != "DET" or run[-1].tag != "NOUN")
    return length if before.words[0] in ("on", "in", "at", "to") and (personal or terse) else 0


def _is_partitive(part: Chunk, whole: Chunk, is_first: bool) -> bool:
    """Whether these are "a group of people", "a slice of pizza" or "the back of a chair"."""
    word = part.words[-1]
    if part.kind == "WHERE" or (part.kind == "LOOK" and word not in v.NUMBERS):
        return is_first and word not in ("left", "right") and whole.head != "screen"
    return word in v.DETERMINERS or word in v.NUMBERS or part.head in v.GROUPS | v.PORTIONS


def chunk(tokens: list[Token], is_request: bool) -> list[Chunk]:
    """Tag the tokens, then group them."""
    Tagger(tokens, is_request)
    chunks: list[Chunk] = []
    padded, i, in_list = [*tokens, EDGE], 0, False
    while i < len(tokens):
        run = [tokens[i]]
        if i == 0 or tokens[i - 1].tag == "STOP":
            in_list = any(t.tag == "VERB" and t.word in v.INSTRUCTIONS for t in tokens[i : i + 2])
        opens = run[0].tag in _OPENERS
        while opens and len(run) < _MAX_TOKENS and (end := i + len(run)) < len(tokens):
            if not _continues(run, tokens[end], padded[end + 1 : end + 3], in_list):
                break
            run.append(tokens[end])
        run = run[: _place_prefix(run, chunks) or None]
        chunks.append(Chunk(_kind(run) if opens else run[0].tag, run))
        i += len(run)
        if len(chunks) > 2 and chunks[-1].kind == "THING" and chunks[-2].words == ["of"]:
            joined = [token for each in chunks[-3:] for token in each.tokens]
            if len(joined) <= _MAX_TOKENS and _is_partitive(chunks[-3], chunks[-1], not chunks[3:]):
                chunks[-3:] = [Chunk("THING", joined)]
    return chunks
