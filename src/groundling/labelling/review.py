"""Going through a labelling run and correcting it. The page does nothing that this cannot."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from groundling.boxes import Box
from groundling.errors import GroundlingError
from groundling.export.pictures import Picture
from groundling.labelling.acceptance import Acceptance, recent_acceptance
from groundling.labelling.class_table import KEPT, REJECTED, UNDECIDED, ClassCounts, ClassTable
from groundling.labelling.decisions import Editor
from groundling.labelling.history import Conflict, Step, next_step, take_step
from groundling.labelling.masks import RunMasks
from groundling.labelling.options import Options
from groundling.labelling.publishing import export
from groundling.labelling.records import Decision, Item, Records, picture_row
from groundling.labelling.store import one, taught_folder
from groundling.labelling.version1 import open_store
from groundling.mask import Mask
from groundling.progress import Listener, reported_to

if TYPE_CHECKING:
    from groundling.labelling.teaching import Lesson
    from groundling.model import Model

__all__ = ["Acceptance", "Conflict", "Decision", "Item", "Progress", "Review", "Step"]

Only = Literal["all", "undecided", "empty", "unfound"]
State = Literal["all", "undecided", "accepted", "rejected"]

# Each condition is that of an index in schema.sql, word for word.
_PICTURES = {
    "all": "1",
    "undecided": "not is_done",
    "empty": "is_empty",
    "unfound": "unfound != '[]'",
}
_VERDICTS = {
    "all": f"verdict in {(UNDECIDED, REJECTED, *KEPT)}",
    "undecided": f"verdict = '{UNDECIDED}'",
    "accepted": f"verdict in {KEPT}",
    "rejected": f"verdict = '{REJECTED}'",
}
_MAX_ROWS = 2**62  # SQLite's integers have 64 bits


@dataclass(frozen=True)
class Progress:
    """Where the review stands."""

    revision: int  # rises with every change, whoever makes it
    pictures: int
    done: int  # pictures accepted as complete
    classes: list[ClassCounts]
    undo: str | None  # what `undo()` would take back
    redo: str | None
    acceptance: Acceptance  # of the model's recent suggestions
    model: str | None  # the folder of the taught model, once there is one
    is_teaching: bool  # a Teach is at work, or was cut short


class Past(NamedTuple):
    """An entry of the history."""

    time: str  # UTC
    author: str
    description: str
    state: str  # done, undone, or lapsed when it can be neither undone nor redone


class Review:
    """The run that `label` wrote to `folder`. Every change is on disk when its call returns.

    Threads and processes may share a run. Undo and redo go through the actions of this `author`.
    With `seen`, a `Progress.revision`, a change to a box that another author has touched since
    then raises `Conflict`. A loaded `model` makes masks in place of the run's own.
    """

    def __init__(
        self,
        folder: str | PathLike,
        *,
        author: str = "python",
        seen: int | None = None,
        model: "Model | None" = None,
    ) -> None:
        self.folder, self.author, self.seen = Path(folder), author, seen
        self._store = open_store(self.folder)
        self._masks = RunMasks(self._store, model)

    # Reading

    @property
    def classes(self) -> list[str]:
        return [each.name for each in self._live_counts()]

    def __len__(self) -> int:
        """The number of boxes, whatever was decided about them."""
        return sum(x.undecided + x.accepted + x.rejected for x in self._live_counts())

    @property
    def decided(self) -> int:
        """How many of the boxes have a decision."""
        return sum(each.accepted + each.rejected for each in self._live_counts())

    def progress(self) -> Progress:
        with self._store.reading() as db:
            run = db.execute("select * from run").fetchone()
            undo, redo = (next_step(db, self.author, undo) for undo in (True, False))
            return Progress(
                run["revision"],
                run["pictures"],
                run["done"],
                ClassTable(db).counts(),
                undo and undo["description"],
                redo and redo["description"],
                recent_acceptance(db),
                str(taught_folder(self.folder)) if run["taught_at"] else None,
                bool(run["is_teaching"]),
            )

    def page(
        self,
        start: int = 0,
        count: int = 50,
        *,
        undecided: bool = False,
        name: str | None = None,
        state: State = "all",
    ) -> list[Item]:
        """`count` boxes from position `start`, least certain first: all, or one class's."""
        verdicts = _choose(_VERDICTS, "undecided" if undecided else state)
        with self._records() as records:
            classes = records.classes
            ids = classes.members(classes.require(name)) if name else list(classes.rows)
            listed = ", ".join(str(id) for id in ids if classes.is_live(id))
            # A plus sign keeps SQLite from an index that would not give the boxes in order.
            rows = records.db.execute(
                f"select id, picture from boxes where {'' if name else '+'}class in ({listed}) "
                f"and {verdicts} order by score, rowid limit ? offset ?",
                _limits(start, count),
            ).fetchall()
            pictures = {row["picture"] for row in rows}
            items = {item.id: item for id in pictures for item in records.picture(id)[1]}
            return [items[row["id"]] for row in rows]

    def item(self, id: str) -> Item:
        with self._records() as records:
            return records.item(id)

    def pictures(self, start: int = 0, count: int = 50, *, only: Only = "all") -> list[Picture]:
        """`count` pictures from position `start`, least certain first.

        `only` keeps those not yet accepted, those where the model put no box, or those where it
        did not find something that a caption mentions.
        """
        where = _choose(_PICTURES, only)
        query = f"select id from pictures where {where} order by position limit ? offset ?"
        with self._records() as records:
            rows = records.db.execute(query, _limits(start, count)).fetchall()
            return [records.picture(id)[0] for (id,) in rows]

    def picture(self, id: int) -> Picture:
        with self._records() as records:
            return records.picture(id)[0]

    def items(self, picture: int) -> list[Item]:
        """All the boxes of a picture, the rejected ones too."""
        with self._records() as records:
            return records.picture(picture)[1]

    def masks(self, picture: int) -> dict[Box, Mask]:
        """The mask of each of a picture's boxes, by `Item.box`, if the run keeps masks."""
        return self._masks.of(self.picture(picture))

    def next_picture(
        self, after: int | None = None, *, only: Only = "undecided", backwards: bool = False
    ) -> Picture | None:
        """The next such picture in order, going round at the end; None if there is no other."""
        where = _choose(_PICTURES, only)
        beyond, order = ("<", "desc") if backwards else (">", "asc")
        query = f"select id from pictures where {where} and {{}} order by position {order} limit 1"
        with self._records() as records:
            position = -1 if after is None else picture_row(records.db, after)["position"]
            for side in beyond, "!=":
                if id := one(records.db, query.format(f"position {side} ?"), position):
                    return records.picture(id)[0]
        return None

    def history(self, count: int = 50) -> list[Past]:
        """Everyone's latest actions, newest first."""
        query = f"select {', '.join(Past._fields)} from actions order by id desc limit ? offset ?"
        with self._store.reading() as db:
            return [Past(*row) for row in db.execute(query, _limits(0, count))]

    # Boxes

    def accept(self, id: str) -> Item:
        return self._change_box(id, lambda editor: editor.accept(id))

    def reject(self, id: str) -> Item:
        """A rerun puts no box of its class there. A box that was drawn is just removed."""
        return self._change_box(id, lambda editor: editor.reject(id))

    def pick(self, id: str, runner_up: int) -> Item:
        """Put one of the label's `runners_up`, counted from 0, in the box's place."""
        return self._change_box(id, lambda editor: editor.pick(id, runner_up))

    def edit(self, id: str, *, box: Sequence[float] | None = None, name: str | None = None) -> Item:
        """Give a box another place, in xyxy pixels, or another class. This accepts it."""
        return self._change_box(id, lambda editor: editor.edit(id, box, name))

    def draw(self, picture: int, name: str, box: Sequence[float]) -> Item:
        """Add a box. A new name becomes a class."""
        with self._editor() as editor:
            id = editor.draw(picture, name, box)
            item = Records(editor.db, self.folder).item(id)
            editor.record(f"Draw {item.name}")
            return item

    def click(self, picture: int, name: str, point: Sequence[float]) -> Item:
        """Add a box round the thing at an xy pixel."""
        return self.draw(picture, name, self._masks.box_at(self.picture(picture), point))

    def decide(self, *, accept: Iterable[str] = (), reject: Iterable[str] = ()) -> None:
        """Accept and reject many boxes, as one action."""
        with self._editor() as editor:
            accepted, rejected = list(map(editor.accept, accept)), list(map(editor.reject, reject))
            editor.record(f"Accept {len(accepted)} and reject {len(rejected)}")

    # Pictures and classes

    def accept_picture(self, picture: int) -> None:
        """Accept its undecided boxes, and vouch that nothing in it lacks a box."""
        self._change(lambda editor: editor.accept_picture(picture))

    def reopen_picture(self, picture: int) -> None:
        self._change(lambda editor: editor.reopen(picture))

    def rename_class(self, name: str, new_name: str) -> None:
        """If another class has the new name, this merges the two."""
        self._change(lambda editor: editor.rename_class(name, new_name))

    def merge_class(self, name: str, into: str) -> None:
        self._change(lambda editor: editor.merge_class(name, into))

    def drop_class(self, name: str) -> None:
        """Leave it out of the review, the exports and later runs. Its boxes are kept."""
        self._change(lambda editor: editor.drop_class(name, True))

    def restore_class(self, name: str) -> None:
        self._change(lambda editor: editor.drop_class(name, False))

    def teach(self, *, runtime: str | None = None, on_progress: Listener | None = None) -> "Lesson":
        """Train on the decisions so far, and label the pictures that are not accepted again.

        The most useful ones then come first. `on_progress` is called with a step's name, how many
        of its parts are done, and their number.
        """
        from groundling.labelling.teaching import teach

        with reported_to(on_progress):
            return teach(self._store, runtime)

    # History and export

    def undo(self, id: str | None = None) -> Item | Step | None:
        """Undo the author's last action, if any. With an id, take back that box's decision."""
        if id is None:
            return self._step(undo=True)
        return self._change_box(id, lambda editor: editor.clear(id))

    def redo(self) -> Step | None:
        return self._step(undo=False)

    def export(self, format: str | None = "coco", out: str | PathLike | None = None) -> Path:
        """Write all but the rejected boxes to the run's folder, or to `out`.

        A `format` of None is the one that the run was labelled in. Returns the format's main file
        or folder, such as annotations.json.
        """
        with self._store.reading() as db:
            format = format or Options.read(db).format or "coco"
        return export(self._store, format, Path(out or self.folder), self._masks)

    def _live_counts(self) -> list[ClassCounts]:
        return [each for each in self.progress().classes if not each.is_dropped]

    @contextmanager
    def _records(self) -> Iterator[Records]:
        with self._store.reading() as db:
            yield Records(db, self.folder)

    @contextmanager
    def _editor(self) -> Iterator[Editor]:
        with self._store.writing() as db:
            yield Editor(db, self.author, self.seen)

    def _change(self, change: Callable[[Editor], str]) -> None:
        with self._editor() as editor:
            editor.record(change(editor))

    def _change_box(self, id: str, change: Callable[[Editor], str]) -> Item:
        """Returns the box as it is afterwards, or as it was if it is gone."""
        with self._editor() as editor:
            before = Records(editor.db, self.folder).item(id)
            editor.record(change(editor))
            _, items = Records(editor.db, self.folder).picture(before.picture.id)
            return next((item for item in items if item.id == id), before)

    def _step(self, undo: bool) -> Step | None:
        with self._store.writing() as db:
            step = take_step(db, self.author, undo)
        if isinstance(step, Conflict):
            raise step
        return step


def _choose(choices: dict, name: str) -> Any:
    if name not in choices:
        raise GroundlingError(f"'{name}' must be one of {', '.join(choices)}.")
    return choices[name]


def _limits(start: int, count: int) -> tuple[int, int]:
    if start < 0 or count < 0:
        raise GroundlingError("A page's start and count cannot be negative.")
    return min(int(count), _MAX_ROWS), min(int(start), _MAX_ROWS)
