"""Picks from a ranking the matches that a user asked for."""

import numpy as np

from groundling.boxes import Box, area, intersection
from groundling.language import Request
from groundling.match import Condition, Explanation, Landmark, Match, Matches
from groundling.methods.ranking import Ranking

SAME_THING = 0.8  # the share of the smaller box that two boxes on one thing have in common


def choose_matches(
    request: Request,
    ranking: Ranking,
    threshold: float | None,
    default_threshold: float,
    top_k: int | None = None,
    explain: bool = False,
) -> Matches:
    """`ranking` has its boxes in pixels."""
    lowest = default_threshold if threshold is None else threshold
    fits = ranking.scores >= lowest
    chosen = np.flatnonzero(fits)
    if top_k is None:
        chosen = chosen[: request.count if request.every else 1]
    else:
        if threshold is None and fits.any():  # only the caller's own threshold hides runners-up
            chosen = np.argsort(~fits, kind="stable")
        chosen = chosen[:top_k]
    matches = [
        Match(
            _box(ranking.boxes[index]),
            round(float(ranking.scores[index]), 6),
            request.text,
            request.span,
            explanation=explanation(request, ranking, index, max(lowest, default_threshold))
            if explain
            else None,
            ambiguity=None if request.every else ambiguity(ranking, index, fits),
        )
        for index in chosen.tolist()
    ]
    return Matches(matches, nearest_miss(request, ranking, lowest))


def nearest_miss(request: Request, ranking: Ranking, threshold: float) -> list[Match]:
    """The box that comes nearest, if none fits. One of the right kind says most about why."""
    if not len(ranking.scores) or ranking.scores.max() >= threshold:
        return []
    kind = ranking.conditions[0][1] if ranking.conditions else ranking.scores
    index = int(np.argmax(ranking.scores + (kind >= min(threshold, kind.max()))))
    score, why = float(ranking.scores[index]), explanation(request, ranking, index, threshold)
    box = _box(ranking.boxes[index])
    return [Match(box, round(score, 6), request.text, request.span, explanation=why)]


def ambiguity(ranking: Ranking, index: int, fits: np.ndarray) -> float:
    """The chance that another thing is meant, of those that `fits` (K,) marks."""
    boxes, logits = ranking.boxes, ranking.logits
    shared = intersection(boxes[index, None], boxes)[0]
    is_same = shared >= SAME_THING * np.minimum(area(boxes), area(boxes[index]))
    odds = np.exp(logits - logits.max()) + 1e-30
    same, others = odds[is_same].sum(), odds[fits & ~is_same].sum()
    return round(float(others / (same + others)), 4)


def explanation(request: Request, ranking: Ranking, index: int, threshold: float) -> Explanation:
    # A cue that favours all boxes alike decides nothing, so each counts by the box's lead over
    # the others, of which the likelier weigh more.
    others = np.exp(ranking.logits - ranking.logits.max()) + 1e-9
    others[index] = 0
    others /= max(others.sum(), 1e-30)
    leads = {name: float(values[index] - values @ others) for name, values in ranking.cues.items()}
    total = sum(abs(lead) for lead in leads.values())

    chances = [float(chances[index]) for _, chances in ranking.conditions]
    # Doubts that each pass can fail a box together. The greatest of them is then the cause.
    weakest = min(chances, default=0) if ranking.scores[index] < threshold else -1
    return Explanation(
        triads=tuple((each.target, each.reference, each.relation) for each in request.triads),
        landmarks=tuple(
            Landmark(seen.text, seen.relation, _box(seen.boxes[index]))
            for seen in ranking.landmarks
        ),
        cues={name: round(lead / total, 4) for name, lead in leads.items() if abs(lead) > 1e-6},
        conditions=tuple(
            Condition(text, round(chance, 4), chance >= threshold and chance > weakest)
            for (text, _), chance in zip(ranking.conditions, chances, strict=True)
        ),
    )


def _box(values: np.ndarray) -> Box:
    x1, y1, x2, y2 = values.tolist()
    return x1, y1, x2, y2
