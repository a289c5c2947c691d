"""Give each token its part of speech in context.

Statistical taggers expect full sentences, and stumble on "left guy blue shirt" or "add flour salt
and stir". These rules start from the lexicon's usual tag and look at the neighbours instead.

Tags: DET, NUM, ORD, ADJ, NOUN, PLACE and POSS ("'s") make noun phrases. VERB is finite or plain,
ING and ED are participles. The rest: AUX, PREP, NEG, ADV, PRON, REL ("who"), CONJ, SUB ("while"),
COMMA and STOP.
"""

import re

from groundling.language import vocabulary as v
from groundling.language.lexicon import can_be_verb, is_plural, lemma, usual_tag
from groundling.language.tokens import Token, clock_hour

_CLOSED = {
    word: tag
    for tag, group in {
        "NOUN": v.ANIMALS
        | v.PEOPLE
        | v.CLOTHES
        | v.PICTURES
        | v.STAND_INS
        | v.PAIRED
        | v.COMPOUNDS,
        "ADJ": {*v.COLOURS, *v.SIZES, *v.PATTERNS, "other", "next", "same", "own"} - {"stripes"},
        "ADV": v.ADVERBS,
        "PREP": v.PREPOSITIONS,
        "PLACE": v.POSITIONS,
        "DET": v.DETERMINERS,
        "PRON": v.PRONOUNS,
        "REL": v.RELATIVES,
        "AUX": v.AUXILIARIES,
        "NEG": v.NEGATIONS,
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
_BEFORE_NOUN = ("DET", "ADJ", "NUM", "POSS", "ORD")
_NOMINAL = ("NOUN", "ADJ", "PLACE")
_EDGE = Token("", 0, 0, "STOP")
_ORDINAL = re.compile(r"(\d{1,3})(?:st|nd|rd|th)")


def ordinal(word: str) -> int | None:
    match = _ORDINAL.fullmatch(word)
    return (int(match[1]) or None) if match else v.ORDINALS.get(word)


def _first_guess(word: str) -> str:
    if word in _CLOSED:
        return _CLOSED[word]
    if clock_hour(word):
        return "PLACE"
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


class _Tagger:
    """Walks left to right, so the tags behind are settled and those ahead are first guesses."""

    def __init__(self, tokens: list[Token], is_request: bool) -> None:
        self.tokens, self.is_request = tokens, is_request
        self.index = 0
        self.imperative = False  # the sentence began with a verb
        self.has_verb = False  # the clause has its finite verb
        self.singular = False  # the noun phrase under way began with "a"

    def at(self, offset: int) -> Token:
        index = self.index + offset
        return self.tokens[index] if 0 <= index < len(self.tokens) else _EDGE

    def run(self) -> None:
        rules = {
            "NOUN": self.noun_or_verb, "VERB": self.noun_or_verb, "ING": self.ing_form,
            "ED": self.ed_form, "ADJ": self.adjective, "PLACE": self.position,
        }  # fmt: skip
        for self.index, token in enumerate(self.tokens):
            if self.is_instruction(token.word):
                token.tag, self.imperative = "VERB", True
            else:
                token.tag = rules.get(token.tag, self.function_word)(token.word)
            if token.tag in ("STOP", "SUB"):
                self.has_verb = False
                self.imperative &= token.tag == "SUB"
            self.has_verb |= token.tag in ("VERB", "AUX")
            if token.tag not in _NOMINAL:
                self.singular = token.word in v.SINGULAR_DETERMINERS or token.word == "one"

    def is_instruction(self, word: str) -> bool:
        """A verb that gives an order: "*slice* the onion and *stir*"."""
        before, after = self.at(-1), self.at(1)
        has_object = after.tag in ("DET", "PRON")
        if word not in v.INSTRUCTIONS:
            starts = before.tag == "STOP" or (self.imperative and before.tag in ("CONJ", "SUB"))
            return (
                starts and has_object and self.at(0).tag in ("NOUN", "VERB") and can_be_verb(word)
            )
        if self.is_request or after.word == "of":
            return has_object and before.tag == "STOP" and word != "top"
        if before.tag in ("STOP", "SUB") or (self.index == 1 and before.tag in ("ADJ", "ADV")):
            if word in ("top", "plate", "toast", "grill", "brush", "steam", "coat", "open"):
                return has_object or (before.tag != "ADJ" and after.word == "with")
            return after.tag != "STOP" or self.imperative
        if not self.imperative or before.tag in _BEFORE_NOUN:
            return False
        if before.tag in ("CONJ", "COMMA", "ADV") or before.word == "to":
            return word != "plate" or before.word != "to"
        return before.tag == "NOUN" and (has_object or usual_tag(word) == "VB")

    def noun_or_verb(self, word: str) -> str:
        before, after, guess = self.at(-1), self.at(1), self.at(0).tag
        if word in ("has", "have", "had"):
            return "VERB"
        if word == "can":
            return "AUX" if after.tag in ("VERB", "AUX", "ADV", "NEG") else "NOUN"
        if word in v.ING_NOUNS:
            acts = after.tag == "DET" and before.tag in ("NOUN", "AUX", "CONJ")
            return "ING" if acts or before.tag == "AUX" else "NOUN"
        stem = lemma(word)
        likely = guess == "VERB" or stem in v.ACTIONS
        if not likely and (word in _CLOSED or not can_be_verb(stem)):
            return "NOUN"
        has_object = after.tag in ("DET", "PRON") and not self.imperative
        if before.tag in ("PRON", "REL") or before.word in ("can", "will", "does", "do"):
            return "VERB" if likely or has_object or before.tag == "REL" else "NOUN"
        if before.word == "to":
            return "VERB" if stem == word and (likely or has_object) else "NOUN"
        if before.tag in ("ADV", "NEG"):
            return "VERB" if guess == "VERB" or (likely and not self.is_request) else "NOUN"
        if before.tag in ("CONJ", "COMMA", "SUB"):
            goes_on = likely and (self.has_verb or guess == "VERB") and not self.is_request
            return "VERB" if has_object or goes_on else "NOUN"
        after_colour = before.word in v.COLOURS and self.at(-2).word in ("in", "and", "wearing")
        if before.tag not in ("NOUN", "PLACE") and not after_colour:
            return "NOUN"
        if stem == word:  # "dogs *run*", but "dog *park*"
            plural = is_plural(before.word) or before.word in v.PAIRED
            if has_object and (plural or likely):
                return "VERB"
            if self.has_verb or self.imperative:
                return "NOUN"
            if plural and after.tag != "STOP" and before.word != "sports":
                return "VERB" if likely or (after.tag == "PREP" and not self.is_request) else "NOUN"
            if self.is_request or self.singular and not self.joined_subject():
                return "NOUN"
            acts = stem in v.ACTIONS and after.tag in ("PREP", "ADV", "ING")
            return "VERB" if (plural and likely) or acts else "NOUN"
        if has_object or (self.singular and before.tag == "NOUN" and after.tag != "NOUN"):
            return "VERB"  # "a man *skis*"
        if self.has_verb or self.imperative or after.tag in ("AUX", "VERB"):
            return "NOUN"
        animate = before.word in v.PEOPLE or before.word in v.ANIMALS
        if after.tag == "STOP" and not animate and not self.singular and stem not in v.ACTIONS:
            return "NOUN"
        if self.is_request and before.tag == "PLACE":
            return "NOUN"
        return "VERB" if likely or (animate and self.singular) else "NOUN"

    def joined_subject(self) -> bool:
        """ "A man and a woman *walk*" takes a plural verb after a singular noun."""
        return any(self.at(-back).tag == "CONJ" for back in range(2, 9))

    def ing_form(self, word: str) -> str:
        before, after = self.at(-1), self.at(1)
        modifies = after.tag in ("NOUN", "ADJ", "VERB") and word not in v.VERB_KINDS
        if before.tag in ("DET", "POSS") or (before.tag == "NUM" and before.word != "one"):
            return "ADJ" if modifies or after.tag == "NOUN" else "NOUN"
        if before.tag in ("STOP", "PLACE") or before.word in ("in", "on", "of", "with", "at", "to"):
            leads = before.tag != "PLACE" or self.at(-2).tag in ("STOP", "DET") and self.index < 3
            return "ADJ" if modifies and leads and after.tag == "NOUN" else "ING"
        if before.tag == "ADJ":
            if self.at(-2).word in ("in", "and", "wearing") or self.at(-2).tag == "NOUN":
                return "ING"  # "man in red *walking*"
            if modifies:
                return "ADJ"
            return "NOUN" if usual_tag(word) == "NN" and after.tag != "DET" else "ING"
        return "ING"

    def ed_form(self, word: str) -> str:
        before, after = self.at(-1), self.at(1)
        if word == "saw":
            return "VERB" if before.tag == "PRON" or after.tag == "DET" else "NOUN"
        if before.tag in ("PRON", "REL"):
            return "VERB"
        if after.tag in ("NOUN", "ADJ") and before.tag != "AUX":
            acts = before.tag == "NOUN" and usual_tag(word) == "VBD" and not self.imperative
            return "VERB" if acts else "ADJ"
        if before.tag in ("DET", "POSS") or (before.tag == "ADJ" and not word.endswith("ed")):
            return "ADJ" if word.endswith("ed") else "NOUN"
        return "ED"

    def adjective(self, word: str) -> str:
        """Some adjectives are things too, when nothing follows: "an orange", "the remote"."""
        before, after = self.at(-1), self.at(1)
        if after.tag in ("NOUN", "ADJ", "VERB") and (after.tag != "VERB" or word in v.COLOURS):
            return "ADJ"
        if after.tag in ("CONJ", "COMMA") and self.at(2).tag == "ADJ":
            return "ADJ"
        if word in ("orange", "light", "remote", "blond", "blonde"):
            worn = before.word in ("in", "wearing", "and") or before.tag == "AUX"
            shade = before.word in v.COLOURS and word == "orange"
            trails = word == "orange" and before.tag == "NOUN"
            return "ADJ" if worn or shade or trails else "NOUN"
        return "ADJ"

    def position(self, word: str) -> str:
        """A position word is no place in "white top", "his back" or "right behind"."""
        before, after = self.at(-1), self.at(1)
        if word == "top" and after.word not in ("of", "row", "corner", "shelf"):
            described = before.tag == "ADJ" and before.word not in v.SIZES
            worn = any(self.at(-back).word in ("in", "with", "wearing") for back in (2, 3, 4))
            if before.word == "a" and after.tag not in _NOMINAL:
                return "NOUN"
            if described and (worn or after.tag not in ("PLACE", "NOUN")):
                return "NOUN"
        if word in ("back", "rear") and after.word != "of":
            if before.word in v.POSSESSIVES or before.word in ("with", "'s"):
                return "ADJ" if after.tag == "NOUN" else "NOUN"
            if after.word in ("to", "toward", "towards", "turned", "facing") and (
                before.word not in ("in", "the", "far") or self.at(-2).word == "with"
            ):
                return "ADV"
        if word == "right" and before.tag not in ("PREP", "DET", "PLACE") and after.word in (
            "behind", "next to", "above", "below", "under", "beside", "by", "here", "there",
        ):  # fmt: skip
            return "ADV"
        if word in ("partially", "partly") and after.tag in ("ED", "ADJ") and after.word not in (
            "visible", "seen", "shown", "showing",
        ):  # fmt: skip
            return "ADV"
        return "PLACE"

    def function_word(self, word: str) -> str:
        before, after, tag = self.at(-1), self.at(1), self.at(0).tag
        starts_phrase = after.tag in (*_NOMINAL, "ORD", "NUM")
        if word == "that" and before.tag in ("STOP", "PREP", "ING") and starts_phrase:
            return "DET"
        if word in ("her", "this", "all", "both", "some") and after.tag in (
            "PREP",
            "STOP",
            "AUX",
            "CONJ",
        ):
            return "PRON"
        if word == "one" and (before.tag in (*_BEFORE_NOUN, "PLACE") or not starts_phrase):
            return "NOUN"
        if tag == "NUM" and after.word == "from":
            return "ORD"  # "two from the left"
        if word == "near" and before.tag in ("DET", "STOP") and after.tag in ("NOUN", "ADJ"):
            return "ADJ" if before.tag == "DET" else tag
        if word in ("outside", "inside", "opposite") and before.tag == "DET":
            return "ADJ"
        if tag == "ADV" and word not in _CLOSED and not word.endswith("ly") and before.tag == "DET":
            return "NOUN"
        return tag


def tag(tokens: list[Token], is_request: bool) -> None:
    """Set every token's tag. A request names a thing, so its doubtful words lean towards nouns."""
    for token in tokens:
        token.tag = _first_guess(token.word)
    _Tagger(tokens, is_request).run()
