"""One training run, from a dataset's path to a model folder."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch

from groundling.backbones.cache import FeatureCache, digest
from groundling.backbones.encoder import Encoder
from groundling.backbones.roles import BackboneNames
from groundling.backbones.runtime import choose_runtime
from groundling.classes import Classes, ClassList
from groundling.datasets import read_dataset
from groundling.datasets.example import Dataset
from groundling.errors import GroundlingError
from groundling.methods import method_class
from groundling.methods.base import Method
from groundling.model import Model
from groundling.progress import report_skipped, say
from groundling.storage import StoredModel, check_destination, write_model
from groundling.training.distillation import STUDENT_SEED, distil
from groundling.training.lock import one_at_a_time
from groundling.training.loop import CHECKPOINT_VERSION, History, fit
from groundling.training.names import learn_names, tell
from groundling.training.plan import Protocol, TrainingPlan, make_plan, starting_point
from groundling.training.report import render_report
from groundling.training.samples import Boxed, Prepared, TrainingItem, gather_items, prepare_samples


@one_at_a_time
def train(
    data: str | PathLike | None,
    out: str | PathLike,
    *,
    classes: Classes | None = None,
    boxed: Boxed | None = None,
    method: str = "default",
    start: str | PathLike | None = None,
    teacher: str | PathLike | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    split: str | None = None,
    text_column: str | None = None,
    file_column: str | None = None,
    candidates: Mapping[str, np.ndarray] | None = None,
    protocol: Protocol | None = None,
    backbones: BackboneNames | None = None,
    runtime: str | None = None,
    ray: str | None = None,
) -> Model:
    """Learn from photos or clips and their texts, write the model to `out`, and return it.

    `classes` fixes the names to learn, as it fixes the classes of `label`.
    `boxed` is what people have boxed, and is the only way in for a true box. With it, `data` may
    be None. The default method starts from the shipped weights, unless `start` names another model
    or is "scratch". `settings` changes the method's settings and schedule, as in {"epochs": 20}.
    With the setting eta, the model learns from `teacher` too, or from one that is trained first.
    After a kill, the same call goes on where it stopped.
    """
    out, protocol = Path(out).resolve(), protocol or Protocol()
    check_destination(out)
    plan = make_plan(
        method, start=start, teacher=teacher, preset=preset, settings=settings, backbones=backbones
    )
    if not method_class(method).learns_names and (boxed or classes is not None):
        raise GroundlingError(f"The method {method} takes no boxes and no list of classes.")
    wanted = None if classes is None else ClassList.parse(classes)
    dataset = Dataset([])
    if data is not None:
        dataset = read_dataset(
            data,
            split=split,
            text_column=text_column,
            file_column=file_column,
            need_files=protocol.features is None,
        )
    items, schedule = gather_items(dataset, boxed), plan.schedule
    sources = [item.source for item in items]
    if protocol.features:
        plan = replace(plan, initial=protocol.features.adapt(plan.initial, sources))
    elif ray:
        from groundling.cluster import encode_sources

        encode_sources(sources, schedule.frames, plan.initial.backbones, runtime, ray)

    encoder = Encoder(plan.initial.backbones, choose_runtime(runtime), FeatureCache())
    workspace = out.with_name(f".{out.name}.training")
    with torch.random.fork_rng([]):  # the caller's own random numbers go on undisturbed
        learner = begin(plan.initial, items, encoder, seed + STUDENT_SEED * bool(schedule.eta))
        mentor = _teacher_for(learner, plan, items, seed) if schedule.eta else None
        samples, skipped, content = prepare_samples(
            items, learner, schedule.frames, workspace / "samples", candidates, protocol.features
        )
        skipped = dataset.skipped + skipped
        report_skipped(skipped)
        training, held_out, history = samples, samples[:0], History()
        if not (boxed and samples) or sum(bool(item.texts) for item in samples.items) > 1:
            try:
                training, held_out = samples.split(schedule.held_out, seed)
            except GroundlingError:
                if not any(workspace.glob("*/*.checkpoint")):  # an earlier run may yet be resumed
                    shutil.rmtree(workspace)
                raise
        if learner.needs_loop and held_out:
            place = workspace / digest(content, encoder.identity, protocol.chosen_by)
            history = _learn(learner, mentor, plan, training, held_out, seed, place, protocol)
        outcomes = []
        if learner.learns_names:
            outcomes = learn_names(
                learner, samples.items, wanted, schedule.frames, candidates, seed
            )

    known = [each for item in samples.items for each in item.boxed]
    record = {
        "data": "boxes alone" if data is None else Path(data).name,
        "split": dataset.split,
        "samples": sum(bool(item.texts) for item in training.items),
        "held_out_samples": sum(bool(item.texts) for item in held_out.items),
        "skipped": len(skipped),
        "boxed_photos": sum(bool(item.boxed) for item in samples.items),
        "boxes": sum(len(each.boxes) for each in known),
        "rejected_boxes": sum(len(each.rejected) for each in known),
        "names": [asdict(each) for each in outcomes],
        "candidates": protocol.candidates or ("detected" if candidates is None else "given"),
        "checkpoint_chosen_by": protocol.chosen_by,
        "epoch": history.best_epoch,
        "seed": seed,
        "precision": encoder.runtime.precision,
        "preset": preset,
        "schedule": asdict(schedule),
    }
    if plan.teacher:
        record |= _inherited(record, plan.teacher.training)
    stored = replace(snapshot(learner, plan.initial), training=record)
    model, before = Model(stored, encoder), plan.initial
    if not before.weights:
        shipped, used = starting_point("default", None), before.backbones
        fits = shipped.backbones.embedding_space == used.embedding_space
        before = shipped if fits else StoredModel(backbones=used)
    # Precomputed features have no pictures.
    shown = [] if protocol.features else [item for item in held_out.items if item.texts]
    report = render_report(
        model, Model(before, encoder), history, samples.items, shown, skipped, outcomes
    )
    write_model(stored, out, {"report.html": report})
    stored.folder = out
    shutil.rmtree(workspace)
    encoder.cache = None  # as after `load`: what the caller asks next is not kept on disk
    tell(outcomes)
    kept = f"Kept epoch {history.best_epoch} of {schedule.epochs}. " * bool(history.training)
    say(f"{kept}See {out / 'report.html'}")
    return model


def begin(
    initial: StoredModel, items: Sequence[TrainingItem], encoder: Encoder, seed: int
) -> Method:
    """The method, ready to train on `items`."""
    torch.manual_seed(seed)
    return method_class(initial.method).begin(initial, [item.texts for item in items], encoder)


def snapshot(method: Method, initial: StoredModel) -> StoredModel:
    """The model that `initial` has become in `method`."""
    settings, weights = asdict(method.settings), method.weights()
    return StoredModel(initial.method, initial.backbones, settings, method.facts, {}, weights)


def _teacher_for(
    student: Method, plan: TrainingPlan, items: Sequence[TrainingItem], seed: int
) -> Method:
    """The plan's trained teacher, or else one that has yet to learn."""
    if plan.teacher is None:
        return begin(plan.initial, items, student.encoder, seed)
    # The two read the same prepared samples, which a teacher of other words would misread.
    # The default method attends without its vocabulary.
    same_words = plan.teacher.method == "default" or plan.teacher.facts == student.facts
    if not same_words or plan.teacher.backbones.pinned() != plan.initial.backbones.pinned():
        raise GroundlingError(
            f"The teacher in {plan.teacher.folder} has other backbones, features or words than "
            "this run. Train it on the same data."
        )
    return type(student).restore(plan.teacher, student.encoder)


def _learn(
    learner: Method,
    teacher: Method | None,
    plan: TrainingPlan,
    training: Prepared,
    held_out: Prepared,
    seed: int,
    folder: Path,
    protocol: Protocol,
) -> History:
    def checkpoint(*methods: Method) -> Path:
        """A checkpoint is resumed only by a run that would have written it."""
        begun = [digest(array.tobytes()) for each in methods for array in each.weights().values()]
        schedule = plan.schedule if methods[0] is learner else plan.teacher_schedule
        run = digest(CHECKPOINT_VERSION, learner.settings, begun, schedule, seed)
        return folder / f"{run}.checkpoint"

    def measure(method: Method) -> float:
        assert protocol.accuracy
        return protocol.accuracy(Model(snapshot(method, plan.initial), method.encoder))

    accuracy = measure if protocol.accuracy else None
    if teacher is None:
        path = checkpoint(learner)
        history = fit(learner, training, held_out, plan.schedule, seed, path, None, accuracy)
    else:
        if plan.teacher is None:
            say("Training the teacher, and then the student.")
            path = checkpoint(teacher)
            fit(teacher, training, held_out, plan.teacher_schedule, seed, path, None, accuracy)
            teacher.finish(held_out)
        path = checkpoint(learner, teacher)
        history = distil(learner, teacher, training, held_out, plan.schedule, seed, path, accuracy)
    learner.finish(held_out)
    return history


def _inherited(record: dict[str, Any], teachers: dict[str, Any]) -> dict[str, Any]:
    """A student that learns from a teacher who saw true boxes has that in its own record."""
    plain = {"candidates": "detected", "checkpoint_chosen_by": Protocol.chosen_by}
    return {"teacher": teachers} | {
        key: f"{record[key]} (teacher: {teachers[key]})"
        for key, usual in plain.items()
        if teachers.get(key, usual) not in (usual, record[key])
    }
