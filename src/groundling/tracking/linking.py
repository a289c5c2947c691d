"""Which box on a sampled frame belongs to which of the things seen before."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from groundling.boxes import area, intersection, iou

# Cosines between SigLIP's vectors for two boxes. One person's, a sample apart, are 0.9 to 0.99;
# two people's are about 0.65; a person's and that of some scrap of their scene can reach 0.9.
RELATED, ALIKE, SAME = 0.7, 0.85, 0.92
LOOK_WEIGHT, SCORE_WEIGHT = 4.0, 0.5  # beside an overlap's 1
MIN_OVERLAP = 0.1
CONTAINED = 0.7  # a box with this share inside another is a part of the same thing
CLOSE_SECOND = 0.3  # of the best score
CARRY_ON = 0.5  # of the threshold: enough to keep a track, though not to begin one
MAX_RIVALS = 3  # things tracked beside the best, so that none can be taken for it


@dataclass(frozen=True)
class Sightings:
    """The model's ranking of a sampled frame."""

    boxes: np.ndarray  # (K, 4) shares, best first
    scores: np.ndarray  # (K,)
    looks: np.ndarray  # (K, E) unit vectors
    threshold: float
    every_instance: bool  # or else one thing is asked for, and the boxes compete for it

    @cached_property
    def backing(self) -> np.ndarray:
        """(K,) A thing scores low once it is not "on the left", but its rival vouches for it."""
        return self.scores if self.every_instance else self.scores[:1].repeat(len(self.scores))

    @cached_property
    def are_contenders(self) -> np.ndarray:
        """(K,) whether each could be an answer on this frame alone, or nearly."""
        return self.scores >= np.maximum(CARRY_ON * self.threshold, CLOSE_SECOND * self.backing)

    @cached_property
    def repeats(self) -> np.ndarray:
        """(K, K) whether two boxes are on the whole of one thing."""
        if self.every_instance:  # the ranker has already told the instances apart
            return np.eye(len(self.boxes), dtype=bool)
        return (iou(self.boxes, self.boxes) > 0.5) | np.eye(len(self.boxes), dtype=bool)

    @cached_property
    def are_nested(self) -> np.ndarray:
        """(K, K) whether two boxes are on one thing, or on a thing and its part."""
        return (
            self.repeats if self.every_instance else self.repeats | nested(self.boxes, self.boxes)
        )


class Expectations(NamedTuple):
    """What is known of T tracks before the model looks."""

    boxes: np.ndarray  # (T, 4) where each should be; empty for one that is out of sight
    looks: np.ndarray  # (T, E)
    are_held: np.ndarray  # (T,) whether its pixels were followed all the way there


def nested(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Whether either box of each pair lies mostly inside the other: (M, 4), (N, 4) -> (M, N)."""
    return intersection(first, second) > CONTAINED * np.minimum(area(first)[:, None], area(second))


def link(expected: Expectations, seen: Sightings) -> dict[int, int]:
    """The sighting of each track that has one. The likeliest pairs are made first."""
    if not len(seen.boxes):
        return {}
    likeness, overlap = expected.looks @ seen.looks.T, iou(expected.boxes, seen.boxes)  # (T, K)
    is_held = expected.are_held[:, None]
    # The less that speaks for a pair, the more alike they must look.
    nearby = np.where(seen.are_contenders, RELATED, np.where(is_held, ALIKE, SAME))
    afar = np.where(seen.are_contenders & (not seen.every_instance), ALIKE, SAME)
    afar = np.where((seen.backing >= seen.threshold) & ~is_held, afar, np.inf)
    possible = likeness > np.where(overlap > MIN_OVERLAP, nearby, afar)
    # A part looks much like its whole, so a lost track could settle on a part of its twin.
    is_part = np.triu(seen.are_nested & (seen.looks @ seen.looks.T > ALIKE), 1).any(axis=0)
    rows, columns = np.nonzero(possible & (is_held | seen.are_contenders | ~is_part))

    # Among the boxes on one thing, the ranker knows which fits it best.
    standing = seen.scores / (seen.are_nested * seen.scores).max(axis=1).clip(1e-30)
    affinity = overlap + LOOK_WEIGHT * likeness + SCORE_WEIGHT * standing
    links: dict[int, int] = {}
    is_taken = np.zeros(len(seen.boxes), bool)
    for pair in np.argsort(-affinity[rows, columns], kind="stable"):
        row, column = int(rows[pair]), int(columns[pair])
        if row not in links and not is_taken[column]:
            links[row] = column
            is_taken |= seen.repeats[column]
    return links


def newcomers(seen: Sightings, linked: list[int]) -> list[int]:
    """The sightings that deserve a track of their own, beside those that have one."""
    tracked = list(linked)
    for index in np.flatnonzero(seen.backing >= seen.threshold).tolist():
        # The best box needs a track even if it lies within another's.
        is_tracked = (seen.are_nested if index else seen.repeats)[index, tracked].any()
        has_room = seen.every_instance or sum(each < index for each in tracked) <= MAX_RIVALS
        if has_room and not is_tracked:
            tracked.append(index)
    return tracked[len(linked) :]
