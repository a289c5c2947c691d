"""Cautious correction of typing slips.

A word changes only if no dictionary has it and one slip turns it into an everyday word. So a term
from an unknown field survives, at the price of leaving rarer misspellings alone.
"""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import groupby
from string import ascii_lowercase

from groundling.language import vocabulary as v
from groundling.language.lexicon import lemma, listed_tag

_REGULAR_NOUNS = v.word_set("""banana carrot elephant giraffe zebra horse stripe vegetable flower
    umbrella apple donut suitcase sleeve dog cat cow bird bear girl boy""")
# Where a slip could be either of two words, the earlier group wins.
_GROUPS = (
    v.word_set("left right the with man woman shirt white black"),
    v.POSITIONS, v.COLOURS - {"pale"}, v.PEOPLE, v.ORDINALS, v.ANIMALS, v.CLOTHES, v.PREPOSITIONS,
    v.SIZES, v.EVERYDAY, v.VERB_KINDS, v.BODY_PARTS, v.PATTERNS,
    v.word_set("picture side facing looking"),
)  # fmt: skip
_PRIORITY = {word: rank for rank, group in reversed(list(enumerate(_GROUPS))) for word in group}
_PRIORITY |= {noun + "s": len(_GROUPS) for noun in _REGULAR_NOUNS}
_LONGEST = 16
_VOWELS = "aeiouy"
# Shorthand, and slips that are too far off for the rules or that a dictionary happens to list.
_KNOWN_SLIPS = {
    "teh": "the", "lft": "left", "lef": "left", "rt": "right", "rght": "right", "rite": "right",
    "blk": "black", "wht": "white", "btm": "bottom", "ctr": "center", "frm": "from",
    "righ": "right", "fron": "front", "shir": "shirt", "blu": "blue", "behing": "behind",
    "infront": "in front", "bw": "between", "btwn": "between",
    "everyone": "people", "everybody": "people",
}  # fmt: skip


def _undouble(word: str) -> str:
    return "".join(letter for letter, _ in groupby(word))


# For doubling the wrong letter, which is two slips: "brocolli", "girrafe".
_UNDOUBLED = {_undouble(word): word for word in sorted(_PRIORITY) if len(word) > 6}


@cache
def _dictionary() -> Callable[[str], bool]:
    """160,000 English words. Slow to load, so it is asked only when a correction is in sight."""
    from spellchecker import SpellChecker

    return SpellChecker().__contains__


def _undo_slips(word: str) -> Iterator[str]:
    """The words that one slip could have turned into this one. Short words get less latitude."""
    for i, letter in enumerate(word):
        before, after = word[:i], word[i + 1 :]
        yield before + after[:1] + letter + after[1:]
        if before.endswith(letter) or (len(word) >= 6 and before):
            yield before + after
        if len(word) >= 4 and before:
            dropped = ascii_lowercase if len(word) >= 5 else _VOWELS + "ht" + letter
            yield from (before + missing + letter + after for missing in dropped)
        if len(word) >= 5 and before and after:
            others = ascii_lowercase if len(word) >= 6 else _VOWELS if letter in _VOWELS else ""
            yield from (before + other + after for other in others)
    if len(word) >= 5:
        yield from (word + missing for missing in ascii_lowercase)


def _run_together(word: str) -> str | None:
    """Read "topleft" as "top left"."""
    for i in range(2, len(word) - 1):
        halves = word[:i], word[i:]
        if all(half in _PRIORITY for half in halves) and any(
            half in ("left", "right", "bottom", "middle", "in", "on", "shirt") for half in halves
        ):
            return " ".join(halves)
    return None


@lru_cache(maxsize=4096)
def correct(word: str) -> str:
    """The lower-case word as it was meant: two words, if a space was missed."""
    if word in _KNOWN_SLIPS:
        return _KNOWN_SLIPS[word]
    if not (3 <= len(word) <= _LONGEST and word.isascii() and word.isalpha()):
        return word
    if any(form in _PRIORITY or listed_tag(form) for form in (word, lemma(word))):
        return word
    slips = {*_undo_slips(word), _UNDOUBLED.get(_undouble(word), "")}
    # A letter doubled or left single is the likeliest slip: "bannana" is no bandana.
    ranked = [(_undouble(m) != _undouble(word), _PRIORITY[m], m) for m in slips if m in _PRIORITY]
    meant = min(ranked)[-1] if ranked else _run_together(word)
    if meant is None or listed_tag(word.title()) or _dictionary()(word):
        return word
    return meant
