"""Matches as lines of text or of JSON."""

import json
from collections.abc import Sequence

from groundling.files import printable
from groundling.match import Condition, Explanation, Match
from groundling.progress import print_result, say


def print_match(match: Match, as_json: bool, file: str | None, page: int | None = None) -> None:
    if as_json:
        place = {key: value for key, value in [("file", file), ("page", page)] if value is not None}
        print_result(json.dumps(place | match.as_dict()))
        return
    cells = [printable(file)] if file else []
    cells += [] if page is None else [f"page {page}"]
    cells += [] if match.time is None else [f"{match.time:.2f}s", f"frame {match.frame}"]
    cells += [] if match.track_id is None else [f"#{match.track_id}"]
    cells += [f"{match.score:.2f}", _corners(match.box), " ".join(match.text.split())]
    cells += ["(ambiguous)"] if match.is_ambiguous else []
    reasons = _reasons(match.explanation) if match.explanation else []
    print_result("\n      ".join(["  ".join(cells), *reasons]))


def say_misses(
    texts: Sequence[str], misses: Sequence[Match], file: str | None, page: int | None = None
) -> None:
    """Say that each text has no match, and why, where `misses` holds its nearest box."""
    where = "" if page is None else f" on page {page}"
    where += f" in {printable(file)}" if file else ""
    conditions = {miss.text: miss.explanation.conditions for miss in misses if miss.explanation}
    for text in texts:
        why = f" The nearest box: {_verdicts(conditions[text])}." if conditions.get(text) else ""
        say(f"No match for {text!r}{where}.{why}")


def _reasons(why: Explanation) -> list[str]:
    triads = " ".join(f"({', '.join(triad)})" for triad in why.triads)
    cues = sorted(why.cues.items(), key=lambda cue: -abs(cue[1]))
    return [
        *([f"conditions: {_verdicts(why.conditions)}"] if why.conditions else []),
        f"triads: {triads}",
        *(f"landmark: {each.relation} {each.text} {_corners(each.box)}" for each in why.landmarks),
        f"cues: {', '.join(f'{name} {share:+.0%}' for name, share in cues)}",
    ]


def _verdicts(conditions: Sequence[Condition]) -> str:
    return ", ".join(
        f"{' '.join(each.text.split())}: {'yes' if each.met else 'no'} ({each.chance:.2f})"
        for each in conditions
    )


def _corners(box: tuple[float, ...]) -> str:
    return f"[{', '.join(f'{value:.0f}' for value in box)}]"
