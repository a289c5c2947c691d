"""The parts of speech, and a first guess at each word's.

Tags: DET, NUM, ORD, ADJ, NOUN, PLACE and POSS ("'s") make noun phrases. VERB is finite or plain,
ING and ED are participles. The rest: AUX, PREP, NEG, ADV, PRON, REL ("who"), CONJ, SUB ("while"),
COMMA and STOP.
"""

import re

from groundling.language import vocabulary as v
from groundling.language.lexicon import usual_tag

# Where a word is in two groups, the later one wins.
_GROUPS = {
    "NOUN": v.ANIMALS | v.PEOPLE | v.CLOTHES | v.PICTURES | v.STAND_INS | v.PAIRED | v.COMPOUNDS,
    "ADJ": {*v.COLOURS, *v.SIZES, *v.PATTERNS, *v.POINTERS},
    "ADV": v.ADVERBS | v.COURTESIES | v.ASIDES,
    "PREP": v.PREPOSITIONS,
    "PLACE": v.POSITIONS,
    "DET": v.DETERMINERS,
    "PRON": v.PRONOUNS,
    "REL": v.RELATIVES,
    "AUX": v.AUXILIARIES,
    "NEG": v.NEGATIONS | v.EXCEPTIONS,
    "CONJ": v.CONJUNCTIONS,
    "SUB": v.CLAUSE_OPENERS,
    "NUM": v.NUMBERS,
    "ORD": v.ORDINALS,
    "POSS": ("'s",),
    "COMMA": ",:()-\u2013\u2014",
    "STOP": ".;!?\n",
}
FIXED_TAGS = {word: tag for tag, group in _GROUPS.items() for word in group}
_OPEN = {"JJ": "ADJ", "RB": "ADV", "VBG": "ING", "VBN": "ED", "VBD": "ED", "VB": "VERB"}


def clock_hour(word: str) -> int | None:
    """3 for "3 o'clock", "3pm" or "3:00"."""
    match = re.fullmatch(r"(\d\d?|[a-z]{3,6}) ?(?:(?:o['-]? ?|(?<=\d ))clock|:[03]0|[ap]m)", word)
    return hour if match and 1 <= (hour := number(match[1])) <= 12 else None


def number(word: str) -> int:
    """3 for "3", "three", "3rd" or "third", and 0 for most other words."""
    match = re.fullmatch(r"(\d{1,3})(?:st|nd|rd|th)?", word)
    return int(match[1]) if match else v.NUMBERS.get(word) or v.ORDINALS.get(word, 0)


def first_guess(word: str) -> str:
    if word in FIXED_TAGS or word in v.ING_NOUNS:
        return FIXED_TAGS.get(word, "NOUN")
    if clock_hour(word):
        return "PLACE"
    if word.isdecimal() or number(word):
        return "NUM" if word.isdecimal() else "ORD"
    if re.fullmatch(r"[a-z]{3,}(?<!spr|str)ing", word):
        return "ING"
    tag = "JJ" if word.startswith("number ") else usual_tag(word)
    return _OPEN.get(tag) or _OPEN.get(tag[:2], "NOUN")
