"""Strip a command or a question down to the noun phrase that it asks for."""

from dataclasses import replace

from groundling.language import vocabulary as v
from groundling.language.lexicon import can_be_verb, is_plural, usual_tag
from groundling.language.tags import FIXED_TAGS, first_guess
from groundling.language.tokens import Token

# A pronoun that stands for the thing asked for, and the word that takes its place.
_ASKED_FOR = {"who": "person", "what": "anything", "which": "the", "he": "man", "she": "woman"}
_SPEAKERS = v.word_set("i im we you u let")
_AIMS = v.word_set("to at for toward towards")


def _gives_order(verb: str, rest: list[str]) -> bool:
    """Whether this is a verb with an object: "pick up the ball", but not "pick up truck"."""
    seeks, is_verb = verb in v.SEEKING, usual_tag(verb) in ("VB", "VBP")
    inflected = is_plural(verb) or first_guess(verb) in ("ING", "ED")
    if not seeks and (verb in FIXED_TAGS or inflected or not can_be_verb(verb)):
        return False
    word, *later = rest[is_verb and rest[0] in v.PARTICLES and len(rest) > 1 :]
    tags = [first_guess(each) for each in (word, *later)]
    if tags[0] == "PREP":  # "point to the dog", but "sink to the left" and "label on the jar"
        aims = word in _AIMS and "NOUN" in tags[1:4] and "of" not in later[:3]
        return (aims and (seeks or is_verb)) or verb in ("zoom", "focus", "click", "look")
    if tags[0] == "DET" or word in ("me", "us", "that", "how many", *v.INDEFINITES):
        return seeks or is_verb or ("NOUN" in tags[1:] and word != "that" and "one" not in later)
    several = any(is_plural(each) or each.endswith(v.UNCHANGING_PLURALS) for each in rest[:3])
    return seeks and (is_verb or several) and tags[0] not in ("COMMA", "CONJ", "STOP")


def _opening_length(words: list[str]) -> int:
    """How many words come before the noun phrase: "*can you show me* the ball"."""
    length, awaits_verb, has_verb = 0, False, False
    for i, word in enumerate(words[:-1]):
        stem, tag = word.partition("'")[0], first_guess(word)
        is_modal = word == "can" and words[i + 1] in _SPEAKERS
        is_verb = tag in ("VERB", "ING", "ED") or (tag == "NOUN" and can_be_verb(word))
        if stem in _ASKED_FOR:
            break
        if tag in ("AUX", "PRON", "POSS") or stem in _SPEAKERS or is_modal or word == "how many":
            awaits_verb |= stem in _SPEAKERS and not has_verb
        elif (awaits_verb and is_verb) or _gives_order(word, words[i + 1 : i + 7]):
            awaits_verb, has_verb = False, True
        elif has_verb and tag == "PREP":
            awaits_verb = word == "to" and first_guess(words[i + 1]) == "VERB"
        elif has_verb and word in v.MARKS and words[i + 1] in ("around", "round"):
            pass  # "draw a box around"
        elif tag in ("ADV", "COMMA", "SUB") or (tag == "NEG" and awaits_verb):
            length += word in v.COURTESIES or length == i > 0
            continue
        elif has_verb and tag == "DET" and v.MARKS.intersection(words[i + 1 : i + 2]):
            continue
        else:
            break
        length = i + 1
    return length


def _without_question(tokens: list[Token]) -> list[Token]:
    """Drop a question's own verb: "how many dogs *are there*", "which cup *can you see*"."""
    for i, token in enumerate(tokens):
        tag, following = first_guess(token.word), [t.word for t in tokens[i + 1 : i + 3]]
        if tag == "REL":
            break
        if tag == "AUX" or (token.word == "can" and _SPEAKERS.intersection(following[:1])):
            asks = 2 if _SPEAKERS.intersection(following[:1]) else following[:1] == ["there"]
            return tokens[:i] + tokens[i + 1 + asks :]
    return tokens


def without_frame(tokens: list[Token]) -> list[Token]:
    """The tokens of the bare phrase: "the black cup" for "could you pick up the black cup?"."""
    start = _opening_length([token.word for token in tokens])
    kept = tokens[start:]
    if len(kept) > 1 and (word := _ASKED_FOR.get(kept[0].word.partition("'")[0])):
        if word == "anything" and first_guess(kept[1].word) in ("NOUN", "ADJ"):
            word = "the"  # "what animal"
        kept = [replace(kept[0], word=word), *kept[1 + (kept[1].word == "'s") :]]
    is_framed = kept[:1] != tokens[:1]
    if is_framed:
        kept = _without_question(kept)
    words = [token.word for token in kept]
    end = len(words)
    for i in range(1, end if is_framed else 0):
        # "... and put it on the table", "... in this photo", "... for me"
        goes_on = words[i] in ("and", "then", "so") and {"it", "them", "i"} & {*words[i : i + 3]}
        in_picture = words[i] == "in" and v.PICTURES.intersection(words[i + 2 : i + 3])
        if goes_on or (in_picture and end - i <= 4) or words[i : i + 2] == ["for", "me"]:
            end = i
            break
    while end > 1 and (words[end - 1] in v.COURTESIES or words[end - 1] in ".,;!?\n"):
        end -= 1
    return kept[:end]
