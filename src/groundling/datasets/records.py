"""Reads JSON objects and Parquet records as rows."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from groundling.datasets.columns import Columns, Layout, Row
from groundling.datasets.example import Skipped
from groundling.errors import GroundlingError
from groundling.media.text_files import read_json, read_lines


def record_rows(
    records: Iterable[tuple[str, Any]], path: Path, columns: Columns, needed: list[str]
) -> Iterator[Row | Skipped]:
    """Rows from objects with their places. The objects need not all have the same keys."""
    layouts: dict[tuple[str, ...], Layout] = {}
    for place, record in records:
        if not isinstance(record, dict):
            yield Skipped(f"{path.name}, {place}", "it is not a JSON object")
            continue
        record = _without_chat(record)
        if (header := tuple(record)) not in layouts:
            # The manifest format defines "text", so other keys cannot make it ambiguous.
            layouts[header] = columns.locate(header, str(path), prefer_text=True)
        yield place, layouts[header].cells(list(record.values()))
    for role in needed:
        if layouts and not any(role in layout.positions for layout in layouts.values()):
            raise columns.lacking(role, next(iter(layouts)), str(path))
    columns.mention_unread([name for each in layouts.values() for name in each.unread], path)


def _without_chat(record: dict[str, Any]) -> dict[str, Any]:
    """In LLaVA's and ShareGPT's layouts, the assistant's answers are the captions."""
    key = "conversations" if "conversations" in record else "messages"
    if "text" in record or not isinstance(turns := record.get(key), list):
        return record
    answers = []
    for turn in turns:
        if isinstance(turn, dict) and turn.get("from", turn.get("role")) in ("gpt", "assistant"):
            said = turn.get("value", turn.get("content"))
            pieces = said if isinstance(said, list) else [said]
            answers += [piece.get("text") if isinstance(piece, dict) else piece for piece in pieces]
    return {name: value for name, value in record.items() if name != key} | {"text": answers}


def manifest_records(path: Path) -> Iterator[tuple[str, Any]]:
    """Each line's place and JSON value, which is None if the line is not JSON."""
    lines = ((at, line.strip()) for at, line in enumerate(read_lines(path), 1) if line.strip())
    for at, (number, line) in enumerate(lines):
        if at == 0 and re.match(r"\[\s*(\{|$)", line):  # one JSON list, under a manifest's name
            yield from list_records(read_json(path))
            return
        try:
            record = json.loads(line.removesuffix(","), strict=False)
        except (ValueError, RecursionError):
            record = None
        yield f"line {number}", record


def list_records(records: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    """Each entry of a list, with its place."""
    return ((f"entry {number}", record) for number, record in enumerate(records, 1))


def parquet_records(path: Path) -> Iterator[tuple[str, Any]]:
    """Each row of a Parquet file, with its place."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise GroundlingError(
            f'{path} needs the extra "parquet": pip install "groundling[parquet]"'
        ) from None
    try:
        with path.open("rb") as file:
            batches = pyarrow.parquet.ParquetFile(file).iter_batches(batch_size=256)
            yield from list_records(row for batch in batches for row in batch.to_pylist())
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise GroundlingError(f"Cannot read {path}: it is damaged, or not Parquet.") from error
