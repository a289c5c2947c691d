"""Turns a table's rows into examples."""

import math
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from groundling.datasets.columns import Row
from groundling.datasets.example import Example, Skipped, SourceFile
from groundling.datasets.finder import Finder
from groundling.files import printable
from groundling.media.clips import is_clip
from groundling.media.tiff import TIFF_SUFFIXES

NO_FILE = "no such file"
NO_CAPTION = "it has no caption"


def clean_text(text: str) -> str:
    """One line, with single spaces, and accents in one encoding."""
    text = text.encode(errors="replace").decode()  # JSON can spell half a surrogate pair
    return unicodedata.normalize("NFC", " ".join(text.replace("\0", " ").split()))


def row_examples(
    rows: Iterable[Row | Skipped], table: Path, finder: Finder, need_text: bool
) -> Iterator[tuple[Example, dict[str, Any]] | Skipped]:
    """Each example with the cells that it came from. A missing file's path is left as spelled."""
    for row in rows:
        if isinstance(row, Skipped):
            yield row
            continue
        place, cells = row
        try:
            if not (name := _file_name(cells)):
                raise ValueError(_why_nameless(cells.get("file")))
            source = finder.find(name) or SourceFile(table.parent / name, printable(name))
            if not cells.keys().isdisjoint(("start", "end", "page")):
                source = _stretch(source, cells) if is_clip(source.path) else _page(source, cells)
            texts = cell_texts(cells.get("text"))
            if not texts and need_text:
                raise ValueError(NO_CAPTION)
        except ValueError as error:
            yield Skipped(f"{table.name}, {place}", str(error))
            continue
        # Spreadsheets write a column of whole numbers as 1.0 once it has a gap.
        group = re.sub(r"^(\d+)\.0$", r"\1", _word(cells.get("group"))) or source.name
        split = unicodedata.normalize("NFKC", _word(cells.get("split"))) or None
        for text in texts or [""]:
            yield Example(source, text, group, split and sys.intern(split)), cells


def _file_name(cells: dict[str, Any]) -> str:
    """The one file that a row names, alone or in a list; else ""."""
    cell = cells.get("file")
    cell = cell[0] if isinstance(cell, list) and len(cell) == 1 else cell
    return cell.strip() if isinstance(cell, str) else ""


def _why_nameless(cell: Any) -> str:
    if isinstance(cell, bytes) or (isinstance(cell, dict) and "bytes" in cell):
        return "its photo is inside the table; save the photos as files, and list their names"
    return "it names several files" if cell and isinstance(cell, list) else "it names no file"


def _word(cell: Any) -> str:
    return "" if cell is None else clean_text(str(cell))


def cell_texts(cell: Any) -> list[str]:
    """The captions in a cell, which in JSON may be a list."""
    texts = [text for text in (cell if isinstance(cell, list) else [cell]) if text is not None]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("its caption is not text")
    return list(filter(None, map(clean_text, texts)))


def _page(source: SourceFile, cells: dict[str, Any]) -> SourceFile:
    if not (page := _word(cells.get("page"))) or source.path.suffix.lower() not in TIFF_SUFFIXES:
        return source
    if not re.fullmatch(r"\d{1,9}(\.0+)?", page):
        raise ValueError(f"its page {page[:40]!r} is not a whole number from 1")
    return replace(source, page=int(float(page)))


def _stretch(source: SourceFile, cells: dict[str, Any]) -> SourceFile:
    start, end, duration = (
        seconds(cells.get(role), cells.get(f"{role}_unit", 1.0))
        for role in ("start", "end", "duration")
    )
    if duration is not None:
        end = (start or 0) + duration
    if end is not None and end < (start or 0):
        raise ValueError(f"it ends at {end:g} s, before its start at {start:g} s")
    return replace(source, start=start, end=end)


def seconds(cell: Any, unit: float = 1.0) -> float | None:
    """A time written as 83.5, "83,5", "83.5 s", "1:23.5" or "0:01:23,500"; None if empty.

    A bare number counts in `unit`s of seconds.
    """
    if not (written := unicodedata.normalize("NFKC", _word(cell))):
        return None
    # A mark between thousands is plain if it is a space, or if the other mark follows it.
    if grouped := re.fullmatch(
        r"(\d{1,3})(?:[ '](\d{3}(?:[.,]\d+)?)|,(\d{3}\.\d+)|\.(\d{3},\d+))", written
    ):
        written = "".join(filter(None, grouped.groups()))
    if written.lower().endswith("ms"):
        written, unit = written[:-2].strip(), 0.001
    elif ":" in written or written.lower().endswith("s"):
        unit = 1.0
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", written):
        raise ValueError(f"its time {written!r} is ambiguous; write it with no comma")
    clock = (
        re.fullmatch(r"(?:(?:(\d+):)?(\d+):)?(\d*[.,]?\d+(?:e[-+]?\d+)?) ?s?", written, re.I)
        if len(written) < 40
        else None
    )
    if clock:
        hours, minutes, rest = (float((part or "0").replace(",", ".")) for part in clock.groups())
        if math.isfinite(total := 3600 * hours + 60 * minutes + rest * unit):
            return round(total, 9)
    raise ValueError(f"its time {written[:40]!r} is not seconds or h:mm:ss")
