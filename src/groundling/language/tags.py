"""The parts of speech, and a first guess at each word's.

Tags: DET, NUM, ORD, ADJ, NOUN, PLACE and POSS ("'s") make noun phrases. VERB is finite or plain,
ING and ED are participles. The rest: AUX, PREP, NEG, ADV, PRON, REL ("who"), CONJ, SUB ("while"),
COMMA and STOP.
"""

import re

from groundling.language import vocabulary as v
from groundling.language.lexicon import usual_tag
from groundling.language.tokens import clock_hour

# The words that the vocabulary names. Where a word is in two groups, the later one wins.
FIXED_TAGS = {
    word: tag
    for tag, group in {
        "NOUN": v.ANIMALS
        | v.PEOPLE
        | v.CLOTHES
        | v.PICTURES
        | v.STAND_INS
        | v.PAIRED
        | v.COMPOUNDS,
        "ADJ": {*v.COLOURS, *v.SIZES, *v.PATTERNS, *v.POINTERS} - {"stripes"},
        "ADV": v.ADVERBS | v.COURTESIES,
        "PREP": v.PREPOSITIONS,
        "PLACE": v.POSITIONS,
        "DET": {*v.DETERMINERS, "how many"},
        "PRON": v.PRONOUNS,
        "REL": v.RELATIVES,
        "AUX": v.AUXILIARIES,
        "NEG": v.NEGATIONS | v.EXCEPTIONS,
        "CONJ": v.CONJUNCTIONS,
        "SUB": v.CLAUSE_OPENERS,
        "NUM": v.NUMBERS,
        "ORD": v.ORDINALS,
        "VERB": ("has", "have", "had"),
        "POSS": ("'s",),
        "COMMA": ",:()-\u2013\u2014",
        "STOP": ".;!?\n",
    }.items()
    for word in group
}
_OPEN = {"JJ": "ADJ", "RB": "ADV", "VBG": "ING", "VBN": "ED", "VBD": "ED", "VB": "VERB"}
_ORDINAL = re.compile(r"(\d{1,3})(?:st|nd|rd|th)")


def ordinal(word: str) -> int | None:
    match = _ORDINAL.fullmatch(word)
    return (int(match[1]) or None) if match else v.ORDINALS.get(word)


def first_guess(word: str) -> str:
    if word in FIXED_TAGS:
        return FIXED_TAGS[word]
    if clock_hour(word):
        return "PLACE"
    if word.startswith("number "):
        return "ADJ"
    if ordinal(word):
        return "ORD"
    if word.isdecimal():
        return "NUM"
    if word in v.ING_NOUNS:
        return "NOUN"
    tag = usual_tag(word)
    if word.endswith("ing") and len(word) > 5 and word not in ("string", "spring"):
        return "ING"
    return _OPEN.get(tag) or _OPEN.get(tag[:2], "NOUN")
