"""What a person can do to a run's boxes, pictures and classes."""

import json
import math
import sqlite3
import uuid
from collections.abc import Sequence

from groundling.classes import one_line
from groundling.errors import GroundlingError
from groundling.export.pictures import inside
from groundling.labelling.class_table import REJECTED, UNDECIDED, ClassTable, add_class
from groundling.labelling.history import Action
from groundling.labelling.records import as_stored, box_row, picture_row, runners_up
from groundling.labelling.store import one

MAX_NAME_LENGTH = 200


class Editor(Action):
    """Each method returns a few words on what it did, for the history."""

    def accept(self, id: str) -> str:
        """Keep the model's box. One that a person placed is kept already."""
        row = self._box(id)
        if row["verdict"] not in ("edit", "draw"):
            self._set(row, "accept")
        return f"Accept {self._name(row)}"

    def reject(self, id: str) -> str:
        """A drawn box is deleted. Only the model's own boxes are kept as wrong, to learn from."""
        row = self._box(id)
        if row["verdict"] == "draw":
            self.put("boxes", id, None)
        else:
            self._set(row, REJECTED)
        return f"Reject {self._name(row)}"

    def clear(self, id: str) -> str:
        """Take back whatever was decided about a box."""
        row = self._box(id)
        if row["verdict"] == "draw":
            self.put("boxes", id, None)
        else:
            self._set(row, UNDECIDED)
        if row["verdict"] != UNDECIDED:
            self.reopen(row["picture"])
        return f"Take back {self._name(row)}"

    def pick(self, id: str, runner_up: int) -> str:
        row = self._box(id)
        if not 0 <= runner_up < len(others := runners_up(row)):
            raise GroundlingError(f"This box has no runner-up {runner_up}.")
        self._set(row, "pick", row["class"], as_stored(others[runner_up].box))
        return f"Replace {self._name(row)}"

    def edit(self, id: str, box: Sequence[float] | None, name: str | None) -> str:
        row = self._box(id)
        place = row["box"] if box is None else self._place(row["picture"], box)
        kind = row["class"] if name is None else self._class(name)
        self._set(row, "draw" if row["verdict"] == "draw" else "edit", kind, place)
        return f"{'Move' if name is None else 'Change'} {self._name(row)}"

    def draw(self, picture: int, name: str, box: Sequence[float]) -> str:
        """Returns the new box's id."""
        id, kind, place = uuid.uuid4().hex, self._class(name), self._place(picture, box)
        first = {"first_class": kind, "first_box": place, "score": 1.0}
        now = {"verdict": "draw", "class": kind, "box": place}
        self.put("boxes", id, {"picture": picture, **now, **first})
        return id

    def accept_picture(self, picture: int) -> str:
        """Accept its undecided boxes, and vouch that no other thing of any class is in it."""
        stored, classes = picture_row(self.db, picture), ClassTable(self.db)
        self.check({"revision": stored["suggested_at"], "author": None})  # a box may have gone
        for row in self.db.execute("select * from boxes where picture = ?", [picture]).fetchall():
            self.check(row)
            if row["verdict"] == UNDECIDED and classes.is_live(row["class"]):
                self._set(row, "accept")
        self.put("pictures", picture, {"is_done": 1, "checked_to": max(classes.rows, default=0)})
        return f"Accept {stored['source']}"

    def reopen(self, picture: int) -> str:
        source = picture_row(self.db, picture)["source"]
        self.put("pictures", picture, {"is_done": 0, "checked_to": 0})
        return f"Reopen {source}"

    def rename_class(self, name: str, new_name: str) -> str:
        """Giving it the name of another class in use merges it into that one."""
        classes, new_name = ClassTable(self.db), _checked_name(new_name)
        id, other = classes.require(name), classes.named(new_name)
        if other != id and other in classes.in_use:
            return self.merge_class(name, new_name)
        self.put("classes", id, {"name": new_name})
        return f"Rename {name} to {new_name}"

    def merge_class(self, name: str, into: str) -> str:
        classes = ClassTable(self.db)
        id, other = classes.require(name), classes.require(into)
        if id == other:
            raise GroundlingError("A class cannot be merged into itself.")
        for member in classes.members(id):
            self.put("classes", member, {"merged_into": other})
        self.put("classes", other, {"is_dropped": 0, "merged_into": None})
        return f"Merge {name} into {into}"

    def drop_class(self, name: str, is_dropped: bool) -> str:
        self.put("classes", ClassTable(self.db).require(name), {"is_dropped": int(is_dropped)})
        return f"{'Drop' if is_dropped else 'Restore'} {name}"

    def _box(self, id: str) -> sqlite3.Row:
        self.check(row := box_row(self.db, id))
        return row

    def _set(self, row: sqlite3.Row, verdict: str, kind: int = 0, place: str = "") -> None:
        """With no class id and place, the box is as the model suggested it."""
        kind, place = kind or row["first_class"], place or row["first_box"]
        self.put("boxes", row["id"], {"verdict": verdict, "class": kind, "box": place})

    def _name(self, row: sqlite3.Row) -> str:
        root = "select coalesce(merged_into, id) from classes where id = ?"
        return one(self.db, f"select name from classes where id = ({root})", row["class"])

    def _class(self, name: str) -> int:
        name = _checked_name(name)
        id = ClassTable(self.db).named(name) or add_class(self.db, name)
        self.put("classes", id, {"is_dropped": 0})
        return id

    def _place(self, picture: int, box: Sequence[float]) -> str:
        about = json.loads(picture_row(self.db, picture)["about"])
        width, height = about["width"], about["height"]
        try:
            x1, y1, x2, y2 = edges = tuple(map(float, box))
            is_box = all(map(math.isfinite, edges)) and x1 < x2 and y1 < y2
        except (TypeError, ValueError):
            is_box = False
        if not is_box:
            raise GroundlingError("A box is (x1, y1, x2, y2), with x1 < x2 and y1 < y2.")
        if x1 >= width or y1 >= height or x2 <= 0 or y2 <= 0:
            raise GroundlingError(f"The box lies outside the picture, which is {width}x{height}.")
        clipped = max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)
        return as_stored(inside(clipped, width, height))


def _checked_name(name: str) -> str:
    if not isinstance(name, str) or not 0 < len(name := one_line(name)) <= MAX_NAME_LENGTH:
        raise GroundlingError(f"A class needs a name of 1 to {MAX_NAME_LENGTH} characters.")
    return name
