"""One labelling run, from a dataset's path to a folder of labels."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from itertools import islice
from os import PathLike
from pathlib import Path

from groundling.backbones.cache import digest
from groundling.cluster import run_on_ray
from groundling.datasets import Dataset, read_dataset
from groundling.datasets.reading import nothing_found
from groundling.errors import GroundlingError
from groundling.export.gallery import FIRST_PAGE
from groundling.labelling.classes import Classes, ClassList
from groundling.labelling.collection import Collection
from groundling.labelling.journal import Journal
from groundling.labelling.labeller import Answer, Job, Labeller, labelling_model
from groundling.labelling.plan import Plan
from groundling.labelling.publishing import check_destination, publish
from groundling.labelling.stored import (
    FORMAT_VERSION,
    PRIVATE,
    RUN,
    SKIPPED,
    StoredRun,
    working_in,
    write_run,
)
from groundling.methods.ranking import check_threshold
from groundling.model import Model
from groundling.progress import report_skipped, say, track
from groundling.storage import read_model

SKIPPED_ON_SCREEN = 20


@dataclass(frozen=True)
class Summary:
    """What a run made, before any review."""

    path: Path  # the format's main file or folder, such as annotations.json
    classes: list[str]
    pictures: int
    boxes: int
    skipped: int


def label(
    data: str | PathLike,
    out: str | PathLike,
    *,
    model: Model | str | PathLike | None = None,
    format: str = "coco",
    classes: Classes | None = None,
    threshold: float | None = None,
    ray: str | None = None,
    split: str | None = None,
    text_column: str | None = None,
    file_column: str | None = None,
    backbones: Mapping[str, str | PathLike | None] | None = None,
    runtime: str | None = None,
) -> Summary:
    """Turn captioned photos and clips into a detection dataset in the folder `out`.

    `classes` picks and renames, as in ["ship", "airplane=aircraft"], and makes captions optional.
    `threshold` keeps every box that scores at least that, in place of the default rule. `ray` is a
    cluster's address, or "local". The same call again does only what is new or was not finished.
    """
    out = Path(out)
    ours = check_destination(out, format)
    if (out / PRIVATE / RUN).exists():
        StoredRun(out)  # refuses the run of a later release
    if Path(data).resolve() == out.resolve():
        raise GroundlingError(f"The labels need a folder of their own, such as {out / 'labels'}.")
    check_threshold(threshold)
    chosen = None if classes is None else ClassList.chosen(classes)
    if not isinstance(model, Model):
        model = labelling_model(read_model(model, backbones), runtime)
    elif backbones or runtime:
        raise GroundlingError("A loaded model has its backbones and runtime already.")
    dataset = read_dataset(
        data, split=split, text_column=text_column, file_column=file_column, need_text=not chosen
    )

    with working_in(out) as scratch:
        plan = Plan(scratch)
        _add_to_plan(plan, dataset, Path(data), {out.resolve() / name for name in ours})
        del dataset  # before the backbones load, so that the two never share the memory
        class_list = chosen or plan.classes_from_captions()
        plan.make_jobs(class_list, _settings(model, threshold))

        journal = Journal(out, scratch)
        jobs = (replace(entry.job, known=journal.content(entry.job.key)) for entry in plan)
        if ray is None:
            answers = Labeller(model, threshold)(jobs)
        else:
            answers = _answers_from_ray(jobs, plan, model, threshold, ray)
        journal.record(track(answers, "Labelling", len(plan)))

        pictures = Collection(scratch)
        for job, captions, group in plan:
            answer = journal[job.key]
            if answer.problem:
                plan.skip(job.source.name, answer.problem)
            for picture in answer.pictures:
                pictures.add(replace(picture, captions=captions, group=group))
        skipped = list(islice(plan.skipped(), SKIPPED_ON_SCREEN))
        if not len(pictures):
            raise nothing_found(data, "readable photos or clips", list(plan.skipped()))
        journal.keep_only(entry.job.key for entry in plan)
        write_run(out, class_list.classes, pictures, plan.skipped())
        path = publish(StoredRun(out), format, out, scratch)
        boxes = sum(len(picture.labels) for picture in pictures)
        left_out = sum(1 for _ in plan.skipped())
        summary = Summary(path, class_list.classes, len(pictures), boxes, left_out)

    report_skipped(skipped)
    if left_out:
        say(f"Left out {left_out:,} in all. See {out / SKIPPED}")
    say(f"Put {boxes:,} boxes on {summary.pictures:,} pictures. See {out / FIRST_PAGE}")
    return summary


def _add_to_plan(plan: Plan, dataset: Dataset, data: Path, ours: set[Path]) -> None:
    """Where the labels' folder lies in the dataset's, what we wrote there is not more data."""
    root = data.resolve()
    within = tuple(f"{x.relative_to(root).as_posix()}/" for x in ours if x.is_relative_to(root))
    if any(root.is_relative_to(path) for path in ours):
        raise GroundlingError(f"{data} is part of what would be written. Choose another folder.")
    for name, reason in dataset.skipped:
        if not name.startswith(within):
            plan.skip(name, reason)
    plan.add(each for each in dataset.examples if not each.source.name.startswith(within))


def _settings(model: Model, threshold: float | None) -> str:
    """A hash of all that decides every answer."""
    stored = model.stored
    weights = {k: hashlib.sha256(v.tobytes()).hexdigest() for k, v in stored.weights.items()}
    described = stored.method, stored.settings, stored.facts, sorted(weights.items())
    release = version("groundling"), FORMAT_VERSION
    return digest(release, ascii(described), model.encoder.identity, threshold)


def _answers_from_ray(
    jobs: Iterable[Job], plan: Plan, model: Model, threshold: float | None, address: str
) -> Iterator[Answer]:
    stored = replace(model.stored, backbones=model.stored.backbones.pinned())
    runtime = model.encoder.runtime
    load = partial(Labeller.load, stored, runtime.name, threshold)
    shared = [entry.job.source.path for entry in islice(plan, 1)]
    return run_on_ray(load, jobs, len(plan), runtime, address, shared)
