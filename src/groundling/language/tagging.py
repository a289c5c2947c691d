"""Give each token its part of speech in context.

Statistical taggers expect full sentences, and stumble on "left guy blue shirt" or "add flour salt
and stir". These rules start from the lexicon's usual tag and look at the neighbours instead.
"""

from groundling.language import vocabulary as v
from groundling.language.lexicon import can_be_noun, can_be_verb, is_plural, lemma, usual_tag
from groundling.language.tags import FIXED_TAGS, first_guess
from groundling.language.tokens import Token, clock_hour

_BEFORE_NOUN = ("DET", "ADJ", "NUM", "POSS", "ORD")
_NOMINAL = ("NOUN", "ADJ", "PLACE")
_EDGE = Token("", 0, 0, "STOP")


def _starts_object(token: Token) -> bool:
    return token.tag == "DET" or token.word in ("it", "them", "him", "me", "us", "everything")


class _Tagger:
    """Walks left to right, so the tags behind are settled and those ahead are first guesses."""

    def __init__(self, tokens: list[Token], is_request: bool) -> None:
        self.tokens, self.is_request = tokens, is_request
        self.tells_time = any(token.word in ("clock", "clocks", "watch") for token in tokens)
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
        for index, token in enumerate(self.tokens):
            self.index = index
            if token.word in v.SHADES and self.at(1).word in v.COLOURS - v.TONES:
                token.tag = "ADJ"
            elif self.is_instruction(token.word):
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
        has_object = _starts_object(after)
        if word not in v.INSTRUCTIONS:
            starts = before.tag == "STOP" or (self.imperative and before.tag in ("CONJ", "SUB"))
            return (
                starts and has_object and self.at(0).tag in ("NOUN", "VERB") and can_be_verb(word)
            )
        if self.is_request or after.word == "of":
            return has_object and before.tag == "STOP" and word != "top"
        if before.tag in ("STOP", "SUB") or (self.index == 1 and before.tag in ("ADJ", "ADV")):
            if word in v.ALSO_THINGS and not has_object:  # "slice on the left", "top with cheese"
                goes_on = after.word in v.PARTICLES or after.word in ("for", "until", "into")
                tops = after.word == "with" and self.at(2).tag in ("NOUN", "ED") and word != "plate"
                takes = after.tag in ("NOUN", "ADJ", "ED", "NUM") and word not in ("top", "open")
                return goes_on or tops or takes
            return after.tag != "STOP" or self.imperative
        if not self.imperative or before.tag in _BEFORE_NOUN:
            return False
        if before.tag in ("CONJ", "COMMA", "ADV") or before.word in ("to", "before"):
            return word != "plate" or before.word != "to"
        return before.tag == "NOUN" and (has_object or usual_tag(word) == "VB")

    def noun_or_verb(self, word: str) -> str:
        before, after, guess = self.at(-1), self.at(1), self.at(0).tag
        if word in ("has", "have", "had"):
            return "VERB"
        if word == "can":
            return "AUX" if after.tag in ("VERB", "AUX", "ADV", "NEG") else "NOUN"
        if word == "way" and after.tag in ("PLACE", "PREP", "ADV"):  # "way in the back"
            return "ADV"
        if word == "half" and after.tag in ("ED", "ING"):
            return "ADV"
        if word == "cut" and before.tag != "DET":
            return "ADJ" if after.tag == "NOUN" else "ED"
        if word in v.ING_NOUNS:
            acts = after.tag == "DET" and before.tag in ("NOUN", "CONJ")
            return "ING" if acts or before.tag == "AUX" or before.word in v.PEOPLE else "NOUN"
        stem = lemma(word)
        likely = guess == "VERB" or stem in v.ACTIONS
        if not likely and (word in FIXED_TAGS or stem in FIXED_TAGS or not can_be_verb(stem)):
            return "NOUN"
        has_object = _starts_object(after) and not self.imperative
        if before.tag in ("PRON", "REL") or before.word in ("can", "will", "does", "do"):
            is_verb = likely or has_object or before.tag == "REL"
        elif before.word in ("to", "about to"):
            is_verb = stem == word and (likely or has_object)
        elif before.tag in ("ADV", "NEG"):
            is_verb = guess == "VERB" or (likely and before.word != "no")
        elif before.tag in ("CONJ", "COMMA", "SUB"):  # "runs and *jumps*"
            is_verb = has_object or (likely and (self.has_verb or guess == "VERB"))
        elif before.word in ("one", "another"):
            is_verb = stem != word
        elif before.tag == "NOUN" or self.ends_modifier():
            decide = self.is_plain_verb if stem == word else self.is_third_person_verb
            is_verb = decide(likely, has_object)
        else:
            is_verb = False
        return "VERB" if is_verb else "NOUN"

    def ends_modifier(self) -> bool:
        """Whether the last word could close "in red" or "on the left"."""
        before, earlier = self.at(-1), self.at(-2)
        if before.tag == "PLACE":
            return self.index > 2 and before.word != "top"
        looks = before.word in v.COLOURS or before.word in v.PATTERNS
        return looks and earlier.word in ("in", "and", "wearing")

    def is_plain_verb(self, likely: bool, has_object: bool) -> bool:
        """After a noun: "dogs *run*", but "dog *park*"."""
        before, after = self.at(-1), self.at(1)
        plural = before.word in v.PAIRED or (is_plural(before.word) and before.word != "sports")
        animal_acts = before.word in v.ANIMALS and after.tag in ("ADJ", "ADV")
        if likely and (has_object or animal_acts or before.word in v.PEOPLE - {"baby"}):
            return True
        if self.has_verb or self.imperative:
            return False
        if plural:  # or a possessive without its apostrophe: "zebras head"
            return (
                has_object
                or (likely and self.at(0).word != "face")
                or (
                    after.tag in ("PREP", "CONJ")
                    and self.at(-2).tag in ("NUM", "ADJ", "PREP")
                    and not self.is_request
                )
            )
        # "A man and a woman *walk* by": the subject may be plural though its last noun is not.
        joined = any(self.at(-back).tag == "CONJ" for back in range(2, 9))
        return joined and self.at(0).word in v.ACTIONS and after.tag in ("PREP", "ADV", "ING")

    def is_third_person_verb(self, likely: bool, has_object: bool) -> bool:
        """After a noun: "a man *skis*", but "tennis *courts*"."""
        before, after = self.at(-1), self.at(1)
        animate = before.word in v.PEOPLE or before.word in v.ANIMALS
        if has_object or (
            self.singular and before.tag == "NOUN" and (animate or after.tag != "NOUN")
        ):
            return True
        if self.has_verb or self.imperative or after.tag in ("AUX", "VERB"):
            return False
        return likely and (
            after.tag != "STOP" or animate or (not self.is_request and self.index > 2)
        )

    def ing_form(self, word: str) -> str:
        before, after = self.at(-1), self.at(1)
        modifies = after.tag in ("NOUN", "ADJ", "VERB") and word not in v.VERB_KINDS
        if len(self.tokens) <= 2 and after.tag == "STOP" and can_be_noun(word):
            acts = word in ("showing", "standing", "sitting") or before.word in v.PEOPLE | v.ANIMALS
            return "ING" if acts else "NOUN"  # a class name: "pipe fitting"
        if before.tag in ("DET", "POSS") or (before.tag == "NUM" and before.word != "one"):
            return "ADJ" if modifies or after.tag == "NOUN" else "NOUN"
        if before.tag in ("STOP", "PLACE") or before.word in ("in", "on", "of", "with", "at", "to"):
            leads = before.tag != "PLACE" or (self.at(-2).tag in ("STOP", "DET") and self.index < 3)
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
        is_thing = word not in FIXED_TAGS and before.tag not in ("AUX", "ADV") and can_be_noun(word)
        return "NOUN" if is_thing else "ADJ"

    def position(self, word: str) -> str:
        """A position word is no place in "white top", "his back" or "right behind"."""
        before, after = self.at(-1), self.at(1)
        if clock_hour(word) and (self.tells_time or before.tag in ("VERB", "ING")):
            return "ADJ" if after.tag == "NOUN" else "NOUN"  # "the clock showing 3:00"
        if word in ("side", "end", "edge", "corner") and before.tag != "PLACE":
            is_part = before.tag in ("POSS", "ADJ") or before.word in ("a", *v.POSSESSIVES)
            names_kind = after.tag == "NOUN" and word in ("side", "end")  # "side mirror"
            if is_part or names_kind or (word == "side" and before.tag == "NOUN"):
                return "NOUN"
        if word == "close" and after.tag in ("DET", "PRON"):
            return "VERB"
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
        if word in ("partially", "partly") and after.tag in ("ED", "ADJ"):
            return "PLACE" if after.word in ("seen", "shown") else "ADV"  # "partly hidden"
        if word == "back" and before.tag in ("ING", "VERB", "ED") and after.tag != "PLACE":
            return "PLACE" if after.tag == "NOUN" else "ADV"  # "leaning back"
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
        if word == "one" and before.tag == "NOUN" and not starts_phrase:
            return "ADV"
        if word == "one" and (before.tag in (*_BEFORE_NOUN, "PLACE") or not starts_phrase):
            return "NOUN"
        if before.word == "at" and after.tag == "STOP" and clock_hour(f"{word} o'clock"):
            self.at(0).word += " o'clock"  # "donut at 3"
            return "PLACE"
        if tag == "NUM" and after.word == "from" and len(word) <= 6:
            return "ORD"  # "two from the left"
        if word == "near" and before.tag in ("DET", "STOP") and after.tag in ("NOUN", "ADJ"):
            return "ADJ" if before.tag == "DET" else tag
        if word in ("outside", "inside", "opposite") and before.tag == "DET":
            return "ADJ"
        if (
            tag == "ADV"
            and word not in FIXED_TAGS
            and not word.endswith("ly")
            and before.tag == "DET"
        ):
            return "NOUN"
        return tag


def tag(tokens: list[Token], is_request: bool) -> None:
    """Set every token's tag. A request names a thing, so its doubtful words lean towards nouns."""
    for token in tokens:
        token.tag = first_guess(token.word)
    _Tagger(tokens, is_request).run()
    # With nothing else to go on, the last word is a class name: "submersible", "watch".
    if tokens and all(token.tag in ("ADJ", "ING", "ED", "VERB", "ADV") for token in tokens):
        word = tokens[-1].word
        if word not in FIXED_TAGS and word.isalpha() and not word.endswith(("ing", "ed", "est")):
            tokens[-1].tag = "NOUN"
