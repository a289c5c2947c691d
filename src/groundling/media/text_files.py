"""Opening users' text files."""

import codecs
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from groundling.errors import GroundlingError

# Characters in a file of captions or subtitles, and in a line of a table, which may hold the true
# boxes of a whole clip.
MAX_FILE_LENGTH = 16_000_000
_WINDOWS_ENCODINGS = ["cp1252", "utf_16", "utf_16_le", "utf_32"]


@contextmanager
def os_errors(path: Path) -> Iterator[None]:
    """Turn the system's refusal to read `path`, or something under it, into one line."""
    try:
        yield
    except OSError as error:
        raise GroundlingError(f"Cannot read {error.filename or path}: {error.strerror}.") from error


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open text in UTF-8 or as Windows saves it, with any line ends."""
    with os_errors(path):
        with path.open("rb") as content:
            encoding = _encoding(content, str(path))
        with path.open(encoding=encoding) as file:
            yield file


def decode_text(content: bytes, name: str) -> str:
    """As `read_text`, for a file that is in memory."""
    return content.decode(_encoding(io.BytesIO(content), name))


def _encoding(file: BinaryIO, name: str) -> str:
    """UTF-8 is checked block by block, since such a file may be far larger than memory."""
    blocks = iter(lambda: file.read(2**20), b"")
    with suppress(UnicodeDecodeError):
        if not any("\0" in text[:2] for text in codecs.iterdecode(blocks, "utf-8")):
            return "utf-8-sig"
    from charset_normalizer import from_fp

    file.seek(0)
    # Among all its encodings, the library takes most short English texts with an accent for Arabic,
    # Japanese or Czech. The threshold is lifted because tables and paths look like noise to it.
    guess = from_fp(file, cp_isolation=_WINDOWS_ENCODINGS, threshold=1.0).best()
    if guess is None:
        raise GroundlingError(f"{name} is not text in a known encoding; save it again as UTF-8.")
    return guess.encoding


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a table, as a stream."""
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_FILE_LENGTH + 1), ""), 1):
            if len(line.rstrip("\n")) > MAX_FILE_LENGTH:
                raise GroundlingError(
                    f"{path}, line {number} is past the limit of {MAX_FILE_LENGTH:,} characters."
                )
            yield line.lstrip("\ufeff")  # files joined end to end keep their byte-order marks


def read_text(path: Path) -> str:
    """The whole of a caption or subtitle file."""
    with open_text(path) as file:
        content = file.read(MAX_FILE_LENGTH + 1)
    if len(content) > MAX_FILE_LENGTH:
        raise GroundlingError(f"{path} is past the limit of {MAX_FILE_LENGTH:,} characters.")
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
