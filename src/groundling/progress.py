"""Progress bars and messages, always on standard error so that results stay pipeable."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
SKIPPED_SHOWN = 20


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items`, with a bar once the work has lasted a second."""
    yield from tqdm(items, desc=description, total=total, delay=1, mininterval=1)


def say(message: str) -> None:
    """Print a line for the person watching, without breaking a running bar."""
    tqdm.write(message, file=sys.stderr)


def report_skipped(skipped: Sequence[tuple[str, str]]) -> None:
    """List what was left out of a dataset, by name and reason."""
    for name, reason in skipped[:SKIPPED_SHOWN]:
        say(f"Skipped {name}: {reason}")
    if len(skipped) > SKIPPED_SHOWN:
        say(f"Skipped {len(skipped) - SKIPPED_SHOWN} more; the report lists them all.")
