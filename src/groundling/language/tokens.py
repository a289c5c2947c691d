"""Cut a text into words that remember where they came from."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from groundling.language import vocabulary as v
from groundling.language.lexicon import lemma
from groundling.language.request import Span
from groundling.language.spelling import correct

_LETTERS = r"(?:[^\W_]|[\u0300-\u036f])+"  # with accents typed as separate marks
_TOKEN = re.compile(
    rf"(?P<word>\d+[.:]\d+|{_LETTERS}(?:[-'\u2019]{_LETTERS})*)"
    r"|(?P<possessive>(?<!\S)['\u2019]s\b|(?<=s)['\u2019](?=\s))"
    r"|[.,;:!?&+()\u2013\u2014]|(?<!\S)-(?!\S)"
    r"|\n(?=\r?\n)"  # a blank line ends a sentence, but a wrapped line does not
)
_CLOCK = re.compile(r"(\d\d?|[a-z]{3,6}) ?(?:o['-]? ?clock|:[03]0|[ap]m)")
_JOINED = v.COMPOUNDS.union(
    *(
        (entry for entry in group if " " in entry)
        for group in (
            v.PREPOSITIONS,
            v.POSITIONS,
            v.PRONOUNS,
            v.ADVERBS,
            v.CONJUNCTIONS,
            v.ORDINALS,
            v.PICTURES,
            v.AUXILIARIES | v.EXCEPTIONS | v.COURTESIES | {"how many"},
        )
    )
)
_FIRST_WORDS = {entry.split()[0] for entry in _JOINED}
_PLACE_WORDS = {*v.POSITIONS, *v.PLACE_FILLERS, *v.ORDINALS, "from", "the", "hand"}


@dataclass(slots=True)
class Token:
    word: str  # lower case and corrected; a fixed expression such as "next to" is one token
    start: int
    end: int
    tag: str = ""


def _lower(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower().replace("\u2019", "'")


def clock_hour(word: str) -> int | None:
    """3 for "3 o'clock", "3pm" or "3:00"."""
    if match := _CLOCK.fullmatch(word):
        hour = int(match[1]) if match[1].isdecimal() else v.NUMBERS.get(match[1], 0)
        return hour if 1 <= hour <= 12 else None
    return None


def _split(text: str) -> Iterator[Token]:
    skip_to = 0
    for match in _TOKEN.finditer(text):
        (start, end), word = match.span(), _lower(match[0])
        if start < skip_to:
            continue
        if match["possessive"]:
            yield Token("'s", start, end)
        elif word.endswith("'s") and word not in v.PRONOUNS and word not in v.RELATIVES:
            yield Token(correct(word[:-2]), start, end - 2)
            yield Token("'s", end - 2, end)
        elif "-" in word[1:] and _PLACE_WORDS.issuperset(word.split("-")):
            for part in re.finditer("[^-]+", match[0]):
                yield Token(_lower(part[0]), start + part.start(), start + part.end())
        elif word in v.ABBREVIATIONS and text.startswith(".", end):
            skip_to = end + 1
            yield Token(word + ".", start, skip_to)
        else:
            is_name = start > 0 and match[0].istitle()
            first, _, second = (word if is_name else correct(word)).partition(" ")
            cut = start + len(first) if second else end
            yield Token(first, start, cut)
            if second:
                yield Token(second, cut, end)


def _joined_length(upcoming: list[str]) -> int:
    """How many of the upcoming words make one fixed expression."""
    first = upcoming[0]
    if first == "number" and upcoming[1:] and (upcoming[1].isdecimal() or upcoming[1] in v.NUMBERS):
        return 2
    if first in _FIRST_WORDS or first in v.NUMBERS or first[0].isdecimal():
        for length in range(len(upcoming), 1, -1):
            start, last = " ".join(upcoming[: length - 1]), upcoming[length - 1]
            joined = f"{start} {last}"
            if joined in _JOINED or f"{start} {lemma(last)}" in v.COMPOUNDS or clock_hour(joined):
                return length
    return 1


def tokenize(text: str) -> list[Token]:
    """Words and punctuation, with each fixed expression as one token."""
    single, tokens, i = list(_split(text)), [], 0
    while i < len(single):
        upcoming = [token.word for token in single[i : i + 3]]
        length = _joined_length(upcoming)
        tokens.append(
            Token(" ".join(upcoming[:length]), single[i].start, single[i + length - 1].end)
        )
        i += length
    return tokens


def words(text: str) -> list[tuple[str, Span]]:
    """The text's words, in lower case and corrected, each with its span. No punctuation."""
    return [(t.word, (t.start, t.end)) for t in _split(text) if t.word[0].isalnum()]
