"""Writing into a user's folder without harm to anything in it that is not ours.

A ledger holds the hash of every file that we wrote. New files are staged, then entered in the
ledger, and only then moved into place, so that after a kill each is still known to be ours.
"""

import hashlib
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from groundling.errors import GroundlingError
from groundling.labelling.stored import PRIVATE, read_lines, write_lines

LEDGER = "files.jsonl"


def claimed_names(folder: Path) -> set[str]:
    """The files and folders at the top of `folder` that are ours, or hold something of ours."""
    return {name.partition("/")[0] for name, _, _ in read_lines(folder / PRIVATE / LEDGER)}


def not_ours(path: Path) -> GroundlingError:
    return GroundlingError(
        f"{path} is in the way, and groundling did not write what it holds. "
        "Move it, or choose another folder."
    )


class OwnedFiles:
    """Replaces all the files that we wrote to `folder` before with those that are added now."""

    def __init__(self, folder: Path, scratch: sqlite3.Connection) -> None:
        self.folder, self.db = folder, scratch
        self.ledger, self.staging = folder / PRIVATE / LEDGER, folder / PRIVATE / "staging"
        self.db.executescript("""
            create table old (name, hash, origin, primary key (name, hash));
            create table new (name primary key, hash, origin, is_staged);
        """)
        self.db.executemany("insert or ignore into old values (?, ?, ?)", read_lines(self.ledger))

    def __enter__(self) -> "OwnedFiles":
        shutil.rmtree(self.staging, ignore_errors=True)
        self.staging.mkdir()
        return self

    def __exit__(self, failure: type | None, *_: object) -> None:
        try:
            if failure is None:
                self._commit()
        finally:
            shutil.rmtree(self.staging, ignore_errors=True)

    def add_text(self, name: str, pieces: Iterable[str]) -> None:
        self._stage(name, (piece.encode(errors="replace") for piece in pieces), "")

    def add_copy(self, name: str, origin: str, content: Callable[[], bytes]) -> None:
        """A file that is slow to make, and so is left as it is while its `origin` is the same."""
        query = "select hash from old where name = ? and origin = ?"
        made = self.db.execute(query, (name, origin)).fetchone()
        if made and made[0] == _hash(self.folder / name):
            self._enter(name, made[0], origin, is_staged=False)
        else:
            self._stage(name, [content()], origin)

    def _stage(self, name: str, pieces: Iterable[bytes], origin: str) -> None:
        staged = self._staged(name)
        with staged.open("wb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        wanted, present = _hash(staged), _hash(self.folder / name)
        if present is None or (present != wanted and self._wrote(name, present)):
            self._enter(name, wanted, origin, is_staged=True)
            return
        staged.unlink()
        # With nothing new to say, we leave a file alone even if its user has since corrected it.
        if self._wrote(name, wanted):
            self._enter(name, wanted, origin, is_staged=False)
        elif present != wanted:
            raise not_ours(self.folder / name)

    def _commit(self) -> None:
        both = "select * from old union select name, hash, origin from new"
        write_lines(self.ledger, self.db.execute(both))
        for name, written in self.db.execute(
            "select name, hash from old where name not in (select name from new)"
        ):
            path = self.folder / name
            # A run folder may have been edited or come from elsewhere, with its ledger.
            if path.resolve().is_relative_to(self.folder.resolve()):
                if _hash(path) == written:
                    path.unlink()
                with suppress(OSError):
                    os.removedirs(path.parent)  # only while empty; the run's own folder never is
        for (name,) in self.db.execute("select name from new where is_staged order by rowid"):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            self._staged(name).replace(self.folder / name)
        write_lines(self.ledger, self.db.execute("select name, hash, origin from new order by 1"))

    def _enter(self, name: str, content: str | None, origin: str, is_staged: bool) -> None:
        self.db.execute("insert into new values (?, ?, ?, ?)", (name, content, origin, is_staged))

    def _wrote(self, name: str, content: str | None) -> bool:
        query = "select 1 from old where name = ? and hash = ?"
        return self.db.execute(query, (name, content)).fetchone() is not None

    def _staged(self, name: str) -> Path:
        return self.staging / hashlib.sha256(name.encode()).hexdigest()


def _hash(path: Path) -> str | None:
    """None where there is nothing, and "" for a link or folder, which we never write."""
    if not os.path.lexists(path):
        return None
    if path.is_symlink() or not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
