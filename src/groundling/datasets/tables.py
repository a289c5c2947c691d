"""Reads the rows of any table, including CSV files and spreadsheets as people save them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any

from groundling.datasets.columns import Columns, Row
from groundling.datasets.example import Skipped
from groundling.datasets.finder import CAPTION_NUMBER
from groundling.datasets.records import manifest_records, parquet_records, record_rows
from groundling.errors import GroundlingError
from groundling.media.clips import MEDIA_SUFFIXES
from groundling.media.text_files import MAX_FILE_LENGTH, read_lines

MANIFEST_SUFFIXES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (*MANIFEST_SUFFIXES, ".csv", ".tsv", ".xlsx", ".parquet")
LOOSE_SUFFIXES = (".json", ".txt", ".token")  # which hold a table only sometimes
_HEADER_WITHIN = 50  # rows


def read_rows(path: Path, columns: Columns, need_text: bool) -> Iterator[Row | Skipped]:
    """Stream a table's rows. One that cannot be made out comes as `Skipped`."""
    suffix = path.suffix.lower()
    needed = columns.needed(need_text)
    if suffix in MANIFEST_SUFFIXES:
        return record_rows(manifest_records(path), path, columns, needed)
    if suffix == ".parquet":
        return record_rows(parquet_records(path), path, columns, needed)
    if suffix == ".xlsx":
        return _sheet_rows(path, columns, needed)
    if suffix in (".csv", ".tsv", ".txt", ".token"):
        return _csv_rows(path, columns, needed)
    raise GroundlingError(
        f"Cannot read {path}: captions come as .jsonl, .csv, .tsv, .txt, .xlsx, .json, .parquet, "
        ".tar or a folder."
    )


def _csv_rows(path: Path, columns: Columns, needed: list[str]) -> Iterator[Row | Skipped]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_LENGTH))  # or one cell ends the table
    lines = read_lines(path)
    top = list(islice(lines, _HEADER_WITHIN))
    if top and CAPTION_NUMBER.search(top[0].partition("\t")[0]):
        # Flickr's token files: "photo.jpg#0", a tab, and a caption whose quotes are its own.
        rows = _split(chain(top, lines), "\t", csv.QUOTE_NONE)
        yield from _grid_rows(rows, path, columns, needed, "\t")
        return

    def fit(delimiter: str) -> tuple[int, int]:
        rows = [cells for _, cells in _split(top, delimiter)]
        header, _ = _find_header(rows, columns)
        return _known_roles(header, columns), sum(len(row) == len(header) > 1 for row in rows)

    try:
        # csv.Sniffer is misled by titles and by commas in captions; the header is not.
        delimiter = max("\t;,|", key=fit)
        rows = _split(chain(top, lines), delimiter)
        yield from _grid_rows(rows, path, columns, needed, delimiter)
    except csv.Error as error:
        raise GroundlingError(f"Cannot read {path}: {error}; is a quote left open?") from error


def _split(
    lines: Iterable[str], delimiter: str, quoting: Any = csv.QUOTE_MINIMAL
) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True)
    number = 1
    for cells in reader:
        yield f"line {number}", cells
        number = reader.line_num + 1


def _sheet_rows(path: Path, columns: Columns, needed: list[str]) -> Iterator[Row | Skipped]:
    import openpyxl
    from openpyxl.utils.escape import unescape  # Excel stores a carriage return as _x000D_

    def cells(sheet: Any) -> Iterator[tuple[str, list[str]]]:
        sheet.reset_dimensions()  # some programs store a wrong extent, which would hide rows
        for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
            yield f"row {number}", ["" if cell is None else unescape(str(cell)) for cell in row]

    def has_captions(sheet: Any) -> bool:
        header, _ = _find_header([row for _, row in islice(cells(sheet), _HEADER_WITHIN)], columns)
        return all(columns.matching(role, header) for role in needed)

    try:
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            sheets = [sheet for sheet in shown if has_captions(sheet)] or shown[:1]
            if len(sheets) > 1:
                titles = ", ".join(repr(sheet.title) for sheet in sheets)
                raise GroundlingError(
                    f"{path} has captions on several sheets, {titles}; save one as its own file."
                )
            yield from _grid_rows(cells(sheets[0]), path, columns, needed)
    except (GroundlingError, MemoryError, PermissionError):  # Excel may be holding it open
        raise
    except Exception as error:  # a damaged workbook fails in zipfile, zlib, XML or openpyxl
        raise GroundlingError(f"Cannot read {path}: it is damaged, or not a workbook.") from error


def _known_roles(header: Sequence[str], columns: Columns) -> int:
    return sum(bool(columns.matching(role, header)) for role in ("file", "text"))


def names_media(cell: str) -> bool:
    """Whether a cell is the name of a photo or clip."""
    return CAPTION_NUMBER.sub("", cell.strip()).lower().endswith(tuple(MEDIA_SUFFIXES))


def _find_header(top: list[list[str]], columns: Columns) -> tuple[list[str], int]:
    """The header among a table's top rows, and the position of the first row after it."""
    first_data = next((at for at, row in enumerate(top) if any(map(names_media, row))), len(top))
    above = [at for at in range(first_data) if any(cell.strip() for cell in top[at])]
    # Titles come before the header, so of equally good rows the last is taken.
    order = above if first_data == len(top) else above[::-1]
    best = max(order, key=lambda at: _known_roles(top[at], columns), default=None)
    if best is not None:
        return [cell.strip() for cell in top[best]], best + 1
    if first_data == len(top):
        return [], 0
    # No header. Two columns explain themselves; more are numbered for the user to choose from.
    row = top[first_data]
    while not any(cell.strip() for other in top[first_data:] for cell in other[len(row) - 1 :]):
        row = row[:-1]  # a delimiter at the end of every line
    if len(row) > 2 or columns.file or columns.text:
        names = [str(at) for at in range(1, len(row) + 1)]
        if columns.file is None:
            names[[names_media(cell) for cell in row].index(True)] = "file_name"
        return names, first_data
    return ["file_name" if names_media(cell) else "text" for cell in row], first_data


def _grid_rows(
    rows: Iterator[tuple[str, list[str]]],
    path: Path,
    columns: Columns,
    needed: list[str],
    delimiter: str | None = None,
) -> Iterator[Row | Skipped]:
    top = list(islice(rows, _HEADER_WITHIN))
    header, first = _find_header([cells for _, cells in top], columns)
    if not header:
        return
    layout = columns.locate(header, str(path))
    for role in needed:
        if role not in layout.positions:
            raise columns.lacking(role, header, str(path))
    columns.mention_unread(layout.unread, path)
    width = max(at for at, name in enumerate(header, 1) if name)
    suffixes = "|".join(map(re.escape, sorted(MEDIA_SUFFIXES)))
    between = re.escape(delimiter or "")
    another_row = re.compile(rf"(?:{suffixes})(?:\"?{between}|\"?$)", re.I | re.M)
    for place, cells in chain(top[first:], rows):
        trimmed = [cell.strip() for cell in cells]
        if not any(trimmed) or trimmed == header:
            continue
        if delimiter and any(another_row.search(cell.partition("\n")[2]) for cell in cells):
            raise GroundlingError(f"{path}, {place} opens a quote that swallows later rows.")
        if delimiter and len(cells) > len(header) and any(trimmed[width:]):
            if layout.positions.get("text") != [width - 1]:
                yield Skipped(f"{path.name}, {place}", "it has more cells than the header")
                continue
            # A last caption, typed without quotes, with the delimiter in it.
            trimmed[width - 1] = f"{delimiter} ".join(filter(None, trimmed[width - 1 :]))
        yield place, layout.cells(trimmed)
