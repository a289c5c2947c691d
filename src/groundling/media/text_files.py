"""Opening users' text files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from groundling.errors import GroundlingError


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open UTF-8 text, with or without a byte-order mark and with any line ends."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise GroundlingError(f"{path} is not UTF-8 text; save it again as UTF-8.") from None
    except OSError as error:
        raise GroundlingError(f"Cannot read {path}: {error.strerror}.") from error
