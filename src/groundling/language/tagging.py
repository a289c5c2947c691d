"""Give each token its part of speech in context.

Statistical taggers expect full sentences, and stumble on "left guy blue shirt" or "add flour salt
and stir". These rules start from the lexicon's usual tag and look at the neighbours instead.
"""

from groundling.language import lexicon as lex
from groundling.language import vocabulary as v
from groundling.language.tokens import EDGE, Token

_BEFORE_NOUN = ("DET", "ADJ", "NUM", "POSS", "ORD")
_COLOURED = v.ANIMATE | v.CLOTHES | v.STAND_INS  # a colour may follow these: "something orange"
_WEARING = ("in", "and", "wearing")  # after these, a colour needs no noun
_NOMINAL = ("NOUN", "ADJ", "PLACE")


def _starts_object(token: Token) -> bool:
    return token.tag == "DET" or token.word in ("it", "them", "him", "me", "us", "everything")


class Tagger:
    """Tags left to right, so the tags behind are settled and those ahead are first guesses."""

    def __init__(self, tokens: list[Token], is_request: bool) -> None:
        self.tokens, self.is_request = tokens, is_request  # a request leans towards nouns
        self.imperative = False  # the sentence began with a verb
        self.has_verb = False  # the clause has its finite verb
        self.opener = ""  # the word before the adjectives and nouns under way
        rules = {
            "NOUN": self.noun_or_verb, "VERB": self.noun_or_verb, "ING": self.ing_form,
            "ED": self.ed_form, "ADJ": self.adjective, "PLACE": self.position,
        }  # fmt: skip
        for token in tokens:
            token.tag = lex.first_guess(token.word)
        for index, token in enumerate(tokens):
            self.index = index
            word, before, after = token.word, self.at(-1), self.at(1)
            if word in v.SHADES and after.word in v.COLOURS - v.TONES:
                token.tag = "ADJ"
            elif not is_request and self.is_instruction(word, before, after):
                token.tag, self.imperative = "VERB", True
            else:
                token.tag = rules.get(token.tag, self.function_word)(word, before, after)
            if token.tag in ("STOP", "SUB"):
                self.has_verb = False
                self.imperative &= token.tag == "SUB"
            self.has_verb |= token.tag in ("VERB", "AUX")
            if token.tag not in _NOMINAL:
                self.opener = word

    def at(self, offset: int) -> Token:
        index = self.index + offset
        return self.tokens[index] if 0 <= index < len(self.tokens) else EDGE

    def is_instruction(self, word: str, before: Token, after: Token) -> bool:
        """A verb that gives an order in a caption: "*slice* the onion and *stir*"."""
        has_object = _starts_object(after)
        if word not in v.INSTRUCTIONS or after.word == "of":
            starts = before.tag == "STOP" or (self.imperative and before.tag in ("CONJ", "SUB"))
            return starts and has_object and word not in lex.FIXED_TAGS and lex.can_be_verb(word)
        if before.tag in ("STOP", "SUB") or (self.index == 1 and before.tag in ("ADJ", "ADV")):
            # "Slice on the left" is a thing, and "top with cheese" an order.
            is_placed = after.tag == "PREP" and "PLACE" in (self.at(2).tag, self.at(3).tag)
            return self.imperative or not (after.tag == "STOP" or is_placed)
        if not self.imperative or before.tag in _BEFORE_NOUN:
            return False
        if before.tag in ("CONJ", "COMMA", "ADV") or before.word in ("to", "before"):
            return word != "plate" or before.word != "to"
        return before.tag == "NOUN" and (has_object or lex.usual_tag(word) == "VB")

    def noun_or_verb(self, word: str, before: Token, after: Token) -> str:
        stem, guess = lex.lemma(word), self.at(0).tag
        if word in ("has", "have", "had") or (word in v.VERB_KINDS and after.tag == "DET"):
            return "VERB"
        if word == "can":
            return "AUX" if after.tag in ("VERB", "AUX", "ADV", "NEG") else "NOUN"
        if word in ("half", "way") and after.word != "of" and before.tag not in _BEFORE_NOUN:
            return "NOUN" if after.tag in ("NOUN", "STOP") else "ADV"  # "half hidden", "way back"
        if word == "cut" and before.tag != "DET":
            return "ADJ" if after.tag == "NOUN" else "ED"
        if word in v.ING_NOUNS:
            acts = after.tag == "DET" and before.tag in ("NOUN", "CONJ")
            return "ING" if acts or before.tag == "AUX" or before.word in v.PEOPLE else "NOUN"
        likely = guess == "VERB" or stem in v.ACTIONS
        if not likely and (lex.FIXED_TAGS.keys() & {word, stem} or not lex.can_be_verb(stem)):
            return "NOUN"
        has_object = _starts_object(after) and not self.imperative
        if before.tag in ("PRON", "REL") or before.word in ("can", "will", "does", "do"):
            is_verb = likely or has_object or before.tag == "REL"
        elif before.word in ("to", "about to"):
            is_verb = stem == word and (likely or has_object)
        elif before.tag in ("ADV", "NEG"):
            is_verb = likely and before.word != "no"
        elif before.tag in ("CONJ", "COMMA", "SUB"):  # "runs and *jumps*"
            is_verb = has_object or (likely and (self.has_verb or guess == "VERB"))
        else:
            is_look = before.word in v.COLOURS | v.PATTERNS and self.opener in _WEARING
            is_place = before.tag == "PLACE" and self.index > 2 and before.word != "top"
            follows = before.tag == "NOUN" or is_place or is_look
            is_verb = follows and self.is_main_verb(word, before, after, likely)
        return "VERB" if is_verb else "NOUN"

    def is_main_verb(self, word: str, before: Token, after: Token, likely: bool) -> bool:
        """After a noun: "dogs *run*" and "a man *skis*", but "dog *park*" and "tennis *courts*"."""
        has_object = _starts_object(after) and not self.imperative
        is_free = not (self.has_verb or self.imperative)
        animate = before.word in v.ANIMATE
        if lex.is_plural(word):
            is_single = self.opener in (*v.SINGULAR_DETERMINERS, "one") and before.tag == "NOUN"
            agrees = is_single and (animate or after.tag != "NOUN")
            goes_on = after.tag != "STOP" or animate or (not self.is_request and self.index > 2)
            return has_object or agrees or (is_free and likely and goes_on and after.tag != "AUX")
        if likely and (has_object or before.word in v.PEOPLE - {"baby"}):
            return True
        if before.word in v.PAIRED or (lex.is_plural(before.word) and before.word != "sports"):
            goes_on = after.tag == "PREP" and not self.is_request  # but "zebras head"
            return is_free and (has_object or goes_on or (likely and word != "face"))
        # "A man and a woman *walk* by": the subject may be plural though its last noun is not.
        joined = any(self.at(-back).tag == "CONJ" for back in range(2, 9))
        return is_free and joined and word in v.ACTIONS and after.tag in ("PREP", "ADV", "ING")

    def ing_form(self, word: str, before: Token, after: Token) -> str:
        is_action = word in v.VERB_KINDS or v.ACTIONS & {word[:-3], word[:-3] + "e", word[:-4]}
        is_early = self.opener in ("a", "an", "the") and before.tag == "ADJ"
        takes_object = word in v.VERB_KINDS and not is_early and (word, before) != ("missing", EDGE)
        modifies = after.tag in ("NOUN", "ADJ", "VERB") and not takes_object
        if before.tag in ("DET", "POSS") or (before.tag == "NUM" and before.word != "one"):
            return "ADJ" if modifies or after.tag == "NOUN" else "NOUN"
        if before.tag == "STOP" or before.word in ("in", "on", "of", "with", "at", "to", "no"):
            names = after.tag in ("STOP", "CONJ", "COMMA") or lex.usual_tag(word) != "VBG"
            is_noun = names and not is_action and after.tag not in ("DET", "ADJ")  # "no pitting"
            leads = modifies and (after.tag == "NOUN" or word in v.GRADED)  # "standing red girl"
            return "ADJ" if leads else "NOUN" if is_noun else "ING"
        is_first = before.tag == "PLACE" and self.opener in ("", "the") and self.index < 3
        is_described = before.tag == "ADJ" or before.word in v.GRADED
        is_described &= self.opener not in _WEARING
        if modifies and (is_first or is_described) and self.at(-2).tag != "NOUN":
            return "ADJ"  # "left *sitting* cat", but "man in red *eating* cake"
        is_name = len(self.tokens) == 2 and lex.can_be_noun(word) and before.word not in v.ANIMATE
        is_name |= is_described and lex.usual_tag(word) == "NN"  # "red *lettering*"
        return "NOUN" if is_name and not is_action else "ING"

    def ed_form(self, word: str, before: Token, after: Token) -> str:
        if before.tag in ("PRON", "REL"):
            return "VERB"
        if lex.usual_tag(word) == "VBD" and lex.can_be_noun(word) and word not in v.ACTIONS:
            return "NOUN"  # "saw", "rose"
        modifies = after.tag in ("NOUN", "ADJ") or (before is EDGE and after.tag == "CONJ")
        if before.tag == "DET" or (modifies and before.tag != "AUX"):
            acts = lex.usual_tag(word) == "VBD" or word in v.UNSEEN
            return "VERB" if acts and before.tag == "NOUN" and not self.imperative else "ADJ"
        return "ED"

    def adjective(self, word: str, before: Token, after: Token) -> str:
        """Some adjectives are things too, when nothing follows: "an orange", "a submersible"."""
        is_listed = after.tag in ("CONJ", "COMMA") and self.at(2).tag == "ADJ"
        has_noun = after.tag in ("NOUN", "ADJ") or after.word == "one"
        if is_listed or has_noun or before.tag in ("AUX", "NEG"):
            return "ADJ"
        if word in ("orange", "light", "remote", "blond", "blonde"):
            is_worn = self.opener in _WEARING and before.tag != "NOUN"
            return "ADJ" if is_worn or before.word in _COLOURED else "NOUN"
        leads = after.tag in ("ING", "ED", "PLACE") and self.at(2).tag == "NOUN"
        if leads or word in lex.FIXED_TAGS or word.endswith(("ed", "est")) or " " in word:
            return "ADJ"
        is_last = self.opener in ("a", "an", "the") and before.tag in ("DET", "ADJ")
        is_thing = word not in v.GRADED and (len(self.tokens) == 1 or lex.can_be_noun(word))
        return "NOUN" if is_last or (is_thing and before.tag != "ADV") else "ADJ"

    def position(self, word: str, before: Token, after: Token) -> str:
        """A position word is no place in "white top", "his back" or "right behind"."""
        is_owned = before.word in (*v.POSSESSIVES, "'s", "with")
        if word in ("side", "end", "edge", "corner") and before.tag != "PLACE":
            names = word in ("side", "end") and "NOUN" in (before.tag, after.tag)  # "side mirror"
            return "NOUN" if names or is_owned or before.tag == "ADJ" else "PLACE"
        if word == "top" and after.word not in ("of", "row", "corner", "shelf"):
            described = before.word == "a" or (before.tag == "ADJ" and before.word not in v.SIZES)
            worn = any(self.at(-back).word in ("in", "with", "wearing") for back in (2, 3, 4))
            return "NOUN" if described and (worn or after.tag not in ("PLACE", "NOUN")) else "PLACE"
        if word in ("back", "rear") and after.word != "of" and is_owned:
            return "ADJ" if after.tag == "NOUN" else "NOUN"
        if before.tag in ("PREP", "DET") or (before.tag == "PLACE" and word != "back"):
            return "PLACE"
        turns = before.tag in ("ING", "ED") or after.word.startswith(("to", "turned", "facing"))
        if word == "back" and turns and after.tag not in _NOMINAL:
            return "ADV"  # "leaning back", "back to us"
        stresses = word == "right" and after.word in ("behind", "next to", "above", "below", "by")
        return "ADV" if stresses or (word.endswith("ly") and after.tag == "ED") else "PLACE"

    def function_word(self, word: str, before: Token, after: Token) -> str:
        tag, has_noun = self.at(0).tag, after.tag in (*_NOMINAL, "ORD", "NUM")
        if tag == "POSS" and not has_noun and (before.tag != "NOUN" or self.at(2).tag == "PREP"):
            return "AUX"  # "that's looking", "the man's sitting on"
        if word in ("her", "this", "all", "both", "some") and after.tag in ("STOP", "AUX", "CONJ"):
            return "PRON"
        if tag in ("PREP", "ADV") and before.word in ("a", "an", "the") and after.tag == "NOUN":
            return "ADJ"  # "an outside bar", "a barefoot boy"
        if word in ("one", "those") and (before.tag in (*_BEFORE_NOUN, "PLACE") or not has_noun):
            return "NOUN"
        if before.word == "at" and after.tag == "STOP" and lex.clock_hour(f"{word} o'clock"):
            self.at(0).word += " o'clock"  # "donut at 3"
            return "PLACE"
        return "ORD" if tag == "NUM" and after.word == "from" else tag  # "two from the left"
