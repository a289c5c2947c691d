"""What people decided in a run, in the form that training from boxes needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from groundling.export.pictures import Label, Picture
from groundling.labelling.class_table import REJECTED
from groundling.labelling.records import Records
from groundling.labelling.store import Db
from groundling.labelling.version1 import open_store


@dataclass(frozen=True)
class Reviewed:
    """A picture in which a person decided something. Undecided boxes are in neither list."""

    picture: Picture  # `copy` is its file, and `split` and `group` say what to keep apart
    positives: tuple[Label, ...]  # accepted, picked, moved and drawn boxes
    rejected: tuple[Label, ...]  # "not this class, here"; also where a box's class was changed
    complete_for: frozenset[str]  # the classes of which every instance is among the positives
    is_complete: bool  # whether those are all the run's classes
    part: str = "train"  # the data's own split, and never one that the run chose


def read_reviewed(run: str | PathLike) -> Iterator[Reviewed]:
    """The reviewed pictures of a run, as they were when the reading began."""
    with open_store(Path(run)).snapshot() as db:
        yield from reviewed_in(db, Path(run))


def reviewed_in(db: Db, run: Path) -> Iterator[Reviewed]:
    records = Records(db, run)
    live = records.classes.live
    newest = {name: max(records.classes.members(id)) for name, id in live.items()}
    for id, checked_to, part in db.execute(
        "select id, checked_to, coalesce(given_split, 'train') from pictures where checked_to "
        "or id in (select picture from boxes where verdict != 'undecided') order by id"
    ):
        picture, items = records.picture(id)
        positives, rejected, undecided = [], [], set()
        for item in items:
            if not item.decision:
                undecided.add(item.name)
            elif item.decision.verdict == REJECTED:
                rejected.append(item.label)
            else:
                positives.append(Label(item.box, 1.0, item.name))
                is_corrected = item.decision.verdict != "draw" and item.label.name != item.name
                if is_corrected and item.label.name in live:
                    rejected.append(item.label)
        complete = frozenset(x for x in live if newest[x] <= checked_to) - undecided
        distinct = tuple(dict.fromkeys(positives))
        is_complete = complete == set(live)
        yield Reviewed(picture, distinct, tuple(rejected), complete, is_complete, part)
