"""The papers' tables, from their datasets."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from groundling.backbones.cache import FeatureCache
from groundling.backbones.checkpoints import Backbones
from groundling.backbones.encoder import Encoder
from groundling.backbones.runtime import choose_runtime
from groundling.datasets import read_dataset
from groundling.datasets.research.refcoco import schemes
from groundling.datasets.research.videos import annotation_files
from groundling.errors import GroundlingError
from groundling.files import atomic
from groundling.methods import method_class
from groundling.methods.parts.regions import WITHOUT_PRIORS
from groundling.methods.parts.supplied import open_features
from groundling.progress import say
from groundling.research.experiments import Lab, Recipe, Test
from groundling.research.tables import as_markdown, compare, summarise

FORMAT, FORMAT_VERSION = "groundling-tables", 1
_HINTS_ALONE = "hints alone"


@dataclass(frozen=True)
class Table:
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
        _HINTS_ALONE: Recipe(method, control="hints"),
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
_MAIN_ROWS = ("largest box", _HINTS_ALONE, *_TRIADS)

TABLES = {
    "truth": Table(
        "Triads, with true boxes as candidates",
        _with_controls(_TRIADS) | _without_priors(_TRIADS),
        [("dtmr-kd", "dtmr"), ("dtmr-kd, no priors", "dtmr, no priors")],
        truth=True,
        everywhere=_MAIN_ROWS,
    ),
    "icr": Table(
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
    "eta": Table(
        "The weight of distillation, with true boxes as candidates",
        {f"η = {eta:g}": Recipe("dtmr-kd", {"eta": eta}) for eta in (0.0, 0.01, 0.1, 2.0, 10.0)},
        [("η = 2", "η = 0")],
        truth=True,
    ),
    "forms": Table(
        "DTMR's variants, with true boxes as candidates",
        {
            "printed form": Recipe("dtmr", {"form": "printed"}),
            "released form": Recipe("dtmr", {"form": "released"}),
            "released form, distilled": Recipe("dtmr-kd", {"form": "released"}),
            "hard selection": Recipe("dtmr", {"selection": "hard"}),
        },
        [("printed form", "released form"), ("released form, distilled", "released form")],
        truth=True,
    ),
    "detected": Table(
        "Triads, with detected candidates",
        _unlearned("dtmr") | _TRIADS,
        [("dtmr-kd", "dtmr")],
        everywhere=_MAIN_ROWS,
    ),
}


def reproduce(
    data: str | PathLike,
    out: str | PathLike,
    *,
    tables: Sequence[str] = (),
    seeds: int = 3,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    features: str | PathLike | None = None,
    backbones: Mapping[str, str | PathLike | None] | None = None,
    runtime: str | None = None,
) -> str:
    """Write the named tables, or all that `data` has datasets for, and return them as Markdown.

    Each of `settings` goes to the methods that have it. A finished run is never repeated.
    """
    data, out = Path(data).resolve(), Path(out)
    if unknown := set(tables) - set(TABLES):
        raise GroundlingError(f"There is no table '{min(unknown)}'. Use {', '.join(TABLES)}.")
    if seeds < 1:
        raise GroundlingError("There must be at least one seed.")
    tests = {False: dict(_refcoco_tests(data)), True: dict(_video_tests(data))}
    chosen = {name: TABLES[name] for name in tables or TABLES}
    possible = {name: table for name, table in chosen.items() if tests[table.on_video]}
    if not possible or (tables and possible != chosen):
        raise GroundlingError(
            f"{data} lacks a dataset for the table '{min(set(chosen) - set(possible))}'. It needs "
            "a folder refcoco, or for 'icr' one whose name starts with youcook2 or activitynet."
        )
    recipes = [recipe for table in possible.values() for recipe in table.rows.values()]
    if unknown := set(settings or {}).difference(*map(_setting_names, recipes)):
        raise GroundlingError(f"No method in these tables has the setting '{min(unknown)}'.")
    if features is not None:  # they bring their own candidates, and have no hints
        settings = {**(settings or {}), "hints": False}
        possible = {
            name: replace(table, truth=False, title=f"{table.title} (precomputed features)")
            for name, table in possible.items()
        }

    encoder = Encoder(
        Backbones().replaced(backbones or {}), choose_runtime(runtime), FeatureCache()
    )
    workspace = out / ".reproducing"
    lab = Lab(
        out / "runs",
        workspace,
        encoder,
        preset,
        lambda folder: None if features is None else open_features(features, folder),
    )
    about = {"seeds": seeds, "preset": preset, "settings": settings or {}}
    about["precision"] = encoder.runtime.precision
    done: dict[str, Any] = {}
    with torch.random.fork_rng([]):
        for name, table in possible.items():
            done[name] = _fill(table, tests[table.on_video], lab, seeds, settings or {})
            page = _write(done, about, out)
    shutil.rmtree(workspace, ignore_errors=True)
    say(f"Wrote {out / 'tables.md'} and tables.json.")
    return page


def _fill(
    table: Table, tests: dict[str, Test], lab: Lab, seeds: int, settings: Mapping[str, Any]
) -> dict[str, Any]:
    results: dict[str, dict[str, list]] = {}
    has_hints = not lab.preset and settings.get("hints", True)
    for label, recipe in table.rows.items():
        if label == _HINTS_ALONE and not has_hints:
            continue
        count = len(tests) if table.on_video or label in table.everywhere else 1
        for column, test in list(tests.items())[:count]:
            classes = annotation_files(test.training, "class_file.csv")
            shared = {**({"classes": str(classes[0])} if classes else {}), **settings}
            own = {name: value for name, value in shared.items() if name in _setting_names(recipe)}
            changed = replace(recipe, settings={**own, **recipe.settings})
            results.setdefault(label, {})[column] = [
                lab.result(changed, test, table.truth, seed)
                for seed in range(1 if recipe.control else seeds)
            ]
    return {
        "title": table.title,
        "macro": table.on_video,
        "rows": {
            label: {column: summarise(each) for column, each in row.items()}
            for label, row in results.items()
        },
        "comparisons": [
            {"of": f"{new} over {old}", "test": column, **compare(each, results[old][column])}
            for new, old in table.comparisons
            for column, each in results[new].items()
        ],
    }


def _write(tables: dict[str, Any], about: dict[str, Any], out: Path) -> str:
    heading = (
        f"Accuracy in per cent: the mean and standard deviation over {about['seeds']} seeds. "
        f"Preset: {about['preset'] or 'none'}. Checkpoints are chosen by held-out loss.\n"
    )
    page = "\n".join([heading, *map(as_markdown, tables.values())])
    record = {"format": FORMAT, "format_version": FORMAT_VERSION, **about, "tables": tables}
    for name, text in (("tables.md", page), ("tables.json", json.dumps(record, indent=1))):
        with atomic(out / name) as draft:
            draft.write_text(text, encoding="utf-8")
    return page


def _setting_names(recipe: Recipe) -> set[str]:
    kind = method_class(recipe.method)
    return {each.name for each in (*fields(kind.schedule), *fields(kind.settings_type))}


def _refcoco_tests(data: Path) -> Iterator[tuple[str, Test]]:
    """A dataset with no training split is scored with the model of the first that has one."""
    fallback = None
    for folder in _folders(data, "refcoco"):
        if not schemes(folder):
            continue
        # Mi et al. use the unc splits, and google's for RefCOCOg.
        scheme = next(each for each in ("unc", "google", "umd") if each in schemes(folder))
        own = Test(folder, folder, None, f"{scheme}:train")
        training = own if _has_split(folder, f"{scheme}:train") else fallback
        fallback = fallback or training
        for part in ("val", "testA", "testB"):
            if training and _has_split(folder, split := f"{scheme}:{part}"):
                yield f"{folder.name} {part}", replace(training, data=folder, split=split)


def _video_tests(data: Path) -> Iterator[tuple[str, Test]]:
    for folder in _folders(data, "youcook2"):
        yield folder.name, Test(folder, folder)
    for folder in _folders(data, "activitynet"):
        if _has_split(folder, "train"):  # Chen et al. test on a random half of the validation set
            for split in ("val-half:0", "test-half:0"):
                yield f"{folder.name} {split}", Test(folder, folder, split)


def _folders(data: Path, prefix: str) -> list[Path]:
    """`data` itself, and the folders up to two levels under it, whose names start so."""
    found = [data, *sorted(data.glob("*/")), *sorted(data.glob("*/*/"))]
    return [folder for folder in found if folder.name.lower().startswith(prefix)]


def _has_split(folder: Path, split: str) -> bool:
    try:
        read_dataset(folder, split=split, need_files=False)
    except GroundlingError:
        return False
    return True
