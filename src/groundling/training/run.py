"""One training run, from a dataset's path to a model folder."""

import shutil
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch

from groundling.backbones.cache import FeatureCache, digest
from groundling.backbones.encoder import Encoder
from groundling.backbones.runtime import choose_runtime
from groundling.datasets import read_dataset
from groundling.errors import GroundlingError
from groundling.methods import method_class
from groundling.methods.base import Schedule
from groundling.methods.settings import build_settings
from groundling.model import Model
from groundling.progress import report_skipped, say
from groundling.storage import StoredModel, check_destination, read_model, write_model
from groundling.training.loop import CHECKPOINT_VERSION, fit
from groundling.training.report import render_report
from groundling.training.samples import gather_items, prepare_samples


def train(
    data: str | PathLike,
    out: str | PathLike,
    *,
    method: str = "default",
    start: str | PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    split: str | None = None,
    text_column: str | None = None,
    file_column: str | None = None,
    candidates: Mapping[str, np.ndarray] | None = None,
    backbones: Mapping[str, str | PathLike | None] | None = None,
    runtime: str | None = None,
) -> Model:
    """Learn from photos or clips and their texts, write the model to `out`, and return it.

    The default method starts from the shipped weights, unless `start` names another model or is
    "scratch". `settings` changes the method's settings and its schedule, as in {"epochs": 20}.
    After a kill, the same call goes on where it stopped.
    """
    out = Path(out).resolve()
    check_destination(out)
    kind = method_class(method)
    initial = _starting_point(method, start).with_backbones(backbones or {})
    schedule, changes = _split_settings(kind.schedule, settings or {})
    initial = replace(initial, settings=initial.settings | changes)
    build_settings(kind.settings_type, initial.settings)  # a mistake shows before the long work
    dataset = read_dataset(data, split=split, text_column=text_column, file_column=file_column)
    items = gather_items(dataset)

    encoder = Encoder(initial.backbones, choose_runtime(runtime), FeatureCache())
    workspace = out.with_name(f".{out.name}.training")
    with torch.random.fork_rng([]):  # the caller's own random numbers go on undisturbed
        torch.manual_seed(seed)
        learner = kind.begin(initial, [item.texts for item in items], encoder)
        samples, skipped, content = prepare_samples(
            items, learner, schedule.frames, workspace / "samples", candidates
        )
        skipped = dataset.skipped + skipped
        report_skipped(skipped)
        training, held_out = samples.split(schedule.held_out, seed)
        # A checkpoint is resumed only by a run that would have written it.
        begun = {name: digest(array.tobytes()) for name, array in learner.weights().items()}
        run = digest(
            CHECKPOINT_VERSION, content, encoder.identity, learner.settings, begun, schedule, seed
        )
        history = fit(learner, training, held_out, schedule, seed, workspace / f"{run}.safetensors")
        learner.finish(held_out)

    record = {
        "data": Path(data).name,
        "split": split,
        "samples": len(training),
        "held_out_samples": len(held_out),
        "skipped": len(skipped),
        "candidates": "detected" if candidates is None else "given",
        "checkpoint_chosen_by": "held-out loss",
        "epoch": history.best_epoch,
        "seed": seed,
        "precision": encoder.runtime.precision,
        "schedule": asdict(schedule),
    }
    stored = StoredModel(
        method,
        initial.backbones,
        asdict(learner.settings),
        learner.facts,
        record,
        learner.weights(),
    )
    model = Model(stored, encoder)
    before = Model(_starting_point("default", None).with_backbones(backbones or {}), encoder)
    if initial.weights:
        before = Model(initial, encoder)
    report = render_report(model, before, history, samples.items, held_out.items, skipped)
    write_model(stored, out, {"report.html": report})
    stored.folder = out
    shutil.rmtree(workspace)
    encoder.cache = None  # as after `load`: what the caller asks next is not kept on disk
    say(f"Kept epoch {history.best_epoch} of {schedule.epochs}. See {out / 'report.html'}")
    return model


def _starting_point(method: str, start: str | PathLike | None) -> StoredModel:
    if start == "scratch" or (start is None and method != "default"):
        return StoredModel(method)
    stored = read_model(start)
    if stored.method != method:
        raise GroundlingError(f"{start} is a model of the method {stored.method}, not {method}.")
    return stored


def _split_settings(
    default: Schedule, settings: Mapping[str, Any]
) -> tuple[Schedule, dict[str, Any]]:
    """The schedule with the user's changes, and the changes that are left for the method."""
    names = {field.name for field in fields(Schedule)}
    changes = {name: value for name, value in settings.items() if name in names}
    schedule = build_settings(Schedule, asdict(default) | changes)
    if min(schedule.batch_size, schedule.frames) < 1 or schedule.epochs < 0:
        raise GroundlingError("batch_size and frames must be at least 1, and epochs at least 0.")
    return schedule, {name: value for name, value in settings.items() if name not in names}
