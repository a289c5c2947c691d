"""Cut a text into words that remember where they came from."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from groundling.language import vocabulary as v
from groundling.language.lexicon import FIXED_TAGS, clock_hour, lemma, number
from groundling.language.request import Span
from groundling.language.spelling import correct

_LETTERS = r"(?:[^\W_]|[\u0300-\u036f])+"  # with accents typed as separate marks
_TOKEN = re.compile(
    rf"(?:st|mrs?|ms|dr|oz|lb|tb?sp)\.|w/o\b|\d+[.:]\d+|\b[tv] - [a-z]+"
    rf"|{_LETTERS}(?:(?:-|'(?!s\b)){_LETTERS})*|' ?s\b|(?<=s)'(?=\s)|[.,;:!?&+()\u2013\u2014]"
    r"|(?<!\S)-(?!\S)|\n(?=\r?\n)",  # a blank line ends a sentence, but a wrapped line does not
    re.IGNORECASE,
)
_FIRST_WORDS = {entry.split()[0] for entry in FIXED_TAGS if " " in entry} | {"number"}
_SEPARABLE = {*v.POSITIONS, *v.PLACE_FILLERS, *v.ORDINALS, *v.GRADED, "from", "the", "hand", "and"}


@dataclass(slots=True)
class Token:
    word: str  # lower case and corrected; a fixed expression such as "next to" is one token
    start: int
    end: int
    tag: str = ""


EDGE = Token("", 0, 0, "STOP")  # what a rule sees beyond either end of the text


def _split(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text.replace("\u2019", "'")):
        start, end = match.span()
        word = unicodedata.normalize("NFC", match[0]).lower().replace(" ", "")
        if _SEPARABLE.issuperset(word.removeprefix("non-").split("-")):  # "top-left", "non-red"
            parts = word.split("-")
        else:
            is_name = start > 0 and match[0].istitle()
            parts = (word if is_name else correct(word)).split(" ")
        for part in parts[:-1]:
            yield Token(part, start, start + len(part))
            start += len(part) + ("-" in word)
        yield Token("'s" if word == "'" else parts[-1], start, end)


def _joined_length(upcoming: list[str]) -> int:
    """How many of the upcoming words make one fixed expression."""
    for length in range(len(upcoming), 1, -1):
        start, last = " ".join(upcoming[: length - 1]), upcoming[length - 1]
        is_listed = f"{start} {last}" in FIXED_TAGS or f"{start} {lemma(last)}" in v.COMPOUNDS
        if is_listed or clock_hour(f"{start} {last}") or (start == "number" and number(last)):
            return length
    return 1


def tokenize(text: str) -> list[Token]:
    """Words and punctuation, with each fixed expression as one token."""
    single, i = list(_split(text)), 0
    tokens: list[Token] = []
    while i < len(single):
        upcoming = [token.word for token in single[i : i + 5]]
        n = _joined_length(upcoming) if upcoming[0] in _FIRST_WORDS or number(upcoming[0]) else 1
        if i < 4 and single[i - 1].word == "point":  # "point to the camera" asks for one
            n = 1
        tokens.append(Token(" ".join(upcoming[:n]), single[i].start, single[i + n - 1].end))
        i += n
    return tokens


def join(tokens: Iterable[Token]) -> str:
    text = " ".join(t.word for t in tokens if t.tag != "STOP" and t.word not in "()")
    return re.sub(r" ('s|[,:])", r"\1", text).strip(" ,:-")


def span_of(tokens: list[Token]) -> Span:
    return (tokens[0].start, tokens[-1].end) if tokens else (0, 0)


def words(text: str) -> list[tuple[str, Span]]:
    """The text's words, in lower case and corrected, each with its span. No punctuation."""
    return [(t.word, (t.start, t.end)) for t in _split(text) if t.word[0].isalnum()]
