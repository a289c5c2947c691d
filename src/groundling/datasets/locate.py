"""Which caption tables DATA means, and the examples in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from groundling.datasets.columns import Columns, listed
from groundling.datasets.example import Example, Skipped
from groundling.datasets.finder import Finder
from groundling.datasets.folders import walk
from groundling.datasets.json_captions import read_json_rows
from groundling.datasets.rows import row_examples
from groundling.datasets.tables import TABLE_SUFFIXES, read_rows
from groundling.errors import GroundlingError


@dataclass(frozen=True)
class Table:
    """A file of captions, or the part of it that is one split."""

    path: Path
    prefix: str = ""  # the way from DATA to the table's folder, which starts its sources' names
    split: str | None = None  # keep only the rows that have this in a "split" column

    def examples(
        self, columns: Columns, need_text: bool
    ) -> Iterator[tuple[Example, dict[str, Any]] | Skipped]:
        """Each example with the cells that it came from, whether its file is there or not."""
        if self.path.suffix.lower() == ".json":
            rows, folder = read_json_rows(self.path, columns, need_text)
        else:
            rows, folder = read_rows(self.path, columns, need_text), self.path.parent
        finder = Finder(folder, self.prefix)
        return row_examples(rows, self.path, finder, split=self.split, need_text=need_text)


def split_table(folder: Path, split: str) -> Table | None:
    """`train.jsonl` and the like, or Hugging Face's `train/metadata.jsonl`."""
    for name in ("val", "validation") if split in ("val", "validation") else (split,):
        if path := _named(folder, name):
            return Table(path)
        if path := _named(folder / name, "metadata"):
            return Table(path, f"{name}/")
    return None


def metadata_tables(root: Path, split: str | None = None) -> list[Table]:
    """Hugging Face's metadata file in `root`, or else all those under it."""
    if path := _named(root, "metadata"):
        return [Table(path, split=split)]
    paths = filter(None, (_named(folder, "metadata") for folder, _ in walk(root)))
    return [Table(path, f"{path.parent.relative_to(root).as_posix()}/", split) for path in paths]


def lone_table(folder: Path, split: str | None = None) -> Table | None:
    """The one table in `folder`, whatever its name."""
    _, names = next(walk(folder), (folder, []))
    tables = [name for name in names if name.lower().endswith(TABLE_SUFFIXES)]
    if len(tables) > 1:
        raise GroundlingError(f"{folder} has several tables, {listed(tables)}; give one as DATA.")
    return Table(folder / tables[0], split=split) if tables else None


def _named(folder: Path, stem: str) -> Path | None:
    paths = (folder / f"{stem}{suffix}" for suffix in TABLE_SUFFIXES)
    return next(filter(Path.is_file, paths), None)
