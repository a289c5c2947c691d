"""Which runs make up each of the papers' tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from groundling.methods.parts.regions import WITHOUT_PRIORS
from groundling.research.experiments import Recipe

HINTS_ALONE = "hints alone"


@dataclass(frozen=True)
class PaperTable:
    title: str
    rows: Mapping[str, Recipe]
    comparisons: Sequence[tuple[str, str]] = ()  # is the first row better than the second?
    on_video: bool = False
    truth: bool = False  # true boxes are the candidates
    everywhere: Sequence[str] = ()  # the rows that fill every column, and not just the first


def _unlearned(method: str) -> dict[str, Recipe]:
    """Choices among a method's candidates that need no training."""
    return {
        "largest box": Recipe(method, control="largest"),
        HINTS_ALONE: Recipe(method, control="hints"),
    }


def _with_controls(rows: dict[str, Recipe]) -> dict[str, Recipe]:
    shuffled = {f"{name}, shuffled texts": replace(r, shuffled=True) for name, r in rows.items()}
    return _unlearned(next(iter(rows))) | rows | shuffled


def _without_priors(rows: dict[str, Recipe]) -> dict[str, Recipe]:
    return {
        f"{name}, no priors": replace(recipe, settings={**recipe.settings, **WITHOUT_PRIORS})
        for name, recipe in rows.items()
    }


_TRIADS = {"dtmr": Recipe("dtmr"), "dtmr-kd": Recipe("dtmr-kd")}
_WORDS = {name: Recipe(name) for name in ("grounder", "dvsa", "icr")}
_DEPTHS = {f"icr, iterations = {n}": Recipe("icr", {"iterations": n}) for n in (0, 1, 3)}
_MAIN_ROWS = ("largest box", HINTS_ALONE, *_TRIADS)

TABLES = {
    "truth": PaperTable(
        "Triads, with true boxes as candidates",
        _with_controls(_TRIADS) | _without_priors(_TRIADS),
        [("dtmr-kd", "dtmr"), ("dtmr-kd, no priors", "dtmr, no priors")],
        truth=True,
        everywhere=_MAIN_ROWS,
    ),
    "icr": PaperTable(
        "Context reasoning and its baselines",
        _with_controls(_WORDS)
        | _DEPTHS
        | _without_priors(_WORDS | {"icr, iterations = 0": _DEPTHS["icr, iterations = 0"]}),
        [
            ("icr", "icr, iterations = 0"),
            ("icr", "dvsa"),
            ("icr", "largest box"),
            ("icr, no priors", "icr, iterations = 0, no priors"),
        ],
        on_video=True,
    ),
    "eta": PaperTable(
        "The weight of distillation, with true boxes as candidates",
        {f"η = {eta:g}": Recipe("dtmr-kd", {"eta": eta}) for eta in (0.0, 0.01, 0.1, 2.0, 10.0)},
        [("η = 2", "η = 0")],
        truth=True,
    ),
    "forms": PaperTable(
        "DTMR's variants, with true boxes as candidates",
        {
            "printed form": Recipe("dtmr", {"form": "printed"}),
            "released form": Recipe("dtmr", {"form": "released"}),
            "released form, distilled": Recipe("dtmr-kd", {"form": "released"}),
            "independent pairs": Recipe("dtmr", {"joint": False}),
            "hard selection": Recipe("dtmr", {"selection": "hard"}),
        },
        [
            ("printed form", "released form"),
            ("printed form", "independent pairs"),
            ("released form, distilled", "released form"),
        ],
        truth=True,
    ),
    "detected": PaperTable(
        "Triads, with detected candidates",
        _unlearned("dtmr") | _TRIADS,
        [("dtmr-kd", "dtmr")],
        everywhere=_MAIN_ROWS,
    ),
}
