"""What a caption says is in its picture, and what it says is not."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from groundling.language import vocabulary as v
from groundling.language.lexicon import FIXED_TAGS, lemma, listed_tag
from groundling.language.nouns import AREAS, broader, meaning
from groundling.language.parser import find_phrases
from groundling.language.request import Request, Span

_DENIAL = r"(?:no|without|neither|zero|(?:free|absence|devoid|lack) of|negative for)"
_EVIDENCE = r"(?: (?:any|visible|obvious|signs? of|evidence of|traces? of))*"
_DENIED_BEFORE = re.compile(rf"\b{_DENIAL}{_EVIDENCE}\s+$", re.IGNORECASE)
_DENIED_WITHIN = re.compile(rf"{_DENIAL}\s", re.IGNORECASE)
_DENIED_AFTER = re.compile(
    r"[\s:]*(?:(?:is|are|was|were) )?"
    r"(?:absent|none|not (?:seen|present|visible|found|detected|observed))\b",
    re.IGNORECASE,
)
# What joins a denied thing to the next one: "no cracks, pits or rust".
_OR = re.compile(r",?\s+n?or\s+(?:any )?|,\s*(?=(?:[\w-]+,? ){1,6}n?or\s)", re.IGNORECASE)
_AND = re.compile(r"\s*(?:,|,? and|,? n?or)\s+$", re.IGNORECASE)
_SHOWS = r"(?:show|exhibit|depict|reveal|demonstrate|display)(?:s|ing)"
_SHOWS_AFTER = re.compile(rf"\s+{_SHOWS}\b", re.IGNORECASE)
_BEFORE_NAME = re.compile(rf"\b(?:with|without|no|of|some|{_SHOWS})\s+$", re.IGNORECASE)
_LAST_WORD = re.compile(
    r"[a-z][a-z-]{3,}(?=\s*(?:[,.;]|$)|\s+(?:and|n?or|on|in|at|near|along|across)\b)", re.IGNORECASE
)
_STATES = ("present", "visible", "absent")
_REACH = 40  # characters before a phrase that can bear on it


class Link(NamedTuple):
    """A relation in brief: "without a hat" is ("has", "hat", True)."""

    relation: str
    landmark: str
    negated: bool


@dataclass(frozen=True)
class Mention:
    """A text's word on whether something is present."""

    kind: str  # "sheep dog", for "two big brown sheep dogs"
    words: tuple[str, ...]  # its own words, each in the singular: big, brown, sheep, dog
    links: frozenset[Link]
    count: int | None  # None for a plural without a number, and 0 for a denial
    is_setting: bool = False  # "at the beach", or the slide in "a slide showing pollen"
    is_first: bool = False  # the text opens with it
    is_plural: bool = False

    @classmethod
    def of(cls, request: Request, **about: bool) -> "Mention":
        links = frozenset(
            Link(relation.kind, meaning(broader(landmark.kind)[-1]), relation.negated)
            for relation in request.relations
            for landmark in relation.landmarks
            if landmark.kind
        )
        words = tuple(map(lemma, request.subject.split()))
        words = words[:-1] if words[1:] and words[-1] in _STATES else words
        count = request.count or (None if request.every or _may_be_many(request) else 1)
        # In "a pitted surface", the first word is what there is to see.
        is_marked = request.kind in AREAS and "".join(words[-2:-1]).endswith("ed")
        kind = " ".join(words[-2:]) if is_marked else request.kind
        return cls(kind, words, links, count, is_plural=request.plural, **about)

    @property
    def conditions(self) -> frozenset[str | Link]:
        """All that it says beyond the kind."""
        return (frozenset(self.words) - set(map(lemma, self.kind.split()))) | self.links

    @property
    def looks(self) -> frozenset[str]:
        """Its colours, sizes and the like."""
        return frozenset(self.words) & v.GRADED


def find_mentions(caption: str, denials: bool = False) -> list[Mention]:
    """With `denials`, what the caption denies comes too: the hat in "a man without a hat"."""
    phrases = find_phrases(caption)
    absent, settings = set(), set()
    for phrase in phrases:
        if _SHOWS_AFTER.match(caption, phrase.span[1]) and not phrase.is_person:
            settings.add(phrase.span)
        for relation in phrase.relations:
            spans = {landmark.span for landmark in relation.landmarks}
            is_worn = phrase.is_person and relation.kind == "has"
            if relation.negated and relation.kind == "has":
                absent |= spans
            elif re.search(r"^at$|\b(in|inside)$", relation.words) and not is_worn:
                settings |= spans
    things = [each for each in phrases if each.kind.strip() and each.head not in v.STAND_INS]
    mentions = {
        each.span: Mention.of(each, is_setting=each.span in settings, is_first=each is phrases[0])
        for each in things
    }
    for start, end in _untagged_names(caption, [phrase.span for phrase in phrases]):
        word = lemma(caption[start:end])
        mentions[start, end] = Mention(word, (word,), frozenset(), None)

    denied_next = -1
    for start, end in sorted(mentions):
        if (
            ((start, end) in absent and not caption.endswith((", and ", " but "), 0, start))
            or _DENIED_BEFORE.search(caption, max(start - _REACH, 0), start)
            or _DENIED_WITHIN.match(caption, start)
            or _DENIED_AFTER.match(caption, end)
            or start == denied_next
        ):
            mentions[start, end] = replace(mentions[start, end], count=0)
            denied_next = joint.end() if (joint := _OR.match(caption, end)) else -1
    return [mention for mention in mentions.values() if denials or mention.count != 0]


def _untagged_names(caption: str, phrases: Sequence[Span]) -> Iterator[Span]:
    """Words that stand where only a name can, though they look like verbs or adjectives.

    Many fields have such names: "a strip showing crazing", "a weld with porosity and undercut".
    """
    taken = {at for start, end in phrases for at in range(start, end)}
    for found in _LAST_WORD.finditer(caption):
        word, start = found[0].lower(), found.start()
        stems = {word, lemma(word), word[:-3], word[:-3] + "e", word[:-4]}
        is_everyday = word in FIXED_TAGS or word in v.GRADED or stems & (v.ACTIONS | v.INSTRUCTIONS)
        if start in taken or is_everyday or word.endswith("ed") or listed_tag(word) == "RB":
            continue
        reach = max(start - _REACH, 0)
        joint = _AND.search(caption, reach, start)
        if _BEFORE_NAME.search(caption, reach, start) or (joint and joint.start() - 1 in taken):
            taken.update(range(*found.span()))
            yield found.span()


def _may_be_many(request: Request) -> bool:
    """As "the fish" may be, or "a couple"."""
    has_article = "".join(request.text.lower().split()[:1]) in v.SINGULAR_DETERMINERS
    is_unchanging = request.head.endswith(v.UNCHANGING_PLURALS) and not has_article
    return request.plural or is_unchanging or request.head in v.GROUPS
