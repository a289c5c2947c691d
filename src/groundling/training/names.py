"""Captions and boxes into what is known of each name, and the outcome into words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from groundling.classes import ClassList, class_request, gather_classes
from groundling.datasets.frames import read_frames
from groundling.errors import GroundlingError
from groundling.language.mentions import Mention, find_mentions
from groundling.media.clips import is_clip
from groundling.media.photos import Photo
from groundling.methods.base import Method
from groundling.methods.default.learned import name_key
from groundling.progress import say
from groundling.supervision import NameOutcome, SupervisedPhoto, Supervision
from groundling.training.samples import TrainingItem, given_boxes

NAMES_ON_SCREEN = 20  # for each outcome
MIN_PHOTOS = 5  # for a name that `label` would leave out as rare


def learn_names(
    method: Method,
    items: Sequence[TrainingItem],
    wanted: ClassList | None,
    frames: int,
    candidates: Mapping[str, np.ndarray] | None,
    seed: int,
) -> list[NameOutcome]:
    parse = lru_cache(4096)(_mentions)
    captions = [[parse(text) for text in item.texts] for item in items]
    boxed = list(dict.fromkeys(each.name for item in items for each in item.boxed))
    classes = wanted or _found_in(captions, boxed)
    # With "ship, boat=ship", what is said of boats teaches "ship".
    joined = {text: name for text, name in classes.names.items() if name in classes.names}

    def read(item: TrainingItem) -> tuple[Sequence[Photo], np.ndarray | None]:
        photos = [frame.photo for frame in read_frames(item.source, frames if item.texts else 1)]
        return photos, given_boxes(item, photos, candidates)

    photos = []
    for item, mentions in zip(items, captions, strict=True):
        known = classes.supervision(mentions)
        # A count says nothing of several frames together, and "the left cow" implies another.
        if is_clip(item.source.path) or method.needs_loop:
            known = [Supervision(x.name, 1) if x.is_present else x for x in known]
        known = [replace(x, name=joined.get(x.name, x.name)) for x in (*known, *item.boxed)]
        photos.append(SupervisedPhoto(partial(read, item), known, item.group, bool(item.texts)))
    outcomes = method.learn_names(photos, seed)

    # A class's new name, and a text that was joined to another, find what was learned.
    seen, learned = {x.name for x in outcomes}, {x.name: x for x in outcomes if x.is_learned}
    for text, name in wanted.names.items() if wanted else ():
        is_alone = list(classes.names.values()).count(name) == 1
        word, meant = (text, name) if text in joined else (name, text)
        if word != meant and meant in learned and (text in joined or is_alone):
            method.facts.setdefault("synonyms", {})[word] = learned[meant].same_as or meant
        elif joined.get(text, text) not in seen:
            outcomes.append(NameOutcome(text, "rare", 0))
    return [x for x in outcomes if wanted or x.boxes or x.photos > 1 or len(outcomes) < 50]


def _mentions(caption: str) -> list[Mention]:
    try:
        return find_mentions(caption, denials=True)
    except GroundlingError:  # past the limit on length
        return []


def _found_in(captions: Sequence[Sequence[Sequence[Mention]]], boxed: list[str]) -> ClassList:
    """The boxes' names, `label`'s classes, and the rarer names that may yet be learned."""
    present = [[[x for x in caption if x.count != 0] for caption in each] for each in captions]
    found = gather_classes(lambda: present)
    rare = ClassList({name: name for name in found.rare})
    photos: dict[str, int] = defaultdict(int)
    for each in present:
        for name in rare.mentioned(each):
            photos[name] += 1
    # "Plants flourish" is only a misread "plants".
    nouns = (name for name in found.rare if name.endswith(class_request(name).kind))
    names = [*found.classes, *(name for name in nouns if photos[name] >= MIN_PHOTOS)]
    # The boxes' "Platelets" is the captions' "platelet".
    same = set(map(name_key, boxed))
    return ClassList(
        {name: name for name in [*boxed, *(x for x in names if name_key(x) not in same)]}
    )


def tell(outcomes: Sequence[NameOutcome]) -> None:
    """One line for the names of each outcome."""
    names = defaultdict(list)
    for each in sorted(outcomes, key=lambda each: not each.is_learned):
        names[each.advice].append(each.name)
    for advice, some in names.items():
        more = len(some) - NAMES_ON_SCREEN
        say(", ".join(some[:NAMES_ON_SCREEN]) + f" and {more:,} more" * (more > 0) + f": {advice}")
