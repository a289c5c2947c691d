"""A ranking into the matches that a user asked for."""

import numpy as np

from groundling.boxes import Box
from groundling.language import Request
from groundling.match import Explanation, Landmark, Match
from groundling.methods.ranking import Ranking, wants_all


def choose_matches(
    phrase: Request,
    ranking: Ranking,
    threshold: float | None,
    default_threshold: float,
    top_k: int | None = None,
    explain: bool = False,
) -> list[Match]:
    """`ranking` has its boxes in pixels."""
    passing = int((ranking.scores >= (default_threshold if threshold is None else threshold)).sum())
    if top_k is None:
        count = min(passing, (phrase.count or passing) if wants_all(phrase) else 1)
    elif threshold is None and passing:
        # Runners-up score low by nature, so only a threshold that the caller chose hides them.
        count = min(top_k, len(ranking.scores))
    else:
        count = min(top_k, passing)
    return [
        Match(
            _box(ranking.boxes[index]),
            round(float(ranking.scores[index]), 6),
            phrase.text,
            phrase.span,
            explanation=_explanation(phrase, ranking, index) if explain else None,
        )
        for index in range(count)
    ]


def _explanation(phrase: Request, ranking: Ranking, index: int) -> Explanation:
    # A cue that favours all boxes alike decides nothing, so each counts by the box's lead over
    # the others, of which the likelier weigh more.
    others = np.where(np.arange(len(ranking.scores)) == index, 0, ranking.scores + 1e-9)
    others = others / max(others.sum(), 1e-30)
    leads = {name: float(values[index] - values @ others) for name, values in ranking.cues.items()}
    total = sum(abs(lead) for lead in leads.values())
    return Explanation(
        triads=tuple((triad.target, triad.reference, triad.relation) for triad in phrase.triads),
        landmarks=tuple(
            Landmark(seen.text, seen.relation, _box(seen.boxes[index]))
            for seen in ranking.landmarks
        ),
        cues={name: round(lead / total, 4) for name, lead in leads.items() if abs(lead) > 1e-6},
    )


def _box(values: np.ndarray) -> Box:
    x1, y1, x2, y2 = values.tolist()
    return x1, y1, x2, y2
