"""Work on a stream of any length, with only a few of its items in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_READERS = 8


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """As `itertools.batched`, which Python 3.11 lacks."""
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch


def read_ahead(
    read: Callable[[Item], Result], items: Iterable[Item], depth: int
) -> Iterator[Result]:
    """`map`, with threads that keep `depth` results ready. A GPU's deep queue gets several."""
    waiting: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(min(max(depth // 2, 1), MAX_READERS)) as readers:
        for item in items:
            waiting.append(readers.submit(read, item))
            if len(waiting) > depth:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
