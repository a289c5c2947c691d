"""Cautious correction of typing slips.

A word changes only if no dictionary has it and one slip turns it into an everyday word. So a term
from an unknown field survives, at the price of leaving rarer misspellings alone.
"""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from string import ascii_lowercase

from groundling.language import vocabulary as v
from groundling.language.lexicon import lemma, listed_tag

# Where a slip could be either of two words, the earlier group wins.
_GROUPS = (
    v.word_set("left right the with man woman shirt white black"), v.POSITIONS, v.PEOPLE,
    v.COLOURS - {"pale"}, v.ORDINALS, v.ANIMALS, v.CLOTHES, v.PREPOSITIONS, v.SIZES, v.EVERYDAY,
    v.VERB_KINDS, v.BODY_PARTS, v.PATTERNS, {noun + "s" for noun in v.ANIMALS - {"sheep", "calf"}},
)  # fmt: skip
_PRIORITY = {word: rank for rank, group in reversed(list(enumerate(_GROUPS))) for word in group}
_GLUED = v.word_set("left right bottom middle in on shirt")  # often typed without a space
# Shorthand, and slips that are too far off for the rules or that a dictionary happens to list.
_KNOWN_SLIPS = {
    "teh": "the", "lft": "left", "lef": "left", "rt": "right", "rght": "right", "rite": "right",
    "blk": "black", "wht": "white", "btm": "bottom", "frm": "from", "blu": "blue", "righ": "right",
    "fron": "front", "shir": "shirt", "behing": "behind", "infront": "in front", "w/o": "without",
    "brocolli": "broccoli", "girrafe": "giraffe", "everyone": "people", "everybody": "people",
    "wheres": "where is", "whats": "what is", "outta": "out of",
    "nxt": "next", "wearin": "wearing", "lefty": "left", "righty": "right", "whit": "white",
}  # fmt: skip


@cache
def _dictionary() -> Callable[[str], bool]:
    """160,000 English words. Slow to load, so it is asked only when a correction is in sight."""
    from spellchecker import SpellChecker

    return SpellChecker().__contains__


def _undo_slips(word: str) -> Iterator[str]:
    """The words that one slip could have turned into this one. Short words get less latitude."""
    letters = ascii_lowercase if len(word) >= 5 else "aeiouyht" if len(word) == 4 else ""
    for i, letter in enumerate(word):
        before, after = word[:i], word[i + 1 :]
        yield before + after[:1] + letter + after[1:]
        dropped = (letters if after or len(word) >= 5 else "") + (letter if letters else "")
        yield from (before + letter + missing + after for missing in dropped)
        if before.endswith(letter) or (len(word) >= 6 and before):
            yield before + after
        if len(word) >= 5 and before and after:
            others = letters if len(word) >= 6 else "aeiouy" if letter in "aeiouy" else ""
            yield from (before + other + after for other in others)
        if _PRIORITY.keys() >= {before, word[i:]} and _GLUED & {before, word[i:]}:
            yield f"{before} {word[i:]}"  # "topleft"


def is_slip(word: str) -> bool:
    """Whether this is no word, but one slip away from a word that `correct` does not dare pick."""
    is_known = word in _PRIORITY or listed_tag(lemma(word)) or not 4 <= len(word) <= 16
    is_close = not is_known and word.isalpha() and any(map(listed_tag, _undo_slips(word)))
    return is_close and not _dictionary()(word)


@lru_cache(maxsize=4096)
def correct(word: str) -> str:
    """The lower-case word as it was meant: two words, if a space was missed."""
    is_known = any(form in _PRIORITY or listed_tag(form) for form in (word, lemma(word)))
    if word in _KNOWN_SLIPS or is_known or not (3 <= len(word) <= 16 and word.isalpha()):
        return _KNOWN_SLIPS.get(word, word)
    meant = [each for each in _undo_slips(word) if each.partition(" ")[0] in _PRIORITY]
    if not meant or not word.isascii() or listed_tag(word.title()) or _dictionary()(word):
        return word
    # A slip that keeps the same letters is the likeliest: "bannana" is no bandana.
    return min(meant, key=lambda each: (set(each) != set(word), _PRIORITY.get(each, 99), each))
