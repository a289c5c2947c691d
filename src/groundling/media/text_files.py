"""Opening users' text files."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from groundling.errors import GroundlingError

# Characters in a file of captions or subtitles, and in a line of a table, which may hold the true
# boxes of a whole clip.
MAX_TEXT_LENGTH = 16_000_000


@contextmanager
def os_errors(path: Path) -> Iterator[None]:
    """Turn the system's refusal to read `path`, or something under it, into one line."""
    try:
        yield
    except OSError as error:
        raise GroundlingError(f"Cannot read {error.filename or path}: {error.strerror}.") from error


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open UTF-8 text, with or without a byte-order mark and with any line ends."""
    try:
        with os_errors(path), path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise GroundlingError(f"{path} is not UTF-8 text; save it again as UTF-8.") from None


def read_text(path: Path) -> str:
    """The whole of a caption or subtitle file."""
    with open_text(path) as file:
        content = file.read(MAX_TEXT_LENGTH + 1)
    if len(content) > MAX_TEXT_LENGTH:
        raise GroundlingError(f"{path} is past the limit of {MAX_TEXT_LENGTH:,} characters.")
    return content


def read_json(path: Path) -> Any:
    """The whole of a JSON file."""
    with open_text(path) as file:
        content = file.read()
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise GroundlingError(f"Cannot read {path} as JSON: {error}.") from error


@contextmanager
def expecting(path: Path, kind: str) -> Iterator[None]:
    """Inside this block, a missing key or a wrong type means that `path` is not `kind`."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise GroundlingError(f"{path} is not {kind}: {' '.join(cause.split())[:200]}.") from error
