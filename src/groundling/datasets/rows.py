"""A table's rows into examples."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from groundling.datasets.example import Example, Skipped, Source
from groundling.datasets.finder import Finder
from groundling.datasets.tables import Row
from groundling.errors import GroundlingError
from groundling.media.clips import is_clip

NO_FILE = "no such file"
NO_CAPTION = "it has no caption"


def clean_text(text: str) -> str:
    """One line, with single spaces, and accents in one encoding."""
    text = text.encode(errors="replace").decode()  # JSON can spell half a surrogate pair
    return unicodedata.normalize("NFC", " ".join(text.split()))


def row_examples(
    rows: Iterable[Row | Skipped],
    table: Path,
    finder: Finder,
    *,
    split: str | None,
    need_text: bool,
) -> Iterator[tuple[Example, dict[str, Any]] | Skipped]:
    """Each example with the cells that it came from. A missing file's path is left as spelled."""
    splits: set[str] = set()
    for row in rows:
        if isinstance(row, Skipped):
            yield row
            continue
        place, cells = row
        if split is not None:
            splits.add(label := _word(cells.get("split")).lower())
            if label != split.lower():
                continue
        try:
            if not isinstance(cells.get("file"), str) or not (name := cells["file"].strip()):
                raise ValueError("it names no file")
            source = _stretch(finder.find(name) or Source(table.parent / name, name), cells)
            texts = cell_texts(cells.get("text"))
            if not texts and need_text:
                raise ValueError(NO_CAPTION)
        except ValueError as error:
            yield Skipped(f"{table.name}, {place}", str(error))
            continue
        for text in texts or [""]:
            yield Example(source, text, _word(cells.get("group")) or source.name), cells
    if split is not None and split.lower() not in splits:
        raise no_such_split(table, split, sorted(splits - {""}))


def no_such_split(data: Path | str, split: str, known: Iterable[str] = ()) -> GroundlingError:
    """The error for a split that `data` lacks."""
    choices = ", ".join(known)
    fix = f"choose among {choices}" if choices else "leave out --split"
    return GroundlingError(f"{data} has no split {split!r}; {fix}.")


def _word(cell: Any) -> str:
    return "" if cell is None else clean_text(str(cell))


def cell_texts(cell: Any) -> list[str]:
    """The captions in a cell, which in JSON may be a list."""
    texts = [text for text in (cell if isinstance(cell, list) else [cell]) if text is not None]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("its caption is not text")
    return list(filter(None, map(clean_text, texts)))


def _stretch(source: Source, cells: dict[str, Any]) -> Source:
    if ("start" not in cells and "end" not in cells) or not is_clip(source.path):
        return source
    start, end = seconds(cells.get("start")), seconds(cells.get("end"))
    if end is not None and end < (start or 0):
        raise ValueError(f"it ends at {end:g} s, before its start at {start:g} s")
    return replace(source, start=start, end=end)


def seconds(cell: Any) -> float | None:
    """A time written as 83.5, "83,5", "83.5 s", "1:23.5" or "0:01:23,500"; None if empty."""
    if not (written := _word(cell)):
        return None
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", written):
        raise ValueError(f"its time {written!r} is ambiguous; write it with no comma")
    clock = (
        re.fullmatch(r"(?:(?:(\d+):)?(\d+):)?(\d*[.,]?\d+(?:e[-+]?\d+)?) ?s?", written, re.I)
        if len(written) < 40
        else None
    )
    if clock:
        hours, minutes, rest = (float((part or "0").replace(",", ".")) for part in clock.groups())
        if math.isfinite(total := 3600 * hours + 60 * minutes + rest):
            return total
    raise ValueError(f"its time {written[:40]!r} is not seconds or h:mm:ss")
