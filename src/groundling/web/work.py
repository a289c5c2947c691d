"""Running a request's work in a thread, for as long as its client waits."""

import asyncio
from collections.abc import Callable
from threading import Event
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from starlette.requests import ClientDisconnect, Request

from groundling.cancellation import Cancelled, cancelled_by, raise_if_cancelled

Result = TypeVar("Result")


async def run_while_connected(
    request: Request, work: Callable[[], Result], limiter: CapacityLimiter | None = None
) -> Result:
    """The result of `work`, or `ClientDisconnect`. The request's body must have been read."""
    abandoned = Event()

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        abandoned.set()

    def run() -> Result:
        try:
            with cancelled_by(abandoned):
                raise_if_cancelled()  # the client may have left while the work waited its turn
                return work()
        except Cancelled:
            raise ClientDisconnect from None

    watcher = asyncio.create_task(watch())
    try:
        return await to_thread.run_sync(run, limiter=limiter)
    finally:
        watcher.cancel()
        abandoned.set()  # the thread is still at work if the server is stopping
