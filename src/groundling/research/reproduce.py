"""The papers' tables, from their datasets."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from groundling.backbones.cache import FeatureCache
from groundling.backbones.encoder import Encoder
from groundling.backbones.roles import BackboneNames, Backbones
from groundling.backbones.runtime import choose_runtime
from groundling.datasets.research.videos import annotation_files
from groundling.errors import GroundlingError
from groundling.files import atomic
from groundling.methods import method_class
from groundling.progress import say
from groundling.research.experiments import Lab, Recipe, Result
from groundling.research.paper_tables import HINTS_ALONE, TABLES, PaperTable
from groundling.research.setups import Setup, refcoco_setups, video_setups
from groundling.research.tables import as_markdown, compare, summarise

FORMAT, FORMAT_VERSION = "groundling-tables", 1


def reproduce(
    data: str | PathLike,
    out: str | PathLike,
    *,
    tables: Sequence[str] = (),
    seeds: int = 3,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    features: str | PathLike | None = None,
    backbones: BackboneNames | None = None,
    runtime: str | None = None,
) -> str:
    """Write the named tables, or all that `data` has datasets for, and return them as Markdown.

    Each of `settings` goes to the methods that have it. A finished run is never repeated.
    """
    data, out, settings = Path(data).resolve(), Path(out), dict(settings or {})
    if unknown := set(tables) - set(TABLES):
        raise GroundlingError(f"There is no table '{min(unknown)}'. Use {', '.join(TABLES)}.")
    if seeds < 1:
        raise GroundlingError("There must be at least one seed.")
    on_photos, on_video = dict(refcoco_setups(data)), dict(video_setups(data))
    chosen = {name: TABLES[name] for name in tables or TABLES}
    setups = {name: on_video if table.on_video else on_photos for name, table in chosen.items()}
    possible = {name: table for name, table in chosen.items() if setups[name]}
    if not possible or (tables and possible != chosen):
        raise GroundlingError(
            f"{data} lacks a dataset for the table '{min(set(chosen) - set(possible))}'. It needs "
            "a folder refcoco, or for 'icr' one whose name starts with youcook2 or activitynet."
        )
    recipes = [recipe for table in possible.values() for recipe in table.rows.values()]
    if unknown := set(settings).difference(*map(_setting_names, recipes)):
        raise GroundlingError(f"No method in these tables has the setting '{min(unknown)}'.")
    if features is not None:  # they bring their own candidates, and have no hints
        settings["hints"] = False
        possible = {
            name: replace(table, truth=False, title=f"{table.title} (precomputed features)")
            for name, table in possible.items()
        }

    encoder = Encoder(
        Backbones().replaced(backbones or {}), choose_runtime(runtime), FeatureCache()
    )
    lab = Lab(out, encoder, preset, features)
    about = {"seeds": seeds, "preset": preset, "settings": settings}
    about["precision"] = encoder.runtime.precision
    done: dict[str, Any] = {}
    with torch.random.fork_rng([]):
        for name, table in possible.items():
            done[name] = _fill(table, setups[name], lab, seeds, settings)
            page = _write(done, about, out)
    shutil.rmtree(lab.workspace, ignore_errors=True)
    say(f"Wrote {out / 'tables.md'} and tables.json.")
    return page


def _fill(
    table: PaperTable, setups: dict[str, Setup], lab: Lab, seeds: int, settings: Mapping[str, Any]
) -> dict[str, Any]:
    """Run each row of a table on its setups, which are the columns."""
    results: dict[str, dict[str, list[Result]]] = {}
    has_hints = not lab.preset and settings.get("hints", True)
    for label, recipe in table.rows.items():
        if label == HINTS_ALONE and not has_hints:
            continue
        columns = len(setups) if table.on_video or label in table.everywhere else 1
        for column, setup in list(setups.items())[:columns]:
            classes = annotation_files(setup.training, "class_file.csv")
            shared = {**({"classes": str(classes[0])} if classes else {}), **settings}
            own = {name: value for name, value in shared.items() if name in _setting_names(recipe)}
            changed = replace(recipe, settings={**own, **recipe.settings})
            results.setdefault(label, {})[column] = lab.results(
                changed, replace(setup, true_candidates=table.truth), seeds
            )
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
