"""Classes as requests, and which of them a caption mentions."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from groundling.errors import GroundlingError
from groundling.language import Request, parse_expression
from groundling.language.mentions import Mention
from groundling.language.nouns import broader, meaning
from groundling.supervision import Supervision

Classes = str | Sequence[str] | Mapping[str, str]


@lru_cache(maxsize=4096)
def class_request(text: str) -> Request:
    """A class asks for every instance that meets its conditions: "person without a helmet"."""
    request = parse_expression(text)
    plural = request.plural or not request.is_extreme  # "the leftmost person" stays one
    return replace(request, every=True, plural=plural, count=None, is_label=True)


class ClassList:
    """`names` maps each text that the model is asked to the name of its class, in order."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self.names = dict(names)
        self.classes = list(dict.fromkeys(names.values()))
        self._by_kind: dict[str, list[str]] = defaultdict(list)
        for text in names:
            self._by_kind[_as_mention(text).kind].append(text)
        self._by_initials = {initials(text): text for text in names if initials(text)}

    @classmethod
    def parse(cls, classes: Classes) -> "ClassList":
        """From "ship, airplane=aircraft", a list of such strings, or a mapping of text to name."""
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
        return cls(names)

    def texts_for(self, mention: Mention) -> list[str]:
        """The classes that it is an instance of. "Red car" needs a caption that says red."""
        if mention.kind in self._by_initials and mention.kind not in self._by_kind:
            return [self._by_initials[mention.kind]]
        said = {*mention.words, *mention.links}
        for kind in broader(mention.kind):
            texts = [*self._by_kind.get(kind, ()), *self._by_kind.get(meaning(kind), ())]
            if fitting := [x for x in dict.fromkeys(texts) if _as_mention(x).conditions <= said]:
                return fitting
        return []

    def mentioned(self, captions: Iterable[Sequence[Mention]]) -> dict[str, int | None]:
        """The texts that one picture's captions mention, each with the most that any counts."""
        most: dict[str, float] = {}
        for caption in captions:
            counts: dict[str, float] = defaultdict(int)  # "a dog and two dogs" are three
            for mention in caption:
                for text in self.texts_for(mention) if mention.count != 0 else ():
                    counts[text] += mention.count or math.inf
            most |= {text: max(count, most.get(text, 0)) for text, count in counts.items()}
        return {text: int(count) if count < math.inf else None for text, count in most.items()}

    def supervision(self, captions: Sequence[Sequence[Mention]]) -> list[Supervision]:
        """What one picture's captions, with their denials, say of each text that they speak of."""
        least: dict[str, int] = defaultdict(int)
        for mention in chain.from_iterable(captions):
            for text in self.texts_for(mention):
                # "No red cars" leaves room for other cars.
                if mention.count != 0 or mention.looks <= _as_mention(text).looks:
                    stated = 1 + mention.is_plural if mention.count is None else mention.count
                    least[text] = max(least[text], stated)
        most = self.mentioned(captions)
        return [Supervision(text, count, most.get(text, 0)) for text, count in least.items()]


@lru_cache(maxsize=2**16)
def are_rivals(first_text: str, second_text: str) -> bool:
    """Whether one thing cannot be of both classes.

    A thing is a fish or a shark, and a helmet red or white. But a red helmet is a helmet too, and
    a person may have both a helmet and a vest.
    """
    first, second = _as_mention(first_text), _as_mention(second_text)
    if not (_is_kind_of(first.kind, second.kind) or _is_kind_of(second.kind, first.kind)):
        return True
    if any(link._replace(negated=not link.negated) in second.links for link in first.links):
        return True
    one, other = (each.conditions - each.links for each in (first, second))
    return not (one <= other or other <= one)


def _is_kind_of(kind: str, other: str) -> bool:
    return any(other in (each, meaning(each)) for each in broader(kind))


@lru_cache(maxsize=4096)
def _as_mention(text: str) -> Mention:
    return Mention.of(class_request(text))


def initials(text: str) -> str:
    """As captions may shorten a name of three words or more; else ""."""
    words = text.lower().split()
    return "".join(word[0] for word in words) if len(words) > 2 else ""


def one_line(text: str) -> str:
    """On one line, and without the control characters that XML cannot hold."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
