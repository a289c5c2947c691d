"""Captions into a short list of classes that one would train a detector on."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from groundling.classes.class_list import ClassList, initials, one_line
from groundling.language.lexicon import can_be_noun, listed_tag
from groundling.language.mentions import Mention
from groundling.language.nouns import (
    broader,
    is_body_part,
    is_described,
    is_everywhere,
    is_thing,
    meaning,
)

Captions = Sequence[Sequence[Mention]]  # of one picture

# A name that captions use this often, and nearly always after "in" or "at", is their setting.
MIN_SETTING_MENTIONS, MIN_SETTING_SHARE = 5, 0.9
SHORT_LIST = 12  # among no more names than this, none is too rare
COMMON_SHARE = 0.04  # nor is a name that more than this share of the captions use
TOPIC_SHARE = 0.25  # a name that so many captions use is what the collection is about
# A kind is several classes if this share of its captions set two sorts of it side by side, and
# nearly all its mentions are of those few sorts.
MIN_CONTRAST_SHARE, MAX_SORTS, MIN_SORTED_SHARE = 0.25, 3, 0.8
ALWAYS_SORTED_SHARE = 0.95  # or if they never leave the sort unsaid: "a black bear", "a brown bear"


class Gathered(NamedTuple):
    classes: list[str]
    no_things: list[str]  # stuff, places, settings and body parts, commonest first
    rare: list[str]
    incidental: list[str]  # those of `classes` that captions name only in passing


def gather_classes(pictures: Callable[[], Iterable[Captions]]) -> Gathered:
    """`pictures` starts a new pass over the dataset, so memory grows only with its vocabulary."""
    uses = _Uses(pictures())
    no_things = [name for name, _ in uses.pictures.most_common() if not uses.is_thing(name)]
    things = {name for name in uses.pictures.keys() - no_things if not uses.is_misread(name)}
    least = _least_pictures([uses.pictures[name] for name in things], uses.total)

    # A rare or merely described compound counts for what it is a kind of, if captions name that.
    joined = {name: _broadest(name, things, uses.pictures, least) for name in sorted(things)}
    counts: Counter[str] = Counter()
    for name, broad in joined.items():
        counts[broad] += uses.pictures[name]
    common = {name for name, count in counts.items() if count >= least}
    common |= {name for name in counts if uses.mentions[name] > COMMON_SHARE * uses.captions}
    common = common or {name for name, _ in counts.most_common(SHORT_LIST)}

    words = ClassList({word: word for word in map(uses.own_word, sorted(common))})
    classes = set(_told_apart(words, pictures()))
    classes -= set(map(initials, classes))
    rare = [name for name, _ in counts.most_common() if name not in common]
    listed = sorted(filter(None, map(one_line, classes)))
    incidental = [name for name in listed if len(things) > SHORT_LIST and uses.is_incidental(name)]
    return Gathered(listed, no_things, rare, incidental)


class _Uses:
    """How captions use each name. Synonyms count as one."""

    def __init__(self, pictures: Iterable[Captions]) -> None:
        self.total = self.captions = 0
        self.pictures: Counter[str] = Counter()
        self.mentions: Counter[str] = Counter()
        self._as_setting: Counter[str] = Counter()
        self._as_subject: Counter[str] = Counter()
        self._words: dict[str, Counter[str]] = defaultdict(Counter)
        for captions in pictures:
            named = [(_name(mention.kind), mention) for each in captions for mention in each]
            self.total += 1
            self.captions += len(captions)
            self.pictures.update(dict.fromkeys((name for name, _ in named), 1))
            for name, mention in named:
                self.mentions[name] += 1
                self._as_setting[name] += mention.is_setting
                self._as_subject[name] += mention.is_first
                if meaning(mention.kind) == name:
                    self._words[name][mention.kind] += 1

    def is_thing(self, name: str) -> bool:
        mentions = self.mentions[name]
        is_setting = self._as_setting[name] >= MIN_SETTING_SHARE * mentions
        if is_setting and mentions >= MIN_SETTING_MENTIONS:
            return False
        if is_body_part(name):  # "a hand" is a class, and "a man waves his hand" makes none
            return 2 * self._as_subject[name] > mentions
        return is_thing(name)

    def is_incidental(self, name: str) -> bool:
        """Most people wear a shirt and most streets have a tree, which captions seldom say."""
        mentions = self.mentions[meaning(name)]
        is_aside = 2 * self._as_subject[meaning(name)] < mentions < TOPIC_SHARE * self.captions
        return is_aside and is_everywhere(name)

    def is_misread(self, name: str) -> bool:
        """Whether it is a commoner name with the verb that followed it: "diamond compose"."""
        before, _, last = name.rpartition(" ")
        is_verb = listed_tag(last).startswith("VB") and not can_be_noun(last)
        shorter = (self.mentions[meaning(kind)] for kind in broader(before))
        return is_verb and max(shorter, default=0) > self.mentions[name]

    def own_word(self, name: str) -> str:
        """The captions' own word, if they have only one for it."""
        words = self._words[name]
        return next(iter(words)) if len(words) == 1 and name != "person" else name


def _name(kind: str) -> str:
    return "person" if meaning(broader(kind)[-1]) == "person" else meaning(kind)


def _least_pictures(counts: Sequence[int], total: int) -> float:
    """In how many pictures a name must be mentioned, given each name's count."""
    if len(counts) <= SHORT_LIST:
        return 1
    least, median = max(math.sqrt(total) / 2, 2), statistics.median(counts)
    # Captions that were made from a list of classes have no long tail to cut off.
    has_long_tail = median == 1 or 2 * median < statistics.mean(counts)
    return least if has_long_tail else min(least, median / 2)


def _broadest(name: str, things: set[str], pictures: Counter[str], least: float) -> str:
    kinds = [kind for kind in map(meaning, broader(name)) if kind in things]
    common = (kind for kind in kinds if pictures[kind] >= least and not is_described(kind))
    return next(common, kinds[-1])


def _told_apart(kinds: ClassList, pictures: Iterable[Captions]) -> Iterator[str]:
    """Each kind, or else its sorts: "red blood cells and a white blood cell" are two classes."""
    sorts: dict[str, Counter[str]] = defaultdict(Counter)
    captions: Counter[str] = Counter()
    contrasts: Counter[str] = Counter()
    for caption in (caption for each in pictures for caption in each):
        here: dict[str, set[str]] = defaultdict(set)
        for mention in caption:
            for kind in kinds.texts_for(mention):
                here[kind].update(before := _words_before(kind, mention))
                sorts[kind].update(before)
        captions.update(here.keys())
        contrasts.update(kind for kind, found in here.items() if len(found - {""}) > 1)
    for kind in kinds.names:
        main = {x: count for x, count in sorts[kind].most_common(MAX_SORTS) if x and count > 2}
        is_contrasted = contrasts[kind] >= MIN_CONTRAST_SHARE * captions[kind]
        least = MIN_SORTED_SHARE if is_contrasted else ALWAYS_SORTED_SHARE
        is_split = len(main) > 1 and sum(main.values()) >= least * sorts[kind].total()
        yield from (f"{sort} {kind}" for sort in main) if is_split else [kind]


def _words_before(kind: str, mention: Mention) -> list[str]:
    """The word before the kind, or both of "small and large vehicles"."""
    first = kind.partition(" ")[0]
    before = mention.words[: mention.words.index(first, 1)] if first in mention.words[1:] else ("",)
    is_pair = mention.is_plural and len(before) > 2 and before[-2] == "and"
    return [before[-1], before[-3]] if is_pair else [before[-1]]
