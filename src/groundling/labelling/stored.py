"""A finished labelling run on disk: a header line, then a line of JSON for each picture."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from groundling.errors import GroundlingError
from groundling.export.pictures import Picture
from groundling.files import atomic

FORMAT = "groundling-labels"
FORMAT_VERSION = 1
PRIVATE = ".groundling"  # hidden, so that no dataset reader takes it for data
RUN = "run.jsonl"


def write_run(folder: Path, classes: Sequence[str], pictures: Iterable[Picture]) -> None:
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "classes": list(classes)}
    with atomic(folder / PRIVATE / RUN) as draft, draft.open("w", newline="\n") as file:
        file.write(json.dumps(header) + "\n")
        file.writelines(json.dumps(asdict(picture)) + "\n" for picture in pictures)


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

    def _read(self, file: BinaryIO) -> Picture:
        try:
            return Picture.from_json(json.loads(file.readline()))
        except (ValueError, KeyError, TypeError):
            raise self._damaged() from None

    def _damaged(self) -> GroundlingError:
        return GroundlingError(f"{self.path} is damaged. Delete it and label again.")
