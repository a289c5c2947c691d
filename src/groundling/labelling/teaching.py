"""Teach: train on a review's decisions, and label the undecided pictures again."""

from dataclasses import dataclass, replace
from pathlib import Path

from groundling.backbones.cache import FeatureCache, digest
from groundling.cancellation import raise_if_cancelled
from groundling.classes import ClassList
from groundling.datasets.example import Skipped
from groundling.errors import GroundlingError
from groundling.labelling.boxed import from_reviewed
from groundling.labelling.class_table import ClassTable, texts_by_class
from groundling.labelling.collection import put_in_order
from groundling.labelling.labeller import Job, Labeller, ReadOnlyCache
from groundling.labelling.models import model_hash
from groundling.labelling.options import Options
from groundling.labelling.plan import job_on_copy
from groundling.labelling.records import Records, picture_row
from groundling.labelling.reviewed import reviewed_in
from groundling.labelling.store import Db, Store, start_folder, taught_folder, update, working_in
from groundling.labelling.suggestions import Suggester
from groundling.model import Model
from groundling.progress import report_skipped, track

# Keeping features makes the next Teach many times faster, at about 1.2 MB a picture.
MAX_CACHED_PICTURES = 2_000
# The most doubtful first. Frames of one clip teach much the same, so groups take turns.
_MOST_USEFUL_FIRST = """
    is_done, row_number() over (partition by group_name, is_done order by certainty, id), certainty
"""


@dataclass(frozen=True)
class Lesson:
    """What one Teach did."""

    model: Path  # the taught model's folder, for `load` and `--model`
    pictures: int  # that it learned from, with their accepted and rejected boxes
    boxes: int
    rejected: int
    relabelled: int  # pictures
    skipped: int


def teach(store: Store, runtime: str | None) -> Lesson:
    """A review may go on meanwhile. After a kill, each picture has its old or its new boxes."""
    from groundling.training.run import train  # which imports PyTorch

    run = store.folder
    with working_in(run):
        with store.snapshot() as db:
            options, texts = Options.read(db), texts_by_class(db)
            reviewed = list(reviewed_in(db, run))
        if not any(each.positives for each in reviewed):
            raise GroundlingError("Accept or draw some boxes first. Teach learns from those.")
        # A class is learned under its own name too, so that `find` knows it by that.
        names = {text: name for name in texts for text in texts[name]}
        names |= {name: name for name in texts if name not in names}
        boxed, skipped = from_reviewed(reviewed, names)
        if not boxed:
            raise GroundlingError(f"{skipped[0].name}: {skipped[0].reason}")
        with store.writing() as db:
            db.execute("update run set is_teaching = 1")
        start = start_folder(run) if start_folder(run).exists() else None  # not in format 1
        model = train(None, taught_folder(run), boxed=boxed, start=start, runtime=runtime)
        with store.writing() as db:
            db.execute("update run set taught_at = revision")
            _seek_drawn_classes(db)
        try:
            model = Model(model.stored, model.encoder, options.effort or "normal")
            relabelled = _relabel(store, model, options.threshold, skipped)
        finally:
            with store.writing() as db:
                put_in_order(db, _MOST_USEFUL_FIRST)
        with store.writing() as db:
            db.execute("update run set is_teaching = 0")
    report_skipped(skipped)
    boxes = sum(len(each.positives) for each in reviewed)
    rejected = sum(len(each.rejected) for each in reviewed)
    return Lesson(taught_folder(run), len(boxed), boxes, rejected, relabelled, len(skipped))


def _seek_drawn_classes(db: Db) -> None:
    """A class that a person made is searched for from now on, by its name."""
    live, options = ClassTable(db).live, Options.read(db)
    texts = texts_by_class(db)
    taken = {text for asked in texts.values() for text in asked}
    new = {name: name for name in texts if not texts[name] and name not in taken}
    rows = [(name, name, live[name]) for name in new]
    db.executemany("insert or replace into requests values (?, ?, ?, 1)", rows)
    if options.classes:
        replace(options, classes=options.classes | new).write(db)


def _relabel(store: Store, model: Model, threshold: float | None, skipped: list[Skipped]) -> int:
    """Returns how many pictures got the model's boxes. Those that have them already are passed."""
    with store.reading() as db:
        live, texts = ClassTable(db).live, texts_by_class(db)
        classes = ClassList({text: name for name in texts for text in texts[name]})
        asked = digest(model_hash(model.stored), model.encoder.identity, threshold, classes.names)
        query = "select id from pictures where not is_done and asked != ? order by position"
        ids = [id for (id,) in db.execute(query, [asked])]
    class_ids = {text: live[name] for text, name in classes.names.items()}
    model.encoder.cache = FeatureCache() if len(ids) <= MAX_CACHED_PICTURES else ReadOnlyCache()

    def job(id: int) -> Job:
        with store.reading() as db:
            picture, _ = Records(db, store.folder).picture(id)
        return job_on_copy(picture, classes)

    count = 0
    for answer in track(Labeller(model, threshold)(map(job, ids)), "Labelling again", len(ids)):
        with store.writing() as db:
            stored = picture_row(db, int(answer.key))
            if answer.problem:
                skipped.append(Skipped(stored["source"], answer.problem))
            elif not stored["is_done"]:  # it may have been accepted meanwhile
                (picture,) = answer.pictures
                Suggester(db, class_ids, asked)(stored["id"], picture)
                update(db, "pictures", stored["id"], {"certainty": 1 / (1 + picture.doubt)})
                count += 1
        raise_if_cancelled()
    return count
