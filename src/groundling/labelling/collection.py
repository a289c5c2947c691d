"""Merges the pictures that one run of `label` found with those that the store holds already."""

import json
import pickle
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import replace

from groundling.backbones.cache import digest
from groundling.export.pictures import Picture
from groundling.labelling.naming import claim_names, free_names
from groundling.labelling.rivals import distinct
from groundling.labelling.splits import assign_splits
from groundling.labelling.store import Db, Store, insert, one, update
from groundling.labelling.suggestions import Suggester
from groundling.streams import batched

PICTURES_A_TRANSACTION = 200  # a review that is open waits for no more than these

# A stored picture is known by its content, so that neither its name nor its folder matters.
_SAME_CONTENT = """
    select id from pictures where fingerprint = :fingerprint and id > :after
    union select id from pictures where digest = :digest and frame is :frame and id > :after
    union select id from pictures where copy = :copy and :frame is null and id > :after
    order by id
"""
_SAME_NAME_AND_CONTENT = """
    select id from pictures indexed by pictures_by_source where source = :source and frame is :frame
    and (fingerprint = :fingerprint or digest = :digest)
"""


class Collection:
    def __init__(self, store: Store, scratch: sqlite3.Connection) -> None:
        self.store, self.scratch = store, scratch
        # The last twin that was taken already. A scraped set can have thousands of one placeholder.
        self._passed: dict[str, int] = {}
        scratch.execute("create table found (identity unique, id unique, picture)")

    def add(self, picture: Picture) -> None:
        """Cues that overlap may both have taken a frame. It gets the labels of both."""
        identity = digest(picture.source, picture.frame, picture.fingerprint)
        if stored := one(self.scratch, "select picture from found where identity = ?", identity):
            first: Picture = pickle.loads(stored)
            labels = distinct(first.labels + picture.labels)
            unfound = {*first.unfound, *picture.unfound} - {label.name for label in labels}
            captions = tuple(dict.fromkeys(first.captions + picture.captions))
            picture = replace(first, labels=labels, captions=captions, unfound=tuple(unfound))
        self.scratch.execute(
            "insert into found values (?1, null, ?2) "
            "on conflict (identity) do update set picture = ?2",
            (identity, pickle.dumps(picture)),
        )

    def __len__(self) -> int:
        return one(self.scratch, "select count(*) from found")

    def save(self, suggester: Callable[[Db], Suggester]) -> None:
        """Pictures that kept their names are matched first, so none takes a twin's place."""
        for batch in self._batches():
            with self.store.reading() as db:
                for row, _, picture in batch:
                    self._match(db, row, _SAME_NAME_AND_CONTENT, picture)
        for batch in self._batches():
            with self.store.writing() as db:
                suggest = suggester(db)
                for row, id, picture in batch:
                    if id := id or self._match(db, row, _SAME_CONTENT, picture):
                        update(db, "pictures", id, _columns(picture))
                    else:
                        id = add_picture(db, picture)
                        _share_decisions(db, id, picture)
                        self._claim(row, id)
                    update(db, "pictures", id, {"given_split": picture.split or None})
                    suggest(id, picture)

    def absent(self) -> list[int]:
        """The stored pictures that this run did not find."""
        with self.store.reading() as db:
            return [id for (id,) in db.execute("select id from pictures") if not self._has(id)]

    def _batches(self) -> Iterator[list[tuple[int, int | None, Picture]]]:
        rows = self.scratch.execute("select rowid, id, picture from found order by rowid")
        return batched(((row, id, pickle.loads(x)) for row, id, x in rows), PICTURES_A_TRANSACTION)

    def _match(self, db: Db, row: int, query: str, picture: Picture) -> int | None:
        after = self._passed.get(picture.digest, 0)
        for (id,) in db.execute(query, _columns(picture) | {"after": after}):
            if not self._has(id):
                self._claim(row, id)
                return id
            if query is _SAME_CONTENT and picture.frame is None:
                self._passed[picture.digest] = id
        return None

    def _has(self, id: int) -> bool:
        return bool(one(self.scratch, "select 1 from found where id = ?", id))

    def _claim(self, row: int, id: int) -> None:
        self.scratch.execute("update found set id = ? where rowid = ?", (id, row))


def add_picture(db: Db, picture: Picture) -> int:
    """Store a picture without its labels, under its own names if it has them. Returns its id."""
    file, stem = (picture.file, picture.stem) if picture.file else free_names(db, picture)
    claim_names(db, file, stem)
    lasting = {"file": file, "stem": stem, "split": picture.split or None}
    position = one(db, "select pictures from run")
    return insert(db, "pictures", _columns(picture) | lasting | {"position": position})


def settle(db: Db) -> None:
    """Once pictures have come or gone: give the new ones a split, and put all in order."""
    assign_splits(db)
    put_in_order(db, "certainty")


def put_in_order(db: Db, by: str) -> None:
    """`by` is SQL over the table of pictures."""
    order = db.execute(f"select id from pictures order by {by}, id").fetchall()
    query = "update pictures set position = ?1 where id = ?2 and position != ?1"
    db.executemany(query, ((position, id) for position, (id,) in enumerate(order)))


def _columns(picture: Picture) -> dict[str, object]:
    about = {x: getattr(picture, x) for x in ("path", "width", "height", "time", "captions")}
    same = {x: getattr(picture, x) for x in ("source", "frame", "digest", "fingerprint", "copy")}
    return same | {"group_name": picture.group, "about": json.dumps(about)}


def _share_decisions(db: Db, id: int, picture: Picture) -> None:
    """A new picture starts with the decisions on an earlier one that has the same pixels."""
    twin = db.execute("select * from pictures where fingerprint = ?", [picture.fingerprint])
    if (first := twin.fetchone())["id"] == id:
        return
    update(db, "pictures", id, {key: first[key] for key in ("is_done", "checked_to")})
    query = "select * from boxes where picture = ? and verdict != 'undecided'"
    for row in db.execute(query, [first["id"]]).fetchall():
        insert(db, "boxes", dict(row) | {"id": digest(id, row["id"]), "picture": id})
