"""Which box on a sampled frame belongs to which of the things seen before."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from groundling.backbones.regions import Regions
from groundling.boxes import area, intersection, iou

# Cosines between two boxes' appearance vectors. One person's, a sample apart, are 0.9 to 0.99;
# two people's are about 0.65; a box on a part of a thing, or loosely round it, has 0.9 and more.
RELATED, ALIKE, SAME = 0.7, 0.85, 0.92
LOOK_WEIGHT, ANSWER_WEIGHT = 4.0, 0.2  # beside an overlap's 1
MIN_OVERLAP = 0.1
CONTAINED = 0.7  # the share of a box that must lie in another to count as inside it
CLOSE_SECOND = 0.3  # of the best score
CARRY_ON = 0.5  # of the threshold: enough to keep a track, though not to begin one
MAX_RIVALS = 3  # things tracked beside the best, so that none can be taken for it


@dataclass(frozen=True)
class Sightings:
    """The model's ranking of a sampled frame."""

    boxes: np.ndarray  # (K, 4) shares, best first
    scores: np.ndarray  # (K,) its fit, less for a box that is unlikely to be the one meant
    fits: np.ndarray  # (K,) the chance that each meets the request
    regions: Regions  # of the whole frame
    threshold: float
    every_instance: bool  # or else one thing is asked for, and the boxes compete for it

    def looks_at(self, boxes: np.ndarray) -> np.ndarray:
        """(M, 4) -> (M, E) unit vectors, each from the region that best fits the box."""
        nearest = iou(boxes.clip(0, 1), self.regions.boxes).argmax(axis=1)
        return self.regions.appearance[nearest].astype(np.float32)

    @cached_property
    def looks(self) -> np.ndarray:
        return self.looks_at(self.boxes)

    @cached_property
    def backing(self) -> np.ndarray:
        """(K,) A thing scores low once it is not "on the left", but its rival vouches for it."""
        return self.scores if self.every_instance else self.scores[:1].repeat(len(self.scores))

    @cached_property
    def are_contenders(self) -> np.ndarray:
        """(K,) whether each could be an answer on this frame alone, or nearly."""
        return self.scores >= np.maximum(CARRY_ON * self.threshold, CLOSE_SECOND * self.backing)

    @cached_property
    def on_one_thing(self) -> np.ndarray:
        """(K, K) whether two boxes show one thing: whole, in part or with its surroundings."""
        same_box = np.eye(len(self.boxes), dtype=bool)
        if self.every_instance:  # the ranker has already told the instances apart
            return same_box
        return same_box | (nested(self.boxes, self.boxes) & (self.looks @ self.looks.T > ALIKE))

    @cached_property
    def repeats(self) -> np.ndarray:
        """(K, K) whether two boxes are nearly the same box on one thing."""
        same_box = np.eye(len(self.boxes), dtype=bool)
        return same_box | (self.on_one_thing & (iou(self.boxes, self.boxes) > 0.5))

    @cached_property
    def things(self) -> list[int]:
        """The best box on each thing that is worth a track."""
        if self.every_instance:
            return list(range(len(self.boxes)))
        kept: list[int] = []
        for index in range(len(self.boxes)):
            if not self.on_one_thing[index, kept].any():
                kept.append(index)
        return kept[: 1 + MAX_RIVALS]


class Expectations(NamedTuple):
    """What is known of T tracks before the model looks."""

    boxes: np.ndarray  # (T, 4) where each should be; empty for one that is out of sight
    looks: np.ndarray  # (T, E)
    are_held: np.ndarray  # (T,) whether its pixels were followed all the way there
    are_answers: np.ndarray  # (T,) or else it has only ever been a rival


def nested(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Whether either box of each pair lies mostly inside the other: (M, 4), (N, 4) -> (M, N)."""
    return intersection(first, second) > CONTAINED * np.minimum(area(first)[:, None], area(second))


def link(expected: Expectations, seen: Sightings) -> dict[int, int]:
    """The sighting of each track that has one. The likeliest pairs are made first."""
    if not len(seen.boxes):
        return {}
    likeness, overlap = expected.looks @ seen.looks.T, iou(expected.boxes, seen.boxes)  # (T, K)
    is_held, is_answer = expected.are_held[:, None], expected.are_answers[:, None]
    # The less that speaks for a pair, the more alike they must look.
    nearby = np.where(seen.are_contenders, RELATED, np.where(is_held, ALIKE, SAME))
    afar = np.where(seen.are_contenders & (not seen.every_instance), ALIKE, SAME)
    afar = np.where((seen.backing >= seen.threshold) & ~is_held, afar, np.inf)
    possible = likeness > np.where(overlap > MIN_OVERLAP, nearby, afar)
    # A part looks much like its whole, so a lost track could settle on a part of its twin.
    is_thing = np.isin(np.arange(len(seen.boxes)), seen.things)
    is_whole = ~np.triu(seen.on_one_thing, 1).any(axis=0)
    possible &= is_thing | (is_answer & (is_held | is_whole | seen.are_contenders))

    # Among the boxes on one thing, the ranker knows best which fits it.
    standing = seen.scores / (seen.on_one_thing * seen.scores).max(axis=1).clip(1e-30)
    affinity = overlap + LOOK_WEIGHT * likeness + standing + ANSWER_WEIGHT * is_answer
    links: dict[int, int] = {}
    is_taken = np.zeros(len(seen.boxes), bool)
    rows, columns = np.nonzero(possible)
    for pair in np.argsort(-affinity[rows, columns], kind="stable"):
        row, column = int(rows[pair]), int(columns[pair])
        if row not in links and not is_taken[column]:
            links[row] = column
            is_taken |= seen.repeats[column]
    # A track that fell behind its thing reaches only a loose box on it, which leads to the best.
    for row, column in links.items():
        best = int(seen.on_one_thing[column].argmax())
        if seen.are_contenders[best] and not (seen.are_contenders[column] or is_taken[best]):
            links[row] = best
            is_taken |= seen.repeats[best]
    return links


def newcomers(seen: Sightings, linked: list[int]) -> list[int]:
    """The sightings that deserve a track of their own, beside those that have one."""
    passing = [index for index in seen.things if seen.backing[index] >= seen.threshold]
    return [index for index in passing if not seen.repeats[index, linked].any()]
