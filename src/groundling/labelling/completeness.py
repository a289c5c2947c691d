"""Whether label files box every instance. They cannot say, and people often box only a few."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from groundling.backbones.views import decode
from groundling.boxes import area, intersection
from groundling.datasets import SourceFile
from groundling.datasets.frames import read_frames
from groundling.errors import GroundlingError
from groundling.media.photos import Photo
from groundling.model import Model
from groundling.progress import say, track
from groundling.supervision import Supervision

Boxed = dict[SourceFile, list[Supervision]]

SAMPLE = 10  # photos for each class
SLACK = 2  # unboxed look-alikes that a class may have, beyond one for each of its boxes


class _Boxes(NamedTuple):
    photo: Photo
    own: np.ndarray  # (N, 4) of one class
    all: np.ndarray  # (M, 4) of every class


def with_checked_completeness(boxed: Boxed, model: Model) -> Boxed:
    """Where a class has more unboxed look-alikes than boxes, its lack of a box says nothing."""
    complete: dict[str, list[tuple[SourceFile, Supervision]]] = {}
    for source, known in boxed.items():
        for each in known:
            if each.is_complete:
                complete.setdefault(each.name, []).append((source, each))
    names = track(complete, "Looking for unboxed things")
    partial = [name for name in names if _is_partial(_sample(complete[name], boxed), model)]
    if partial:
        say(f"Taken as partly boxed, for their unboxed look-alikes: {', '.join(partial)}.")
    return {
        source: [replace(each, at_most=None) if each.name in partial else each for each in known]
        for source, known in boxed.items()
    }


def _sample(listed: list[tuple[SourceFile, Supervision]], boxed: Boxed) -> list[_Boxes]:
    """Photos with a box of the class, and fewer with none, spread over the list."""
    having = [pair for pair in listed if pair[1].boxes]
    lacking = [pair for pair in listed if not pair[1].boxes and having]
    sample = []
    for pairs, count in (having, SAMPLE), (lacking, min(SAMPLE, len(having))):
        for source, known in pairs[:: -(-len(pairs) // count)] if pairs else []:
            every = [box for each in boxed[source] for box in each.boxes]
            boxes = (np.reshape(each, (-1, 4)) for each in (known.boxes, every))
            with suppress(GroundlingError):  # training names the photo
                decode(photo := read_frames(source, 1)[0].photo)
                sample.append(_Boxes(photo, *boxes))
    return sample


def _is_partial(sample: list[_Boxes], model: Model) -> bool:
    examples = [
        each for each in sample if len(each.own) and (each.own[:, 2:] - each.own[:, :2]).min() >= 2
    ]
    unboxed = 0
    for each in sample if examples else []:
        example = each if any(each is x for x in examples) else examples[0]
        like = [(example.photo, example.own[area(example.own).argmax()])]
        found = np.reshape([x.box for x in model.find(each.photo, like=like)], (-1, 4))
        smaller = np.minimum(area(found)[:, None], area(each.all))
        unboxed += (intersection(found, each.all) <= smaller / 2).all(axis=1).sum()
    return unboxed > sum(len(each.own) for each in sample) + SLACK
