"""Listener bars and messages, always on standard error so that results stay pipeable."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
SKIPPED_SHOWN = 20

# Called with a step's name, how many of its parts are done, and their number if that is known.
Listener = Callable[[str, int, int | None], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items`, with a bar once the work has lasted a second."""
    bar = tqdm(items, desc=description, total=total, delay=1, mininterval=1)
    for done, item in enumerate(bar):
        if listener := _listener.get():
            listener(description, done, bar.total)
        yield item


@contextmanager
def reported_to(listener: Listener | None) -> Iterator[None]:
    """Inside this block, `track` also tells `listener` of each item that it begins."""
    previous = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(previous)


def say(message: str) -> None:
    """Print a line for the person watching, without breaking a running bar."""
    tqdm.write(message, file=sys.stderr)


def print_result(line: str) -> None:
    """Print to standard output at once. On a terminal, a running bar makes way for the line."""
    with tqdm.external_write_mode() if sys.stdout.isatty() else nullcontext():
        print(line, flush=True)


@cache
def say_once(message: str) -> None:
    """As `say`, but only the first time in this process."""
    say(message)


def first_run_step(description: str) -> AbstractContextManager:
    """Name a step of the first run, on one line that the next step reuses, in a terminal only."""
    say_once("Preparing the backbones for this machine. This happens once.")
    return tqdm(desc=description, bar_format="{desc}...", leave=False, disable=None)


@contextmanager
def download_bar(name: str) -> Iterator[type[tqdm]]:
    """A `tqdm_class` for the hub client, which shows one line in place of its several bars."""
    shown: list[tqdm] = []

    class Download(tqdm):
        def __init__(self, *items: Any, **options: Any) -> None:
            is_shown = options.get("unit") == "B" and not shown
            options.pop("name", None)  # the hub client's own addition
            line = f"Downloading {name}: {{n_fmt}}B, at {{rate_fmt}}"
            options |= {"bar_format": line, "leave": False, "delay": 1}
            super().__init__(*items, **options | {"disable": None if is_shown else True})
            if is_shown:
                shown.append(self)

    try:
        yield Download
    finally:
        for bar in shown:
            bar.close()


def report_skipped(skipped: Sequence[tuple[str, str]]) -> None:
    """List what was left out of a dataset, by name and reason."""
    for name, reason in skipped[:SKIPPED_SHOWN]:
        say(f"Skipped {name}: {reason}")
    if len(skipped) > SKIPPED_SHOWN:
        say(f"Skipped {len(skipped) - SKIPPED_SHOWN} more; the report lists them all.")
