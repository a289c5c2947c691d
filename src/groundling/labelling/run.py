"""One labelling run, from a dataset's path to a folder of labels."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import version
from itertools import islice
from os import PathLike
from pathlib import Path

from groundling.backbones.cache import digest
from groundling.backbones.roles import BackboneNames
from groundling.classes import Classes, ClassList
from groundling.cluster import run_on_ray
from groundling.datasets import Dataset, read_dataset
from groundling.datasets.reading import nothing_found
from groundling.errors import GroundlingError
from groundling.export.formats import FORMATS
from groundling.export.gallery import FIRST_PAGE
from groundling.labelling import class_table, version1
from groundling.labelling.classes import questions_for
from groundling.labelling.collection import Collection, settle
from groundling.labelling.copies import Copies
from groundling.labelling.hand_edits import take_in_edits
from groundling.labelling.journal import Journal
from groundling.labelling.labeller import Job, JobResult, Labeller, labelling_model
from groundling.labelling.masks import RunMasks
from groundling.labelling.models import model_for_run, model_hash
from groundling.labelling.options import Options
from groundling.labelling.ownership import has_exports, open_ledger
from groundling.labelling.plan import LabellingPlan, job_on_copy
from groundling.labelling.publishing import SKIPPED, check_destination, names_of, publish
from groundling.labelling.records import Records
from groundling.labelling.splits import twins_apart
from groundling.labelling.store import FORMAT_VERSION, PRIVATE, Db, Store, one, working_in
from groundling.labelling.suggestions import Suggester
from groundling.methods.ranking import check_threshold
from groundling.model import Model
from groundling.progress import report_skipped, say, track
from groundling.storage import read_model
from groundling.streams import batched

SKIPPED_ON_SCREEN = 20
UNFOUND_ON_SCREEN = 5
POOR_SHARE_UNFOUND = 0.3  # of the mentions; past it the model hardly knows the field
ANSWERS_AT_ONCE = 200
_EXPORTED = {PRIVATE}.union(*map(names_of, FORMATS))


@dataclass(frozen=True)
class Summary:
    """What the run holds now."""

    path: Path  # the format's main file or folder, such as annotations.json
    classes: list[str]
    pictures: int
    boxes: int  # all but the rejected
    skipped: int
    mentions: int  # how often the captions of a photo, or of a stretch of clip, name a class
    unfound: int  # how many of those got no box


def label(
    data: str | PathLike,
    out: str | PathLike,
    *,
    model: Model | str | PathLike | None = None,
    effort: str | None = None,
    format: str | None = None,
    classes: Classes | None = None,
    threshold: float | None = None,
    masks: bool | None = None,
    ray: str | None = None,
    split: str | None = None,
    text_column: str | None = None,
    file_column: str | None = None,
    backbones: BackboneNames | None = None,
    runtime: str | None = None,
    prune: bool = False,
    reset: bool = False,
) -> Summary:
    """Turn captioned photos and clips into a detection dataset in the folder `out`.

    `classes` picks and renames, as in ["ship", "airplane=aircraft"], and makes captions optional.
    `threshold` keeps every box that scores at least that, in place of the default rule. `ray` is a
    cluster's address, or "local". The same call again does only what is new or was not finished.
    `masks` gives every box a mask, in the review and in the exports.

    A run remembers its options, unless `reset`. It keeps the pictures that `data` no longer has,
    and their decisions, unless `prune`.
    """
    out, store = Path(out), Store(Path(out))
    _check_apart(Path(data), out)
    check_threshold(threshold)
    if isinstance(model, Model) and (effort or backbones or runtime):
        raise GroundlingError("A loaded model has its effort, backbones and runtime already.")
    options = Options(
        data=Path(data).absolute().name,
        model=None if isinstance(model, Model) else _lasting(model),
        backbones={role: _lasting(name) for role, name in (backbones or {}).items()} or None,
        effort=model.effort if isinstance(model, Model) else effort,
        format=format,
        classes=None if classes is None else ClassList.parse(classes).names,
        threshold=None if threshold is None else float(threshold),
        masks=masks,
        split=split,
        text_column=text_column,
        file_column=file_column,
    )
    earlier = Options()
    if store.exists and not reset:
        with store.reading() as db:
            earlier = Options.read(db)
    if isinstance(model, Model):
        earlier = replace(earlier, model=None, backbones=None)
    options = options.completed_by(earlier)
    format = options.format or "coco"
    check_destination(out, format)
    if not isinstance(model, Model):
        model = labelling_model(
            read_model(options.model, options.backbones), runtime, options.effort
        )
    dataset = read_dataset(
        data,
        split=options.split,
        text_column=options.text_column,
        file_column=options.file_column,
        need_text=not options.classes,
        every_split=True,
    )

    with working_in(out), closing(sqlite3.connect("")) as scratch:  # which spills to disk
        plan = LabellingPlan(scratch)
        _add_to_plan(plan, dataset, Path(data))
        del dataset  # before the backbones load, so that the two never share the memory
        if version1.needs_upgrade(store):
            version1.upgrade(store)
        elif not store.exists:
            with store.creating():
                pass
        with open_ledger(out) as ledger:
            take_in_edits(store, out, ledger)
            run = _Run(store, plan, model_for_run(store, model, reset), options, ray)
            run.choose_classes(keeps_earlier=bool(earlier.data) and not earlier.classes)
            found = run.label_data(scratch)
            if not len(found):
                raise nothing_found(data, "readable photos or clips", list(plan.skipped()))
            run.save(found, prune)
            path = publish(store, format, out, ledger, RunMasks(store, model))
        if prune:
            with store.reading() as db:
                Copies(out).remove_unused(db)
        return run.summary(path)


class _Run:
    """The steps of `label`, in order. Each leaves a store from which the same call can go on."""

    def __init__(
        self, store: Store, plan: LabellingPlan, model: Model, options: Options, ray: str | None
    ) -> None:
        self.store, self.plan, self.model, self.options, self.ray = store, plan, model, options, ray
        self.settings, self.journal = _settings(model, options.threshold), Journal(store)
        self.mentioned: Counter[str] = Counter()
        self.unfound: Counter[str] = Counter()

    def choose_classes(self, keeps_earlier: bool) -> None:
        """`keeps_earlier` says that the run's classes came from captions, and so only grow."""
        with self.store.snapshot() as db:  # which checks the whole store before the long work
            self.earlier, dropped = class_table.sought(db), class_table.dropped(db)
        if self.options.classes:
            self.names = self.options.classes
        else:
            self.names = self.plan.classes_from_captions(self.earlier if keeps_earlier else {})
        wanted = {text: name for text, name in self.names.items() if (text, name) not in dropped}
        self.classes = ClassList(wanted)
        self.asked = digest(self.settings, ascii(questions_for(self.classes, [])))
        self.plan.make_jobs(self.classes, self.settings)
        if counts := self.plan.mentioned:
            by_name = dict.fromkeys(self.classes.classes, 0)
            by_name |= {wanted[text]: count for text, count in counts.items()}
            listed = ", ".join(
                f"{name} {count:,}" for name, count in Counter(by_name).most_common()
            )
            say(f"Classes, with the photos or cues that mention each: {listed}.")
            if not self.options.classes:
                say("--classes chooses others.")

    def label_data(self, scratch: sqlite3.Connection) -> Collection:
        plan, journal = self.plan, self.journal
        if len(plan):
            with self.store.writing() as db:
                self.options.write(db)
        jobs = (replace(entry.job, known=journal.content(entry.job.key)) for entry in plan)
        shared = [entry.job.source.path for entry in islice(plan, 1)]
        journal.record(track(self._answers(jobs, len(plan), shared), "Labelling", len(plan)))

        found = Collection(self.store, scratch)
        for entries in batched(plan, ANSWERS_AT_ONCE):
            answers = journal.answers(entry.job.key for entry in entries)
            for (job, captions, group, split), answer in zip(entries, answers, strict=True):
                if answer.problem:
                    plan.skip(job.source.name, answer.problem)
                    continue
                self.mentioned.update({x.name for x in job.questions if x.is_mentioned})
                self.unfound.update(answer.pictures[0].unfound)
                path = str(job.source.path)
                for picture in answer.pictures:
                    found.add(
                        replace(picture, path=path, captions=captions, group=group, split=split)
                    )
        return found

    def save(self, found: Collection, prune: bool) -> None:
        with self.store.writing() as db:
            leaves_out = self.options.classes and self.earlier.keys() - self.names.keys()
            if leaves_out and not _was_reviewed(db):
                class_table.start_over(db)
            ids = class_table.seek(db, self.names)
        ids = {text: ids[text] for text in self.classes.names}
        suggester = partial(Suggester, class_ids=ids, asked=self.asked)
        found.save(suggester)
        absent = found.absent()
        if not prune:
            self._label_copies(absent, suggester)
        self.journal.keep_only(entry.job.key for entry in self.plan)
        with self.store.writing() as db:
            if prune:
                db.executemany("delete from pictures where id = ?", ([id] for id in absent))
            db.execute("delete from skipped")
            db.executemany("insert into skipped values (?, ?)", self.plan.skipped())
            settle(db)
        if absent and prune:
            say(f"Removed {len(absent):,} pictures that the data no longer has.")
        elif absent:
            say(f"Kept {len(absent):,} pictures that the data no longer has. --prune removes them.")

    def summary(self, path: Path) -> Summary:
        out = self.store.folder
        with self.store.reading() as db:
            counts = [x for x in class_table.ClassTable(db).counts() if not x.is_dropped]
            pictures, leaks = one(db, "select pictures from run"), twins_apart(db)
            skipped = one(db, "select count(*) from skipped")
        boxes = sum(each.undecided + each.accepted for each in counts)
        mentions, unfound = self.mentioned.total(), self.unfound.total()

        report_skipped(list(islice(self.plan.skipped(), SKIPPED_ON_SCREEN)))
        if skipped:
            say(f"Left out {skipped:,} in all. See {out / SKIPPED}")
        if leaks:
            say(f"{leaks:,} pictures have a twin in another split. Each keeps the split it had.")
        say(f"Put {boxes:,} boxes on {pictures:,} pictures. See {out / FIRST_PAGE}")
        if unfound:
            worst = ", ".join(
                f"{self.names[text]} {count:,} of {self.mentioned[text]:,}"
                for text, count in self.unfound.most_common(UNFOUND_ON_SCREEN)
            )
            say(f"{unfound:,} of the captions' {mentions:,} mentions were not found: {worst}.")
        if unfound > POOR_SHARE_UNFOUND * mentions:
            say(
                "So these labels lack many boxes. Correct a few pictures and press Teach: "
                f"groundling serve --run {out}"
            )
        return Summary(path, [x.name for x in counts], pictures, boxes, skipped, mentions, unfound)

    def _label_copies(self, ids: list[int], suggester: Callable[[Db], Suggester]) -> None:
        """Bring the pictures that only the run has in line with its model and classes."""
        with self.store.reading() as db:
            query = "select asked from pictures where id = ?"
            ids = [id for id in ids if one(db, query, id) != self.asked]

        def job(id: int) -> Job:
            with self.store.reading() as db:
                picture, _ = Records(db, self.store.folder).picture(id)
            return job_on_copy(picture, self.classes)

        if ids:
            answers = self._answers(map(job, ids), len(ids), [Copies(self.store.folder).folder])
            for answer in track(answers, "Labelling the run's own copies", len(ids)):
                if answer.pictures:
                    with self.store.writing() as db:
                        suggester(db)(int(answer.key), answer.pictures[0])

    def _answers(self, jobs: Iterable[Job], total: int, shared: list[Path]) -> Iterator[JobResult]:
        model, threshold = self.model, self.options.threshold
        if self.ray is None:
            return Labeller(model, threshold)(jobs)
        stored = replace(model.stored, backbones=model.stored.backbones.pinned())
        runtime = model.encoder.runtime
        load = partial(Labeller.load, stored, runtime.name, model.effort, threshold)
        return run_on_ray(load, jobs, total, runtime, self.ray, shared)


def _was_reviewed(db: Db) -> bool:
    decided = "select 1 from tallies where verdict != 'undecided' and count"
    return bool(one(db, f"{decided} union all select 1 from actions"))


def _lasting(name: str | PathLike | None) -> str | None:
    """A hub id, or a folder's path that holds from any working directory."""
    if name is None:
        return None
    return str(Path(name).absolute() if Path(name).exists() else name)


def _check_apart(data: Path, out: Path) -> None:
    if data.resolve() == out.resolve():
        raise GroundlingError(f"The labels need a folder of their own, such as {out / 'labels'}.")
    if has_exports(out) and any(
        data.resolve().is_relative_to(out.resolve() / x) for x in _EXPORTED
    ):
        raise GroundlingError(f"{data} is part of what would be written. Choose another folder.")


def _add_to_plan(plan: LabellingPlan, dataset: Dataset, data: Path) -> None:
    """An export that lies inside the dataset's folder, of this run or another, is not more data."""
    is_folder = data.is_dir()  # a table that names exported files means them
    is_export = cache(lambda folder: has_exports(data / folder))

    def is_data(name: str) -> bool:
        parts = name.split("/")
        return not is_folder or not any(
            parts[depth] in _EXPORTED and is_export("/".join(parts[:depth]))
            for depth in range(1, len(parts))
        )

    for name, reason in dataset.skipped:
        if is_data(name):
            plan.skip(name, reason)
    plan.add(each for each in dataset.examples if is_data(each.source.name))


def _settings(model: Model, threshold: float | None) -> str:
    """A hash of all that decides every answer."""
    release = version("groundling"), FORMAT_VERSION
    return digest(
        release, model_hash(model.stored), model.encoder.identity, model.effort, threshold
    )
