"""Figures for whole answers: all the matches that a user gets, against all that fits."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from groundling.datasets.truth import Benchmark
from groundling.evaluation.detection import classes_are_queries
from groundling.evaluation.outcomes import Outcome


@dataclass(frozen=True)
class WholeFigures:
    """What some requests add up to. Shares are from 0 to 1, and None where they divide by 0."""

    requests: int
    absent: int  # the requests that nothing fits
    wholly_right: float | None
    precision: float | None  # these three pool the boxes of all the requests
    recall: float | None
    f1: float | None
    refused_when_absent: float | None
    answered_when_present: float | None
    kinds: dict[str, "WholeFigures"] = field(default_factory=dict)


@dataclass(frozen=True)
class WholeAnswers:
    """The figures of a file and of its halves. A half with no requests has none."""

    overall: WholeFigures | None
    development: WholeFigures | None
    other_half: WholeFigures | None


def lists_all_that_fits(benchmark: Benchmark) -> bool:
    """Whether the truth is complete, and not merely some boxes that would each be right.

    A manifest shows that by saying somewhere that nothing fits, or by being a detection set.
    """
    targets = (target for case in benchmark.cases + benchmark.missing for target in case.targets)
    return benchmark.protocol == "manifest" and (
        any(not len(target.boxes) for target in targets) or classes_are_queries(benchmark)
    )


def summarise_whole(outcomes: Sequence[Outcome]) -> WholeFigures | None:
    if not outcomes:
        return None
    by_kind = defaultdict(list)
    for outcome in outcomes:
        if outcome.case.kind is not None:
            by_kind[outcome.case.kind].append(outcome)
    kinds = {kind: _pool(its) for kind, its in sorted(by_kind.items())}
    return replace(_pool(outcomes), kinds=kinds)


def _pool(outcomes: Sequence[Outcome]) -> WholeFigures:
    answers = [outcome.whole for outcome in outcomes if outcome.whole]
    absent = [answer for answer in answers if not answer.instances]
    present = [answer for answer in answers if answer.instances]
    paired = sum(answer.paired for answer in answers)
    found = sum(len(answer.boxes) for answer in answers)
    instances = sum(answer.instances for answer in answers)
    return WholeFigures(
        requests=len(answers),
        absent=len(absent),
        wholly_right=_share(sum(answer.is_right for answer in answers), len(answers)),
        precision=_share(paired, found),
        recall=_share(paired, instances),
        f1=_share(2 * paired, found + instances),
        refused_when_absent=_share(sum(not len(a.boxes) for a in absent), len(absent)),
        answered_when_present=_share(sum(len(a.boxes) > 0 for a in present), len(present)),
    )


def _share(part: int, total: int) -> float | None:
    return part / total if total else None
