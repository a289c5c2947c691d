"""Cautious correction of typing slips.

A word changes only if no dictionary has it and one slip turns it into an everyday word. So a term
from an unknown field survives, at the price of leaving rarer misspellings alone.
"""

from functools import cache, lru_cache

from spellchecker import SpellChecker

from groundling.language import vocabulary as v
from groundling.language.lexicon import lemma, listed_tag

# Where a slip could be either of two words, the earlier group wins.
_GROUPS = (
    v.word_set("left right the with man woman shirt white black"), v.POSITIONS, v.PEOPLE,
    v.COLOURS - {"pale"}, v.ORDINALS, v.ANIMALS, v.CLOTHES, v.PREPOSITIONS, v.SIZES, v.VERB_KINDS,
    v.GRADED, v.BODY_PARTS, {noun + "s" for noun in v.ANIMALS - {"sheep", "calf"}},
)  # fmt: skip
_PRIORITY = {word: rank for rank, group in reversed(list(enumerate(_GROUPS))) for word in group}
_COMMON = 400  # uses, as the dictionary counts them
_GLUED = v.word_set("left right bottom middle in on shirt")  # often typed without a space
# Shorthand, and slips that are too far off for the rules or that a dictionary happens to list.
_KNOWN_SLIPS = {
    "teh": "the", "lft": "left", "lef": "left", "rt": "right", "rght": "right", "rite": "right",
    "blk": "black", "wht": "white", "btm": "bottom", "frm": "from", "blu": "blue", "righ": "right",
    "fron": "front", "shir": "shirt", "behing": "behind", "infront": "in front", "w/o": "without",
    "brocolli": "broccoli", "girrafe": "giraffe", "everyone": "people", "everybody": "people",
    "wheres": "where is", "whats": "what is", "mans": "man 's", "womans": "woman 's",
    "nxt": "next", "outta": "out of", "lefty": "left", "righty": "right", "whit": "white",
}  # fmt: skip


@cache
def _dictionary() -> SpellChecker:
    """160,000 English words. Slow to load, so it is asked only what the lexicon lacks."""
    return SpellChecker(distance=1)


def _is_likely(word: str, meant: str) -> bool:
    """Letters may be dropped, doubled or swapped in any common word, but wrong in only a few."""
    wrong = set(word) - set(meant)
    if meant not in _PRIORITY:
        is_close = set(word) == set(meant) or (not wrong and len(word) > 6 and word[0] == meant[0])
        return is_close and len(word) > 4 and _dictionary()[meant] >= _COMMON
    return wrong <= set(word[1:] if len(word) > 5 else "aeiouy" if len(word) == 5 else "")


@lru_cache(maxsize=4096)
def correct(word: str) -> str:
    """The lower-case word as it was meant: two words, if a space was missed."""
    is_known = any(x in _PRIORITY or listed_tag(x) for x in (word, lemma(word), word.title()))
    is_plain = word.isalpha() and word.isascii() and 3 <= len(word) <= 16
    if word in _KNOWN_SLIPS or is_known or not is_plain or word in _dictionary():
        return _KNOWN_SLIPS.get(word, word)
    halves = ((word[:i], word[i:]) for i in range(len(word)))
    glued = [" ".join(two) for two in halves if _GLUED & {*two} and _PRIORITY.keys() >= {*two}]
    near = [each for each in _dictionary().candidates(word) or () if _is_likely(word, each)]
    # A slip that keeps the same letters is the likeliest: "bannana" is no bandana.
    meant = sorted(glued + near, key=lambda each: (_PRIORITY.get(each, 99), -len(each), each))
    return min(meant, key=lambda each: set(each) != set(word), default=word)
