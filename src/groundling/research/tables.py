"""Tabulates results over seeds, and says whether a difference is more than noise."""

from collections.abc import Sequence
from statistics import fmean, stdev, variance
from typing import Any

import numpy as np

from groundling.research.experiments import Result

OverSeeds = dict[str, Any]  # mean, spread and the values by seed, in per cent
FIGURES = ("micro", "macro", "development", "other_half", "candidate_recall", "coverage")


def summarise(results: Sequence[Result]) -> dict[str, OverSeeds]:
    """Each figure over the seeds. The spread is their standard deviation."""
    found = {name: [100 * r[name] for r in results if r[name] is not None] for name in FIGURES}
    return {
        name: {"mean": fmean(each), "spread": stdev(each) if each[1:] else None, "seeds": each}
        for name, each in found.items()
        if each
    }


def compare(new: Sequence[Result], old: Sequence[Result]) -> dict[str, Any]:
    """The gain in micro accuracy, in points, with its noise: twice the standard error.

    The error has a part from the seeds, and a part from which photos happen to be in the test.
    """
    photos = list(old[0]["trials"])
    trials = np.array([old[0]["trials"][photo] for photo in photos])
    hits = [np.array([[r["hits"].get(p, 0) for p in photos] for r in side]) for side in (new, old)]
    gains = 100 * (hits[0] - hits[1]) / trials.sum()  # (seeds, photos)
    gain = float(gains.sum(axis=1).mean())
    if len(gains) < 2:
        return {"gain": gain, "noise": None, "verdict": "one seed cannot tell"}
    from_seeds = variance(gains.sum(axis=1).tolist()) / len(gains)
    from_photos = np.square(gains.mean(axis=0) - gain * trials / trials.sum()).sum()
    noise = 2 * float(np.sqrt(from_seeds + from_photos))
    verdict = "within the noise" if abs(gain) <= noise else "helps" if gain > 0 else "hurts"
    return {"gain": gain, "noise": noise, "verdict": verdict}


def as_markdown(table: dict[str, Any]) -> str:
    """A column for each test set. The first also shows its second half, and macro if it matters."""
    first = next(iter(next(iter(table["rows"].values()))))
    columns = {}
    for test in next(iter(table["rows"].values())):
        columns[test] = test, "micro"
        if test == first:
            columns["its other half"] = test, "other_half"
        if table["macro"]:
            columns[f"{test}, macro"] = test, "macro"
    lines = [f"### {table['title']}", "", _line(["", *columns]), _line(["-"] * (len(columns) + 1))]
    for label, row in table["rows"].items():
        cells = [_cell(row.get(test, {}).get(figure)) for test, figure in columns.values()]
        lines.append(_line([label, *cells]))
    if table["comparisons"]:
        lines += ["", _line(["Comparison", "Test", "Gain", "Noise", "Verdict"]), _line(["-"] * 5)]
    for each in table["comparisons"]:
        noise = "" if each["noise"] is None else f"{each['noise']:.1f}"
        gain = f"{each['gain']:+.1f}"
        lines.append(_line([each["of"], each["test"], gain, noise, each["verdict"]]))
    return "\n".join(lines) + "\n"


def _cell(summary: OverSeeds | None) -> str:
    if summary is None:
        return ""
    spread = "" if summary["spread"] is None else f" ± {summary['spread']:.1f}"
    return f"{summary['mean']:.1f}{spread}"


def _line(cells: Sequence[str]) -> str:
    return f"|{'|'.join(cells)}|"
