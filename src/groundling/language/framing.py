"""Strip a command or a question down to the noun phrase that it asks for."""

from dataclasses import replace

from groundling.language import vocabulary as v
from groundling.language.lexicon import FIXED_TAGS, can_be_verb, first_guess, is_plural, usual_tag
from groundling.language.tokens import Token

# A pronoun that stands for the thing asked for, and the word that takes its place.
_ASKED_FOR = {"who": "person", "what": "anything", "which": "the", "he": "man", "she": "woman"}
_SPEAKERS = v.word_set("i im i'm i'd i'll i've we we're you u let mind")


def _gives_order(verb: str, rest: list[str]) -> bool:
    """Whether this is a verb with an object: "pick up the ball", but not "pick up truck"."""
    seeks, is_verb = verb in v.SEEKING, usual_tag(verb) in ("VB", "VBP") or verb in v.ACTIONS
    is_other = verb in FIXED_TAGS or is_plural(verb) or first_guess(verb) in ("ING", "ED")
    if not (seeks or verb == "close") and (is_other or not can_be_verb(verb)):
        return False
    word, *later = rest[1:] if is_verb and rest[0] in v.PARTICLES and rest[1:] else rest
    tag, has_noun = first_guess(word), any(first_guess(x) in ("NOUN", "VERB") for x in later[:3])
    if tag == "PREP":  # "point to the dog", but "sink to the left of" and "label on the jar"
        aims = word in ("to", "toward", "towards") or (seeks and word in ("at", "for"))
        is_aimed = aims and (seeks or is_verb) and has_noun and "of" not in later
        return is_aimed or verb in ("zoom", "focus", "click", "look")
    if word == "that":  # "follow that woman", but "sink that is dirty"
        return (seeks or is_verb) and first_guess("".join(later[:1])) in ("NOUN", "ADJ")
    if tag == "DET" or word in ("me", "us", "if", ":", "how many", *v.INDEFINITES, *v.COURTESIES):
        return seeks or is_verb or word == "if" or (has_noun and "one" not in later)
    several = any(is_plural(each) or each.endswith(v.UNCHANGING_PLURALS) for each in rest[:3])
    takes_name = several or (is_verb and verb != "point")  # "count sheep", but "point guard"
    return seeks and takes_name and tag not in ("CONJ", "STOP", "COMMA")


def _opening_length(words: list[str]) -> int:
    """How many words come before the noun phrase: "*can you show me* the ball"."""
    length, awaits_verb, has_verb = 0, False, False
    for i, word in enumerate(words[:-1]):
        tag, rest = first_guess(word), words[i + 1 : i + 6]
        is_verb = tag in ("VERB", "ING", "ED") or (tag in ("NOUN", "PREP") and can_be_verb(word))
        if tag in ("ADV", "COMMA", "SUB") and word not in v.COURTESIES:
            continue
        if word in _SPEAKERS or (word == "can" and rest[0] in _SPEAKERS) or word == "can't":
            awaits_verb = True
        elif (awaits_verb and is_verb) or _gives_order(word, rest):
            awaits_verb, has_verb = False, True
        elif has_verb and tag == "PREP":
            awaits_verb = word == "to" and first_guess(rest[0]) == "VERB"
        elif word.removesuffix("ever") in _ASKED_FOR or tag not in ("AUX", "PRON", "POSS", "ADV"):
            break
        length = i + 1
    return length


def _without_question(tokens: list[Token]) -> list[Token]:
    """Drop a question's own verb: "how many dogs *are there*", "which cup *can you see*"."""
    words, tags = [token.word for token in tokens], [first_guess(token.word) for token in tokens]
    for i, word in enumerate(words[: [*tags, "REL"].index("REL")]):
        if word in ("can", *v.AUXILIARIES) and _SPEAKERS.intersection(words[i + 1 : i + 2]):
            return tokens[:i] + tokens[i + 3 :]
        if tags[i] == "AUX" or (i == 1 and word == "'s"):
            names = tags[i + 1 : i + 2] == ["DET"] and "NOUN" in tags[i:] and "one" not in words[i:]
            if names and tags[-1] not in ("ING", "PREP", "VERB"):
                return tokens[i + 1 :]  # "which one is the dog", but "what is the man holding"
            return [token for token in tokens[:i] + tokens[i + 1 :] if token.word != "there"]
    return tokens


def without_frame(tokens: list[Token]) -> list[Token]:
    """The tokens of the bare phrase: "the black cup" for "could you pick up the black cup?"."""
    words = [token.word for token in tokens]
    start, end = _opening_length(words), len(words)
    for i in range(start + 1, end if start else 0):  # "take the cup *and wash it*"
        if words[i] in ("and", "then", "so") and {"it", "them", "i"} & {*words[i : i + 4]}:
            end = min(end, i)
    while end > start + 1 and (words[end - 1] in v.COURTESIES or words[end - 1] in ".,;!?\n"):
        end -= 1
    if v.MOVING.intersection(words[:start]):  # "put the cup *in the sink*", where it is not yet
        goals = [i for i in range(start + 1, end) if v.PREPOSITIONS.get(words[i], "has") != "has"]
        is_named = goals and (words[end - 1] not in v.POSITIONS or words[goals[-1]] == "to")
        end = goals[-1] if is_named else end
    kept = tokens[start:end]
    if len(kept) > 1 and (word := _ASKED_FOR.get(kept[0].word.removesuffix("ever"))):
        if word == "anything" and first_guess(kept[1].word) in ("NOUN", "ADJ"):
            word = "the"  # "what animal"
        kept[0] = replace(kept[0], word="one" if kept[1].word == "of" else word)
    return (_without_question(kept) or kept) if kept[:1] != tokens[:1] else kept
