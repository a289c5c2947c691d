"""DATA, in any accepted form, into a `Dataset`."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from groundling.datasets import folders, locate
from groundling.datasets.columns import Columns
from groundling.datasets.example import Dataset, Example, Skipped
from groundling.datasets.finder import Finder
from groundling.datasets.rows import NO_FILE, no_such_split, row_examples
from groundling.datasets.tables import read_rows
from groundling.errors import GroundlingError


def read_dataset(
    data: str | PathLike,
    *,
    split: str | None = None,
    text_column: str | None = None,
    file_column: str | None = None,
    need_text: bool = True,
) -> Dataset:
    """Read texts and find their files, without decoding any, and without any true box."""
    path, columns = Path(data), Columns(file_column, text_column)
    found: Iterable[Example | Skipped]
    if path.is_dir():
        tables = list(filter(None, [locate.split_table(path, split or "train")]))
        if split and not tables:
            raise no_such_split(path, split)
        tables = tables or locate.metadata_tables(path)
        found = (x for t in tables for x in _table(t, columns, None, need_text))
        if not tables:
            found = folders.folder_examples(path, need_text)
    elif not path.exists():
        raise GroundlingError(f"Cannot read {path}: no such file or folder.")
    else:
        found = _table(path, columns, split, need_text)
    examples, skipped = [], {}
    for item in found:
        if isinstance(item, Skipped):
            skipped[item] = None
        else:
            examples.append(item)
    if not examples:
        raise GroundlingError(f"Found no captions in {data}.")
    return Dataset(examples, list(skipped))


def _table(
    table: Path, columns: Columns, split: str | None, need_text: bool
) -> Iterator[Example | Skipped]:
    rows = read_rows(table, columns, need_text)
    for item in row_examples(rows, table, Finder(table.parent), split=split, need_text=need_text):
        if isinstance(item, Skipped):
            yield item
        else:
            yield (
                item[0] if item[0].source.path.is_file() else Skipped(item[0].source.name, NO_FILE)
            )
