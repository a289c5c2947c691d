"""The store's rows as pictures and boxes."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from groundling.boxes import Box
from groundling.errors import GroundlingError
from groundling.export.pictures import Label, Picture, RunnerUp
from groundling.labelling.class_table import REJECTED, UNDECIDED, ClassTable
from groundling.labelling.copies import Copies
from groundling.labelling.options import Options
from groundling.labelling.store import Db, one
from groundling.mask import Mask


class Decision(NamedTuple):
    verdict: Literal["accept", "reject", "pick", "edit", "draw"]
    picked: RunnerUp | None = None  # the runner-up that takes the box's place


@dataclass(frozen=True)
class Item:
    """One box to judge."""

    id: str  # 32 hex digits, the same after a restart or a rerun
    picture: Picture  # `id`, `source`, `width`, `height`, `captions`; `open()` gives the photo
    label: Label  # as the model suggested it: `name`, `box`, `score`, `runners_up`
    decision: Decision | None
    name: str  # the class and the place that it has now
    box: Box


class Records:
    """Reads within one transaction. Boxes of dropped classes are left out."""

    def __init__(self, db: Db, folder: Path) -> None:
        self.db, self.classes, self.copies = db, ClassTable(db), Copies(folder)
        self.has_masks = bool(Options.read(db).masks)

    def pictures(self, order: Literal["id", "position"] = "id") -> Iterator[Picture]:
        rows = self.db.execute(f"select * from pictures order by {order}")
        return (self._read(row)[0] for row in rows)

    def picture(self, id: int) -> tuple[Picture, list[Item]]:
        """A picture, whose `labels` are what an export would hold, and all its boxes."""
        return self._read(picture_row(self.db, id))

    def item(self, id: str) -> Item:
        _, items = self.picture(box_row(self.db, id)["picture"])
        for item in items:
            if item.id == id:
                return item
        raise GroundlingError("This box's class was dropped.")

    def _read(self, row: sqlite3.Row) -> tuple[Picture, list[Item]]:
        query = "select * from boxes where picture = ? order by rowid"
        boxes = [x for x in self.db.execute(query, [row["id"]]) if self.classes.is_live(x["class"])]
        labels = tuple(
            {  # two boxes may have given way to one runner-up
                (label.name, label.box): label
                for label in (self._now(box) for box in boxes if box["verdict"] != REJECTED)
            }.values()
        )
        unfound = {
            self.classes.name(x) for x in json.loads(row["unfound"]) if self.classes.is_live(x)
        }
        about = json.loads(row["about"])
        if self.has_masks:
            size = about["height"], about["width"]
            labels = tuple(replace(x, rle=self._mask(row, x.box, size)) for x in labels)
        picture = Picture(
            **{key: row[key] for key in ("id", "source", "frame", "digest", "file", "stem")},
            **{key: about[key] for key in ("path", "width", "height", "time")},
            labels=labels,
            captions=tuple(about["captions"]),
            unfound=tuple(sorted(unfound - {label.name for label in labels})),
            group=row["group_name"],
            split=row["split"] or "train",
            fingerprint=row["fingerprint"],
            copy=str(self.copies.path(row["copy"])),
            position=row["position"],
            is_done=bool(row["is_done"]),
            has_masks=self.has_masks,
        )
        return picture, [self._item(picture, box) for box in boxes]

    def _mask(self, picture: sqlite3.Row, box: Box, size: tuple[int, int]) -> Mask | None:
        query = "select counts from masks where fingerprint = ? and box = ?"
        counts = one(self.db, query, picture["fingerprint"], as_stored(box))
        return Mask.checked(size, counts)

    def _item(self, picture: Picture, row: sqlite3.Row) -> Item:
        name, box = self.classes.name(row["first_class"]), as_box(row["first_box"])
        label, now = Label(box, row["score"], name, runners_up=runners_up(row)), self._now(row)
        picked = RunnerUp(now.box, now.score) if row["verdict"] == "pick" else None
        decision = None if row["verdict"] == UNDECIDED else Decision(row["verdict"], picked)
        return Item(row["id"], picture, label, decision, now.name, now.box)

    def _now(self, row: sqlite3.Row) -> Label:
        label = Label(as_box(row["box"]), row["score"], self.classes.name(row["class"]))
        if row["verdict"] == "pick":
            return replace(label, score=dict(runners_up(row))[label.box])
        return replace(label, score=1.0) if row["verdict"] == "edit" else label


def picture_row(db: Db, id: int) -> sqlite3.Row:
    if row := db.execute("select * from pictures where id = ?", [str(id)]).fetchone():
        return row
    raise GroundlingError("This run has no such picture.")


def box_row(db: Db, id: str) -> sqlite3.Row:
    if row := db.execute("select * from boxes where id = ?", [ascii(id)[1:-1]]).fetchone():
        return row
    raise GroundlingError("This run has no such box. A rerun may have replaced it.")


def as_box(stored: str) -> Box:
    return tuple(json.loads(stored))


def as_stored(box: Box) -> str:
    return json.dumps([float(edge) for edge in box])


def runners_up(row: sqlite3.Row) -> tuple[RunnerUp, ...]:
    return tuple(RunnerUp(tuple(box), score) for box, score in json.loads(row["runners_up"]))
