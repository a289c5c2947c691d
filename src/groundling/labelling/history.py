"""Everything that a person does to a run, row by row, so that it can be undone and redone."""

import json
from typing import Any, NamedTuple

from groundling.errors import GroundlingError
from groundling.labelling.store import Db, insert, one, update

Values = dict[str, Any] | None  # None for a row that is not there


class Conflict(GroundlingError):
    """Someone else changed what an action was about, so the action was not carried out."""


class Step(NamedTuple):
    """An action that was undone or redone."""

    description: str
    picture: int | None  # where it touched only one
    boxes: list[str]


class Action:
    """One person's changes within one transaction.

    `seen` is the run's revision when they last looked. Without it, the last to write wins.
    """

    def __init__(self, db: Db, author: str, seen: int | None = None) -> None:
        self.db, self.author, self.seen = db, author, seen
        self._changes: list[tuple[str, object, Values, Values]] = []
        self._pictures: set[int] = set()

    def check(self, box: Any) -> None:
        """Refuse to act on a box's row if the author has not seen it as it is."""
        if self.seen is not None and box["revision"] > self.seen and box["author"] != self.author:
            raise Conflict("This was changed elsewhere meanwhile, so your change was not made.")

    def put(self, table: str, id: object, after: Values) -> None:
        """Set some columns of a row, add the row, or with None remove it."""
        row = _row(self.db, table, id)
        before = row if row is None or after is None else {key: row[key] for key in after}
        if before != after:
            _write(self.db, table, id, after, self.author)
            self._changes.append((table, id, before, after))
            if table != "classes":
                self._pictures.add((row or after or {}).get("picture", id))

    def record(self, description: str) -> None:
        """Enter the changes in the history, if there were any."""
        if not self._changes:
            return
        query = "update actions set state = 'lapsed' where author = ? and state = 'undone'"
        self.db.execute(query, [self.author])
        entry = {
            "author": self.author,
            "description": description,
            "picture": min(self._pictures) if len(self._pictures) == 1 else None,
            "changes": json.dumps(self._changes),
        }
        insert(self.db, "actions", entry)


def next_step(db: Db, author: str, undo: bool) -> Any:
    """The row of the author's action that undo, or else redo, would take; or None."""
    state, order = ("done", "desc") if undo else ("undone", "asc")
    query = f"select * from actions where author = ? and state = ? order by id {order} limit 1"
    return db.execute(query, (author, state)).fetchone()


def take_step(db: Db, author: str, undo: bool) -> Step | Conflict | None:
    """Undo or redo. A conflict is returned, since raising would roll back the "lapsed" mark."""
    if not (action := next_step(db, author, undo)):
        return None
    changes = json.loads(action["changes"])
    db.execute("savepoint step")
    for table, id, before, after in reversed(changes) if undo else changes:
        expected, wanted = (after, before) if undo else (before, after)
        if not _is_as_left(db, table, id, expected, wanted):
            db.execute("rollback to step")
            update(db, "actions", action["id"], {"state": "lapsed"})
            verb = "undone" if undo else "redone"
            return Conflict(f'"{action["description"]}" cannot be {verb}: it has changed since.')
        _write(db, table, id, wanted, author)
    update(db, "actions", action["id"], {"state": "undone" if undo else "done"})
    boxes = [id for table, id, _, _ in changes if table == "boxes"]
    return Step(action["description"], action["picture"], boxes)


def _is_as_left(db: Db, table: str, id: object, expected: Values, wanted: Values) -> bool:
    row = _row(db, table, id)
    if row is not None:
        return expected is not None and expected.items() <= row.items()
    picture = (wanted or {}).get("picture")
    return expected is None and bool(one(db, "select 1 from pictures where id = ?", picture))


def _row(db: Db, table: str, id: object) -> Values:
    if table not in ("boxes", "pictures", "classes"):
        raise GroundlingError("The run's history is damaged.")
    row = db.execute(f"select * from {table} where id = ?", [id]).fetchone()
    return row and {key: x for key, x in dict(row).items() if key not in ("revision", "author")}


def _write(db: Db, table: str, id: object, columns: Values, author: str) -> None:
    if columns is None:
        db.execute(f"delete from {table} where id = ?", [id])
        return
    if table == "boxes":
        columns = columns | {"revision": one(db, "select revision from run"), "author": author}
    if _row(db, table, id):
        update(db, table, id, columns)
    else:
        insert(db, table, columns | {"id": id})
