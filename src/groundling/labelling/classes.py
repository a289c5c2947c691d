"""Captions into a tidy list of classes, and into what to ask of each picture."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from groundling.errors import GroundlingError
from groundling.export.pictures import one_line
from groundling.language import Request, find_phrases, lemma, parse_expression, vocabulary

Classes = str | Sequence[str] | Mapping[str, str]

# A name that captions use this often, and nearly always after "in" or "at", is their setting.
MIN_SETTING_MENTIONS, MIN_SETTING_SHARE = 5, 0.9


@dataclass(frozen=True)
class Mention:
    """A caption's word that something is present."""

    name: str
    words: str  # the name with its colours and sizes
    count: int | None  # None for a plural without a number
    is_setting: bool  # "at the beach"


@dataclass(frozen=True)
class Question:
    """One thing to look for in a picture."""

    text: str  # what the model is asked
    name: str  # what its boxes are called: the first text of its class
    is_mentioned: bool = False
    count: int | None = None  # how many the caption speaks of, if it says


def mentions(caption: str) -> list[Mention]:
    """What a caption says is there, which leaves out the hat in "a man without a hat"."""
    phrases = find_phrases(caption)
    absent, settings = set(), set()
    for phrase in phrases:
        for relation in phrase.relations:
            for landmark in relation.landmarks:
                is_worn = phrase.head in vocabulary.PEOPLE and relation.kind == "has"
                if relation.negated and relation.kind == "has":
                    absent.add(landmark.span)
                elif re.search(r"^at$|\b(in|inside)$", relation.words) and not is_worn:
                    settings.add(landmark.span)
    return [
        Mention(
            one_line(phrase.name),
            phrase.subject,
            _count(phrase),
            phrase.span in settings,
        )
        for phrase in phrases
        if one_line(phrase.name)
        and phrase.head not in vocabulary.STAND_INS
        and phrase.span not in absent
        and caption[: phrase.span[0]].lower().split()[-1:] != ["no"]
    ]


def _count(phrase: Request) -> int | None:
    has_article = phrase.text.lower().split()[0] in vocabulary.SINGULAR_DETERMINERS
    may_be_many = phrase.head.endswith(vocabulary.UNCHANGING_PLURALS) and not has_article  # "fish"
    return phrase.count or (None if phrase.plural or phrase.bare or may_be_many else 1)


@lru_cache(maxsize=4096)
def every_instance_of(text: str) -> Request:
    return replace(parse_expression(text), bare=True, every=True, count=None)


class ClassList:
    """The classes of a run. `names` maps what the model is asked to what the class is called."""

    def __init__(self, names: dict[str, str], are_chosen: bool) -> None:
        self.names, self.are_chosen = names, are_chosen
        self.classes = list(dict.fromkeys(names.values()))
        self._by_noun: dict[str, list[str]] = {}
        for text in names if are_chosen else ():
            self._by_noun.setdefault(every_instance_of(text).name, []).append(text)

    @classmethod
    def chosen(cls, classes: Classes) -> "ClassList":
        """From "ship, airplane=aircraft", a list of such strings, or a mapping of names."""
        if isinstance(classes, Mapping):
            pairs = list(classes.items())
        else:
            listed = ",".join([classes] if isinstance(classes, str) else classes).split(",")
            pairs = [(x.partition("=")[0], x.split("=", 1)[-1]) for x in listed if x.strip()]
        names: dict[str, str] = {}
        for text, name in (map(one_line, pair) for pair in pairs):
            if not text or not name:
                raise GroundlingError(f"'{text}={name}' must have the form NAME or NAME=NEW_NAME.")
            if names.setdefault(text, name) != name:
                raise GroundlingError(f"'{text}' cannot be called both {names[text]} and {name}.")
        if not names:
            raise GroundlingError("The list of classes is empty.")
        return cls(names, are_chosen=True)

    @classmethod
    def gathered(cls, mentioned: Iterable[Mention]) -> tuple["ClassList", list[str]]:
        """A class for each name in the captions; and the names that were left out as settings."""
        uses = Counter((mention.name, mention.is_setting) for mention in mentioned)
        names, settings = {}, []
        for name in sorted({name for name, _ in uses}):
            total = uses[name, True] + uses[name, False]
            if total >= MIN_SETTING_MENTIONS and uses[name, True] >= MIN_SETTING_SHARE * total:
                settings.append(name)
            else:
                names[name] = name
        return cls(names, are_chosen=False), settings

    def questions(self, captions: Sequence[Sequence[Mention]]) -> list[Question]:
        """Every class, and what a picture's captions say of it."""
        counts: dict[str, list[float]] = {}  # for each caption, as "a dog and two dogs" are three
        for number, caption in enumerate(captions):
            for mention in caption:
                for text in self._asked_by(mention):
                    said = counts.setdefault(text, [0] * len(captions))
                    said[number] += mention.count or math.inf
        most = {text: max(said) for text, said in counts.items()}
        stated = {text: int(count) for text, count in most.items() if count < math.inf}
        # A class goes by its first text, so that a new name for it changes no question.
        first = {name: text for text, name in reversed(self.names.items())}
        return [
            Question(text, first[name], text in counts, stated.get(text))
            for text, name in self.names.items()
        ]

    def _asked_by(self, mention: Mention) -> list[str]:
        if not self.are_chosen:
            return [mention.name] if mention.name in self.names else []
        # A cargo ship is a ship and a woman a person, but a hot dog is no dog.
        words = mention.name.split()
        nouns = [" ".join(words[start:]) for start in range(len(words))]
        if mention.name in vocabulary.COMPOUNDS:
            del nouns[1:]
        if nouns[-1] in vocabulary.PEOPLE:
            nouns.append("person")
        for noun in nouns:
            said = _lemmas(f"{mention.words} {noun}")
            texts = self._by_noun.get(noun, [])
            if fitting := [x for x in texts if _lemmas(every_instance_of(x).subject) <= said]:
                return fitting  # the class "red car" needs a caption that says red
        return []


def _lemmas(text: str) -> set[str]:
    return set(map(lemma, text.split()))
