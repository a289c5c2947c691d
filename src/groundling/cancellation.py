"""Stopping long work whose result nobody waits for any more."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


class Cancelled(BaseException):
    """Like asyncio's, it is no `Exception`, so that no fallback takes it for a failure."""


@contextmanager
def cancelled_by(stop: Event) -> Iterator[None]:
    """Once `stop` is set, the work inside this block ends at its next `raise_if_cancelled`."""
    previous = _stop.set(stop)
    try:
        yield
    finally:
        _stop.reset(previous)


def raise_if_cancelled() -> None:
    """Call this between the steps of long work, where nothing is half written."""
    if (stop := _stop.get()) and stop.is_set():
        raise Cancelled
