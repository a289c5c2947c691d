"""Progress bars and messages, always on standard error so that results stay pipeable."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache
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


@cache
def say_once(message: str) -> None:
    """As `say`, but only the first time in this process."""
    say(message)


def first_run_step(description: str) -> AbstractContextManager:
    """Name a step of the first run, on one line that the next step reuses, in a terminal only."""
    say_once("Preparing the backbones for this machine. This happens once.")
    return tqdm(desc=description, bar_format="{desc}...", leave=False, disable=None)


def report_skipped(skipped: Sequence[tuple[str, str]]) -> None:
    """List what was left out of a dataset, by name and reason."""
    for name, reason in skipped[:SKIPPED_SHOWN]:
        say(f"Skipped {name}: {reason}")
    if len(skipped) > SKIPPED_SHOWN:
        say(f"Skipped {len(skipped) - SKIPPED_SHOWN} more; the report lists them all.")
