"""Cautious correction of typing slips.

A word changes only if no dictionary has it and one slip turns it into an everyday word. So a term
from an unknown field survives, at the price of leaving rarer misspellings alone.
"""

from collections.abc import Container, Iterator
from functools import cache, lru_cache
from string import ascii_lowercase

from groundling.language import vocabulary as v
from groundling.language.lexicon import lemma, listed_tag

# Where a slip could be either of two words, the earlier group wins.
_GROUPS = (
    v.word_set("left right the with man woman shirt white black"),
    v.POSITIONS, v.COLOURS, v.PEOPLE, v.ORDINALS, v.ANIMALS, v.CLOTHES, v.PREPOSITIONS, v.SIZES,
    v.EVERYDAY, v.VERB_KINDS, v.BODY_PARTS, v.PATTERNS, v.word_set("picture side facing looking"),
)  # fmt: skip
_PRIORITY = {word: rank for rank, group in reversed(list(enumerate(_GROUPS))) for word in group}
_LONGEST = 16
_VOWELS = "aeiouy"
# Shorthand, and slips that are too far off for the rules or that a dictionary happens to list.
_KNOWN_SLIPS = {
    "teh": "the", "lft": "left", "lef": "left", "rt": "right", "rght": "right", "rite": "right",
    "blk": "black", "wht": "white", "btm": "bottom", "ctr": "center", "frm": "from",
    "infront": "in front", "bw": "between", "btwn": "between",
}  # fmt: skip


@cache
def _dictionary() -> Container[str]:
    """160,000 English words. Slow to load, so it is asked only when a correction is in sight."""
    from spellchecker import SpellChecker

    return SpellChecker()


def _undo_slips(word: str) -> Iterator[str]:
    """The words that one slip could have turned into this one. Short words get less latitude."""
    for i, letter in enumerate(word):
        before, after = word[:i], word[i + 1 :]
        yield before + after[:1] + letter + after[1:]
        if before.endswith(letter) or (len(word) >= 6 and before):
            yield before + after
        if len(word) >= 4 and before:
            yield from (before + missing + letter + after for missing in ascii_lowercase)
        if len(word) >= 5 and before and after:
            others = ascii_lowercase if len(word) >= 6 else _VOWELS if letter in _VOWELS else ""
            yield from (before + other + after for other in others)
    if len(word) >= 4:
        yield from (word + missing for missing in ascii_lowercase)


def _run_together(word: str) -> str | None:
    """ "topleft" as "top left"."""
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
    ranked = [
        (_PRIORITY.get(meant, len(_GROUPS)), meant)
        for meant in _undo_slips(word)
        if meant in _PRIORITY
        or (meant.endswith("s") and meant[:-1] in _PRIORITY and listed_tag(meant))
    ]
    meant = min(ranked)[1] if ranked else _run_together(word)
    if meant is None or listed_tag(word.title()) or word in _dictionary():
        return word
    return meant
