"""Compares answers with the truth."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from groundling.datasets.truth import Case, Target
from groundling.datasets.truth.benchmark import NO_BOXES
from groundling.errors import GroundlingError
from groundling.evaluation.rules import Rule, count_pairs, enclosing
from groundling.methods.ranking import Ranking


class Answer(NamedTuple):
    """The part of a `Ranking` that is scored. Boxes are in displayed pixels."""

    boxes: np.ndarray  # (K, 4), best first; no box is a miss
    scores: np.ndarray  # (K,)
    candidates: np.ndarray | None = None  # (N, 4), where they are known


NO_ANSWER = Answer(NO_BOXES, np.zeros(0))

# Whatever is being scored: it gives one answer for each of a case's targets, in order.
Rank = Callable[[Case], Sequence[Answer | Ranking]]
# The same, but each answer holds only the boxes that a user would get, which may be none.
Find = Callable[[Case], Sequence[Answer]]


class UnreadableCase(GroundlingError):
    """Raised by a `Rank` for a damaged file or row. It is listed, and the rest goes on."""


@dataclass(frozen=True, slots=True, eq=False)
class WholeAnswer:
    """The boxes that a user would get for one target."""

    boxes: np.ndarray  # (K, 4)
    scores: np.ndarray  # (K,)
    instances: int  # the number of true boxes
    paired: int  # how many of the boxes have a true box of their own

    @property
    def is_right(self) -> bool:
        return len(self.boxes) == self.paired == self.instances


@dataclass(frozen=True, slots=True, eq=False)
class Outcome:
    """How one target was answered."""

    case: Case
    target: Target
    boxes: np.ndarray  # (K, 4): the first few of the ranking
    scores: np.ndarray  # (K,)
    overlap: float  # the top box's IoU with the nearest true box
    first_hit: int | None  # the position of the first right box, from 0
    first_merged_hit: int | None  # the same, against one box round all the true ones
    candidates: int | None  # how many there were, where that is known
    reachable: bool  # whether any candidate was right
    whole: WholeAnswer | None = None  # where whole answers are scored
    mask_overlap: float | None = None  # the top mask's IoU with the nearest true one

    @property
    def hit(self) -> bool:
        return self.first_hit == 0

    @property
    def image(self) -> str:
        return self.case.example.source.name


def judge(case: Case, answers: Sequence[Answer | Ranking], rule: Rule) -> Iterator[Outcome]:
    for target, answer in zip(case.targets, answers, strict=True):
        boxes, scores = answer.boxes[: rule.depth].copy(), answer.scores[: rule.depth].copy()
        chosen, truth = case.to_official(boxes), case.to_official(target.boxes)
        offered = NO_BOXES if answer.candidates is None else case.to_official(answer.candidates)
        first_hit = _first(rule.hits(chosen, truth))
        yield Outcome(
            case,
            target,
            boxes,
            scores,
            float(rule.best_overlaps(chosen[:1], truth).max(initial=0)),
            first_hit,
            _first(rule.hits(chosen, enclosing(truth))) if len(truth) > 1 else first_hit,
            None if answer.candidates is None else len(offered),
            # An answer is rounded and its candidate is not, which can matter at the very limit.
            first_hit is not None or bool(rule.hits(offered, truth).any()),
        )


def judge_whole(outcome: Outcome, found: Answer) -> Outcome:
    truth = outcome.target.boxes
    whole = WholeAnswer(found.boxes, found.scores, len(truth), count_pairs(found.boxes, truth))
    return replace(outcome, whole=whole)


def as_trials(outcomes: Sequence[Outcome], rule: Rule) -> list[Outcome]:
    """The outcomes that count once each: those with something to hit."""
    scored = [outcome for outcome in outcomes if len(outcome.target.boxes)]
    if not rule.pools_frames:
        return scored
    by_word = defaultdict(list)
    for outcome in scored:
        by_word[outcome.case, outcome.target.slot].append(outcome)
    return [max(each, key=lambda o: (o.hit, o.reachable, o.overlap)) for each in by_word.values()]


def _first(hits: np.ndarray) -> int | None:
    return int(hits.argmax()) if hits.any() else None
