"""What a caption says is in its picture."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from groundling.language import vocabulary as v
from groundling.language.lexicon import lemma
from groundling.language.nouns import broader, meaning
from groundling.language.parser import find_phrases
from groundling.language.request import Request

_DENIED_BEFORE = re.compile(r"\bno\s+$", re.IGNORECASE)
_DENIED_AFTER = re.compile(
    r"\s*(?:(?:is|are|was|were) )?(?:absent|not (?:seen|present|visible|found))\b", re.IGNORECASE
)


class Link(NamedTuple):
    """A relation in brief: "without a hat" is ("has", "hat", True)."""

    relation: str
    landmark: str
    negated: bool


@dataclass(frozen=True)
class Mention:
    """A text's word that something is present."""

    kind: str  # "sheep dog", for "two big brown sheep dogs"
    words: tuple[str, ...]  # its own words, each in the singular: big, brown, sheep, dog
    links: frozenset[Link]
    count: int | None  # None for a plural without a number
    is_setting: bool = False  # "at the beach"
    is_first: bool = False  # the text opens with it

    @classmethod
    def of(cls, request: Request, **about: bool) -> "Mention":
        links = frozenset(
            Link(relation.kind, meaning(broader(landmark.kind)[-1]), relation.negated)
            for relation in request.relations
            for landmark in relation.landmarks
            if landmark.kind
        )
        words = tuple(map(lemma, request.subject.split()))
        count = request.count or (None if request.every or _may_be_many(request) else 1)
        return cls(request.kind, words, links, count, **about)

    @property
    def conditions(self) -> frozenset[str | Link]:
        """All that it says beyond the kind."""
        return (frozenset(self.words) - set(map(lemma, self.kind.split()))) | self.links


def find_mentions(caption: str) -> list[Mention]:
    """This leaves out what the caption denies: the hat in "a man without a hat"."""
    phrases = find_phrases(caption)
    absent, settings = set(), set()
    for phrase in phrases:
        for relation in phrase.relations:
            spans = {landmark.span for landmark in relation.landmarks}
            is_worn = phrase.is_person and relation.kind == "has"
            if relation.negated and relation.kind == "has":
                absent |= spans
            elif re.search(r"^at$|\b(in|inside)$", relation.words) and not is_worn:
                settings |= spans
    return [
        Mention.of(phrase, is_setting=phrase.span in settings, is_first=phrase is phrases[0])
        for phrase in phrases
        if phrase.kind.strip()
        and phrase.head not in v.STAND_INS
        and phrase.span not in absent
        and not _DENIED_BEFORE.search(caption, max(phrase.span[0] - 8, 0), phrase.span[0])
        and not _DENIED_AFTER.match(caption, phrase.span[1])
    ]


def _may_be_many(request: Request) -> bool:
    """As "the fish" may be, or "a couple"."""
    has_article = "".join(request.text.lower().split()[:1]) in v.SINGULAR_DETERMINERS
    is_unchanging = request.head.endswith(v.UNCHANGING_PLURALS) and not has_article
    return request.plural or is_unchanging or request.head in v.GROUPS
