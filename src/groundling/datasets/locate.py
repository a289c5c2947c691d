"""Which caption tables DATA means, and the examples in them."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from os.path import isfile
from pathlib import Path
from typing import Any

from groundling.datasets.columns import Columns, Row, listed
from groundling.datasets.example import Example, Skipped
from groundling.datasets.finder import Finder
from groundling.datasets.folders import caption_file_names, caption_lines, walk
from groundling.datasets.json_captions import read_json_rows
from groundling.datasets.rows import row_examples
from groundling.datasets.splits import is_usual, splits_by_path
from groundling.datasets.tables import LOOSE_SUFFIXES, TABLE_SUFFIXES, names_media, read_rows
from groundling.errors import GroundlingError
from groundling.progress import say, track

_PROBED_ROWS = 1_000
_MOST_LOOSE_FILES = 20  # more .txt or .json files than this in a folder are not its tables


@dataclass(frozen=True)
class CaptionTable:
    """A file of captions."""

    path: Path
    prefix: str = ""  # the way from DATA to the table's folder, which starts its sources' names
    part: str | None = None  # the split that its name or folder puts it in
    only: frozenset[str | None] | None = None  # keep only the rows of these splits

    @property
    def is_declared(self) -> bool:
        """Whether its name makes it the whole list of a dataset's captions, or of a split's."""
        return self.path.stem.lower() == "metadata" or is_usual(self.path.stem)

    def examples(
        self, columns: Columns, need_text: bool
    ) -> Iterator[tuple[Example, dict[str, Any]] | Skipped]:
        """Each example with the cells that it came from, whether its file is there or not.

        Its split is that of the "split" column, or else the table's, or else its file's folder's.
        """
        rows, folder = self.rows(columns, need_text)
        rows = track(list(rows), f"Reading {self.path.name}")  # finding the files takes longest
        items = list(row_examples(rows, self.path, Finder(folder, self.prefix), need_text))
        examples = [item[0] for item in items if not isinstance(item, Skipped)]
        by_folder = {}
        if self.part is None and not any(example.split for example in examples):
            by_folder = _splits_of_files({example.source.name for example in examples})
        for item in items:
            if isinstance(item, Skipped):
                yield item
                continue
            example, cells = item
            split = example.split or self.part or by_folder.get(example.source.name)
            if self.only is None or split in self.only:
                yield Example(example.source, example.text, example.group, split), cells

    def rows(self, columns: Columns, need_text: bool) -> tuple[Iterator[Row | Skipped], Path]:
        """The rows, and the folder that their file names are relative to."""
        if self.path.suffix.lower() == ".json":
            return read_json_rows(self.path, columns, need_text)
        return read_rows(self.path, columns, need_text), self.path.parent


def _splits_of_files(names: set[str]) -> dict[str, str | None]:
    """Folders that all the files share, as in /home/test/, say nothing."""
    shared = posixpath.commonprefix(list(names)).rfind("/") + 1
    splits = splits_by_path(name[shared:] for name in names)
    return {name: splits[name[shared:]] for name in names}


def given_table(path: Path) -> CaptionTable:
    """The table that DATA itself is."""
    with suppress(OSError):  # a folder may allow reading a file, and not listing
        names = [other.name for other in path.parent.iterdir() if other.suffix == path.suffix]
        return CaptionTable(path, part=splits_by_path(names, file_names=True).get(path.name))
    return CaptionTable(path)


def named_table(folder: Path, stem: str) -> CaptionTable | None:
    """`stem.jsonl`, `stem.csv` or the like."""
    paths = filter(Path.is_file, (folder / f"{stem}{suffix}" for suffix in TABLE_SUFFIXES))
    return next((CaptionTable(path, part=stem) for path in paths), None)


def split_folder(root: Path, split: str | None) -> Path:
    """The subfolder that `split` names, if it is not a usual name, which may be anywhere."""
    return root / split if split and not is_usual(split) and (root / split).is_dir() else root


def tables_under(
    root: Path, split: str | None, columns: Columns, needed: bool
) -> list[CaptionTable]:
    """A folder's caption tables. `needed` says that it has no other captions."""
    folder = split_folder(root, split)
    tables = _caption_tables(folder, columns, needed)
    if folder == root:
        return tables
    return [replace(table, prefix=f"{split}/{table.prefix}", part=split) for table in tables]


def _caption_tables(root: Path, columns: Columns, needed: bool) -> list[CaptionTable]:
    """The tables in `root`, or else those of its subfolders.

    Hugging Face's metadata files count anywhere, and other tables at the top and in split folders.
    """
    listings = {
        "".join(f"{step}/" for step in folder.relative_to(root).parts): names
        for folder, names in walk(root, into_runs=False)
    }
    parts = splits_by_path(listings)
    tables = []
    for prefix, names in listings.items():
        if prefix and parts[prefix] is None:
            names = [name for name in names if name.lower().startswith("metadata.")]
        found = _tables_in(root / prefix, names, columns, needed)
        tables += [replace(t, prefix=prefix, part=t.part or parts[prefix]) for t in found]
        if tables and not prefix:
            break
    if not tables and needed:  # reading it says what it lacks
        unfit = [name for name in listings.get("", []) if name.lower().endswith(TABLE_SUFFIXES)]
        return [CaptionTable(root / name) for name in _at_most_one(root, unfit, needed)]
    return tables


def _tables_in(
    folder: Path, names: list[str], columns: Columns, needed: bool
) -> list[CaptionTable]:
    """One folder's tables: those named for splits, or else its metadata, or else its only one."""
    sidecars = caption_file_names(names)
    loose = [x for x in names if x.lower().endswith(LOOSE_SUFFIXES) and x not in sidecars]
    names = [name for suffix in TABLE_SUFFIXES for name in names if name.lower().endswith(suffix)]
    names += loose if len(loose) <= _MOST_LOOSE_FILES else []
    parts = splits_by_path(names, file_names=True)
    tables = [CaptionTable(folder / name, part=parts[name]) for name in names]

    declared: dict[str | None, CaptionTable] = {}  # of one name in several formats, the first
    for table in tables:
        if table.is_declared and table.path.suffix.lower() in TABLE_SUFFIXES:
            declared.setdefault(table.part, table)
    others = [table for table in tables if table.part and table.part not in declared]
    if split := [t for t in declared.values() if t.part] + _with_captions(others, columns):
        return split
    if declared:
        return [declared[None]]
    surer = [table for table in tables if table.path.name not in loose]
    found = _with_captions(surer, columns) or _with_captions(tables[len(surer) :], columns)
    fit = [table.path.name for table in found]
    return [CaptionTable(folder / name) for name in _at_most_one(folder, fit, needed)]


def _with_captions(tables: list[CaptionTable], columns: Columns) -> list[CaptionTable]:
    """Those whose first rows name a photo or clip and caption it. Class labels do not count."""

    def has_captions(table: CaptionTable) -> bool:
        with suppress(GroundlingError):
            rows, folder = table.rows(replace(columns, probing=True), need_text=True)
            for item in row_examples(islice(rows, _PROBED_ROWS), table.path, Finder(folder), True):
                if not isinstance(item, Skipped) and caption_lines(item[0].text):
                    path = item[0].source.path
                    # Any prose can mention a photo, so in a .txt file the photo must be there.
                    if names_media(path.name) and (table.path.suffix != ".txt" or isfile(path)):  # noqa: PTH113
                        return True
        return False

    return list(filter(has_captions, tables))


def _at_most_one(folder: Path, names: list[str], needed: bool) -> list[str]:
    if len(names) < 2:
        return names
    if needed:
        raise GroundlingError(f"{folder} has several tables, {listed(names)}; give one as DATA.")
    say(f"{folder} has several tables, {listed(names)}, so none is read; give one as DATA.")
    return []
