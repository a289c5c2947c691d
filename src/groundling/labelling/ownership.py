"""Writing into a user's folder without harm to anything in it that is not ours.

A ledger in the folder holds the hash of every file that we wrote. New files are staged, then
entered in the ledger, and only then moved into place, so that after a kill each is still ours.
"""

import hashlib
import json
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PureWindowsPath

from groundling.errors import GroundlingError
from groundling.labelling.store import PRIVATE, Db, connect, is_damage, one
from groundling.progress import say

LEDGER, OLD_LEDGER = "files.sqlite", "files.jsonl"  # of formats 2 and 1

# `origin` is the digest of an image's picture. `text` is kept for files that people edit.
_COLUMNS = "name, hash, origin, text"
_REMEDY = "If exported files are now in the way, move them: the run can write them all again."


def has_exports(folder: Path) -> bool:
    return any((folder / PRIVATE / name).exists() for name in (LEDGER, OLD_LEDGER))


def not_ours(path: Path) -> GroundlingError:
    return GroundlingError(
        f"{path} is in the way, and groundling did not write what it holds. "
        "Move it, or choose another folder."
    )


def old_ledger(folder: Path) -> Iterator[list[str]]:
    """The name, hash and origin of each file that an export of format 1 wrote."""
    if (path := folder / PRIVATE / OLD_LEDGER).exists():
        with path.open("rb") as file:
            for line in file:
                try:
                    name, hash, origin = json.loads(line)
                except ValueError:
                    say(f"{path} is damaged. {_REMEDY}")
                else:
                    yield [name, hash, origin]


@contextmanager
def open_ledger(folder: Path) -> Iterator[Db]:
    """The folder's ledger, for a process that is `working_in` it."""
    path = folder / PRIVATE / LEDGER
    if path.exists() and not _is_sound(path):
        path.unlink()
        say(f"{path} was damaged, and starts afresh. {_REMEDY}")
    with closing(connect(path)) as db:
        db.execute("begin")
        if not one(db, "pragma user_version"):
            db.execute(f"create table files ({_COLUMNS}, primary key (name, hash))")
            db.executemany("insert or ignore into files values (?, ?, ?, null)", old_ledger(folder))
            db.execute("pragma user_version = 2")
        db.commit()
        (folder / PRIVATE / OLD_LEDGER).unlink(missing_ok=True)
        yield db


def _is_sound(path: Path) -> bool:
    with closing(connect(path)) as db:
        try:
            is_whole = one(db, "pragma quick_check(1)") == "ok"
            return is_whole and not path.stat().st_size % one(db, "pragma page_size")
        except sqlite3.DatabaseError as error:
            if is_damage(error):
                return False
            raise


def claimed_names(ledger: Db) -> set[str]:
    """The files and folders at the top of the folder that are ours, or hold something of ours."""
    return {name.partition("/")[0] for (name,) in ledger.execute("select name from files")}


class OwnedFiles:
    """Replaces all the files that we wrote to `folder` before with those that are added now.

    An image that is not added again goes only if `may_remove` allows it for its origin.
    """

    def __init__(self, folder: Path, ledger: Db, may_remove: Callable[[str], bool]) -> None:
        self.folder, self.db, self.may_remove = folder, ledger, may_remove
        self.staging = folder / PRIVATE / "staging"

    def __enter__(self) -> "OwnedFiles":
        self.staging.mkdir()
        self.db.execute("begin")
        self.db.execute(f"create temp table new ({_COLUMNS}, is_staged, primary key (name))")
        return self

    def __exit__(self, failure: type | None, *_: object) -> None:
        try:
            if failure is None:
                self._commit()
        finally:
            self.db.rollback()
            shutil.rmtree(self.staging, ignore_errors=True)

    def add_text(self, name: str, pieces: Iterable[str] | bytes, remember: bool = False) -> None:
        """With `remember`, the ledger keeps the text, so that an edit can be told from it."""
        if isinstance(pieces, bytes):
            self._stage(name, [pieces], "", None)
            return
        text = "".join(pieces) if remember else None
        pieces = pieces if text is None else [text]
        self._stage(name, (piece.encode(errors="replace") for piece in pieces), "", text)

    def has_copy(self, name: str, origin: str) -> bool:
        """Keep an image that is in place already, if it is."""
        made = one(self.db, "select hash from files where name = ? and origin = ?", name, origin)
        if is_there := bool(made) and made == file_hash(self._path(name)):
            self._enter(name, made, origin, None, is_staged=False)
        return is_there

    def add_copy(self, name: str, origin: str, content: bytes) -> None:
        self._stage(name, [content], origin, None)

    def _stage(self, name: str, pieces: Iterable[bytes], origin: str, text: str | None) -> None:
        staged = self._staged(name)
        with staged.open("wb") as file:
            file.writelines(pieces)
        wanted, present = file_hash(staged), file_hash(self._path(name))
        if present is None or (present != wanted and self._wrote(name, present)):
            with staged.open("r+b") as file:
                os.fsync(file.fileno())
            self._enter(name, wanted, origin, text, is_staged=True)
            return
        staged.unlink()
        # With nothing new to say, we leave a file alone even if its user has since corrected it.
        if present != wanted and not self._wrote(name, wanted):
            raise not_ours(self.folder / name)
        self._enter(name, wanted, origin, text, is_staged=False)

    def _commit(self) -> None:
        self.db.execute(f"insert or replace into files select {_COLUMNS} from new")
        self.db.commit()
        self.db.execute("begin")
        stale = "select name, hash, origin from files where name not in (select name from new)"
        for name, written, origin in self.db.execute(stale):
            path = self.folder / name
            if origin and not self.may_remove(origin):
                self._enter(name, written, origin, None, is_staged=False)
            # A run folder may have been edited or come from elsewhere, with its ledger.
            elif path.resolve().is_relative_to(self.folder.resolve()):
                if file_hash(path) == written:
                    path.unlink()
                with suppress(OSError):
                    os.removedirs(path.parent)  # only while empty; the run's own folder never is
        for (name,) in self.db.execute("select name from new where is_staged order by rowid"):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            self._staged(name).replace(self.folder / name)
        self.db.execute("delete from files")
        self.db.execute(f"insert into files select {_COLUMNS} from new")
        self.db.execute("drop table new")
        self.db.commit()

    def _enter(
        self, name: str, hash: str | None, origin: str, text: str | None, is_staged: bool
    ) -> None:
        row = name, hash, origin, text, is_staged
        self.db.execute("insert or replace into new values (?, ?, ?, ?, ?)", row)

    def _wrote(self, name: str, hash: str | None) -> bool:
        return bool(one(self.db, "select 1 from files where name = ? and hash = ?", name, hash))

    def _path(self, name: str) -> Path:
        """Names come from the run, which may come from anyone."""
        path = PureWindowsPath(name)  # which splits at both kinds of slash
        if path.anchor or ".." in path.parts:
            raise GroundlingError(f"The run is damaged: it names {name}, outside the export.")
        return self.folder / name

    def _staged(self, name: str) -> Path:
        return self.staging / hashlib.sha256(name.encode()).hexdigest()


def file_hash(path: Path) -> str | None:
    """None where there is nothing, and "" for a link or folder, which we never write."""
    if not os.path.lexists(path):
        return None
    if path.is_symlink() or not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
