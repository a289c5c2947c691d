"""A finished labelling run on disk: a header line, then a line of JSON for each picture."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from groundling.datasets.example import Skipped
from groundling.errors import GroundlingError
from groundling.export.pictures import Picture
from groundling.files import atomic

FORMAT = "groundling-labels"
FORMAT_VERSION = 1
PRIVATE = ".groundling"  # hidden, so that no dataset reader takes it for data
RUN, SKIPPED = "run.jsonl", "skipped.jsonl"


def write_run(
    folder: Path, classes: Sequence[str], pictures: Iterable[Picture], skipped: Iterable[Skipped]
) -> None:
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "classes": list(classes)}
    write_lines(folder / PRIVATE / SKIPPED, (each._asdict() for each in skipped))
    write_lines(folder / PRIVATE / RUN, chain([header], map(asdict, pictures)))


def write_lines(path: Path, values: Iterable[object]) -> None:
    with atomic(path) as draft, draft.open("w", newline="\n") as file:
        file.writelines(json.dumps(value) + "\n" for value in values)


def read_lines(path: Path) -> Iterator[Any]:
    """A JSON Lines file's values, if it exists, less any line that a kill cut short."""
    if path.exists():
        with path.open("rb") as file:
            for line in file:
                with suppress(ValueError):
                    yield json.loads(line)


@contextmanager
def working_in(folder: Path) -> Iterator[sqlite3.Connection]:
    """Take the folder for this process alone. Yields a scratch database, which spills to disk."""
    (folder / PRIVATE).mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / PRIVATE / "lock").acquire(timeout=0)
    except Timeout:
        raise GroundlingError(f"Another groundling is writing to {folder}.") from None
    with lock, closing(sqlite3.connect("")) as scratch:
        for draft in (folder / PRIVATE).glob(".draft-*.jsonl"):  # left by a kill
            draft.unlink()
        try:
            yield scratch
        except sqlite3.OperationalError as error:
            raise GroundlingError(f"Cannot write a temporary file: {error}.") from error


class StoredRun:
    """Reads a run a picture at a time. A picture's place in the file is its offset."""

    def __init__(self, folder: str | PathLike) -> None:
        self.folder = Path(folder)
        self.path = self.folder / PRIVATE / RUN
        if not self.path.is_file():
            raise GroundlingError(f"{folder} holds no finished run of `groundling label`.")
        with self.path.open("rb") as file:
            try:
                header = json.loads(file.readline())
                version = header["format_version"]
            except (ValueError, KeyError, TypeError):
                raise self._damaged() from None
        if version != FORMAT_VERSION:
            raise GroundlingError(
                f"{folder} has run format {version}, and this release reads format "
                f"{FORMAT_VERSION}. Upgrade groundling."
            )
        self.classes: list[str] = header["classes"]

    def __iter__(self) -> Iterator[tuple[int, Picture]]:
        """Each picture in the dataset's order, after its offset."""
        with self.path.open("rb") as file:
            file.readline()
            while file.peek(1):
                yield file.tell(), self._read(file)

    def at(self, offset: int) -> Picture:
        with self.path.open("rb") as file:
            file.seek(offset)
            return self._read(file)

    def skipped(self) -> Iterator[Skipped]:
        return (Skipped(**each) for each in read_lines(self.folder / PRIVATE / SKIPPED))

    def _read(self, file: BinaryIO) -> Picture:
        try:
            return Picture.from_json(json.loads(file.readline()))
        except (ValueError, KeyError, TypeError):
            raise self._damaged() from None

    def _damaged(self) -> GroundlingError:
        return GroundlingError(f"{self.path} is damaged. Delete it and label again.")
