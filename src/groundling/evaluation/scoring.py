"""Scores any function that ranks boxes on a benchmark. It knows nothing of models."""

from collections import defaultdict
from collections.abc import Callable

from groundling.datasets.example import Skipped
from groundling.datasets.reading import nothing_found
from groundling.datasets.truth import Benchmark, Case
from groundling.evaluation.detection import Search, search_photo
from groundling.evaluation.figures import RESAMPLES, Figures, summarise
from groundling.evaluation.outcomes import (
    NO_ANSWER,
    Find,
    Outcome,
    Rank,
    UnreadableCase,
    as_trials,
    judge,
    judge_whole,
)
from groundling.evaluation.report import Report
from groundling.evaluation.rules import RULES
from groundling.evaluation.whole_answers import WholeAnswers, summarise_whole
from groundling.progress import track

PHOTOS_AHEAD = 16


def score(
    benchmark: Benchmark,
    rank: Rank,
    *,
    find: Find | None = None,
    prefetch: Callable[[list[Case]], None] | None = None,
    judge_mask: Callable[[Outcome], Outcome] | None = None,
    candidates: str = "detected",
    mean_ap: bool = False,
    resamples: int = RESAMPLES,
) -> Report:
    """Score `rank` by the benchmark's own rules. `candidates` names where its boxes come from.

    `find` gives whole answers, which are then scored too. `mean_ap` also asks every photo for
    every class. `resamples=0` leaves out the intervals.
    """
    rule = RULES[benchmark.protocol]
    labels = {t.label for case in benchmark.cases for t in case.targets if t.label is not None}
    by_image = defaultdict(list)
    for case in benchmark.cases:
        by_image[case.example.source.name].append(case)

    outcomes: list[Outcome] = []
    searches: list[Search] = []
    unanswered, skipped = list(benchmark.missing), list(benchmark.skipped)
    names = sorted(by_image)
    for index, name in enumerate(track(names, "Scoring")):
        if prefetch and index % PHOTOS_AHEAD == 0:
            prefetch(
                [case for each in names[index : index + PHOTOS_AHEAD] for case in by_image[each]]
            )
        answered = []
        for case in by_image[name]:
            try:
                judged = list(judge(case, rank(case), rule))
                if find:
                    judged = [judge_whole(*pair) for pair in zip(judged, find(case), strict=True)]
                outcomes += list(map(judge_mask, judged)) if judge_mask else judged
                answered.append(case)
            except UnreadableCase as error:
                unanswered.append(case)
                skipped.append(Skipped(name, str(error)))
        if mean_ap and answered:
            searches += search_photo(answered, sorted(labels), rank)
    skipped = list(dict.fromkeys(skipped))
    if not outcomes:
        raise nothing_found(benchmark.name, "photos or clips that can be read", skipped)

    trials = as_trials(outcomes, rule)
    if rule.missing_is_miss:
        misses = [o for c in unanswered for o in judge(c, [NO_ANSWER] * len(c.targets), rule)]
        trials += as_trials(misses, rule)

    def figures(images: set[str]) -> Figures | None:
        return summarise(
            [trial for trial in trials if trial.image in images],
            [search for search in searches if search.image in images],
            with_recalls=rule.depth > 1,
            resamples=resamples,
        )

    # Missing files keep their positions, so that losing one does not swap the halves.
    names = sorted(_names(benchmark.cases + benchmark.missing))
    parts = set(names), set(names[::2]), set(names[1::2])
    overall, development, other_half = map(figures, parts)
    whole = (summarise_whole([o for o in outcomes if o.image in part]) for part in parts)
    absent = _names(benchmark.missing)
    bad_rows = sum(each.name not in absent for each in benchmark.skipped)
    total = len(benchmark.cases) + len(benchmark.missing)
    return Report(
        dataset=benchmark.name,
        split=benchmark.split,
        protocol=benchmark.protocol,
        rule=rule.description,
        official_average=rule.official_average,
        candidates=candidates,
        overall=overall,
        development=development,
        other_half=other_half,
        texts=total - len(unanswered),
        coverage=(total - len(unanswered)) / (total + bad_rows),
        skipped=skipped,
        whole_answers=WholeAnswers(*whole) if find else None,
        outcomes=outcomes,
    )


def _names(cases: list[Case]) -> set[str]:
    return {case.example.source.name for case in cases}
