"""The run's one lasting store: a SQLite file, whose tables are in schema.sql."""

import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from groundling.errors import GroundlingError
from groundling.files import atomic

FORMAT_VERSION = 2
PRIVATE = ".groundling"  # hidden, so that no dataset reader takes it for data
STORE, BACKUP = "run.sqlite", "backup.sqlite"
PATIENCE = 60  # seconds to wait for another process's transaction

Db = sqlite3.Connection


class Store:
    """Each transaction opens its own connection, so threads and processes may share a run."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path, self.backup = folder / PRIVATE / STORE, folder / PRIVATE / BACKUP

    @property
    def exists(self) -> bool:
        return self.path.exists() or self.backup.exists()

    @contextmanager
    def creating(self) -> Iterator[Db]:
        """A new store, which appears once it is filled."""
        with atomic(self.path) as draft, closing(connect(draft)) as db, self._explained():
            db.execute("pragma journal_mode = off")
            db.execute("pragma synchronous = off")  # `atomic` waits for the disk, once
            db.executescript(files(__package__).joinpath("schema.sql").read_text("utf-8"))
            db.execute(f"pragma user_version = {FORMAT_VERSION}")
            db.execute("begin")
            yield db
            db.commit()

    @contextmanager
    def reading(self) -> Iterator[Db]:
        """A view that no writer changes. Writers wait for it, so keep it short."""
        with self._transaction("begin") as db:
            yield db

    @contextmanager
    def writing(self) -> Iterator[Db]:
        """Changes that reach the disk together, or not at all."""
        with self._transaction("begin immediate") as db:
            db.execute("update run set revision = revision + 1")
            yield db

    @contextmanager
    def snapshot(self) -> Iterator[Db]:
        """A checked, temporary copy for long reads, during which a review can go on."""
        with closing(connect("")) as copy, self._explained():
            with self.reading() as db:
                db.backup(copy)
            if one(copy, "pragma quick_check(1)") != "ok":
                raise self._damaged()
            yield copy

    def back_up(self, snapshot: Db) -> None:
        with atomic(self.backup) as draft, closing(connect(draft)) as copy:
            copy.execute("pragma journal_mode = off")
            snapshot.backup(copy)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Db]:
        if not self.path.is_file():
            raise self._damaged() if self.exists else no_run(self.folder)
        with self._explained(), closing(connect(self.path)) as db:
            db.execute(begin)
            version = one(db, "pragma user_version")
            if version > FORMAT_VERSION:
                raise too_new(self.folder, version)
            # SQLite reads an empty file as a new database, and a cut last page as zeros.
            if version < FORMAT_VERSION or self.path.stat().st_size % one(db, "pragma page_size"):
                raise self._damaged()
            yield db
            db.commit()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:  # a full disk, a read-only folder or a lock
            raise GroundlingError(f"Cannot use {self.path}: {error}.") from error
        except sqlite3.DatabaseError as error:
            if is_damage(error):
                raise self._damaged() from error
            raise

    def _damaged(self) -> GroundlingError:
        remedy = (
            f"Copy {self.backup} over it: that holds the run as of its last export."
            if self.backup.exists()
            else "Move it away, and label again."
        )
        return GroundlingError(f"{self.path} is damaged or missing. {remedy}")


def start_folder(run: Path) -> Path:
    """Every Teach starts from this copy, so a decision that is taken back leaves no trace."""
    return run / PRIVATE / "models" / "start"


def taught_folder(run: Path) -> Path:
    return run / PRIVATE / "models" / "taught"


def connect(path: Path | str) -> Db:
    """With rows by column name, and no transaction but those that the caller begins."""
    db = sqlite3.connect(path, timeout=PATIENCE, isolation_level=None)
    db.row_factory = sqlite3.Row
    return db


def is_damage(error: sqlite3.Error) -> bool:
    return error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def one(db: Db, query: str, *values: object) -> Any:
    """The first value of the first row, or None."""
    row = db.execute(query, values).fetchone()
    return row and row[0]


def insert(db: Db, table: str, values: Mapping[str, object]) -> int:
    """Add a row, and return its rowid."""
    columns, marks = ", ".join(map(_quoted, values)), ", ".join("?" * len(values))
    query = f"insert into {_quoted(table)} ({columns}) values ({marks})"
    return db.execute(query, list(values.values())).lastrowid or 0


def update(db: Db, table: str, id: object, values: Mapping[str, object]) -> None:
    columns = ", ".join(f"{_quoted(column)} = ?" for column in values)
    db.execute(f"update {_quoted(table)} set {columns} where id = ?", [*values.values(), id])


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def no_run(folder: Path) -> GroundlingError:
    return GroundlingError(f"{folder} holds no finished run of `groundling label`.")


def too_new(folder: Path, version: object) -> GroundlingError:
    return GroundlingError(
        f"{folder} has run format {version}, and this release reads up to format "
        f"{FORMAT_VERSION}. Upgrade groundling."
    )


@contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """Keep other runs and exports out of the folder. A review may go on meanwhile."""
    private = folder / PRIVATE
    private.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(private / "lock").acquire(timeout=0)
    except Timeout:
        raise GroundlingError(f"Another groundling is writing to {folder}.") from None
    with lock:
        shutil.rmtree(private / "staging", ignore_errors=True)  # these were left by a kill
        for draft in [*private.glob(".draft-*"), *private.glob("pictures/*/.draft-*")]:
            draft.unlink()
        try:
            yield
        except sqlite3.OperationalError as error:
            raise GroundlingError(f"Cannot write a temporary file: {error}.") from error
