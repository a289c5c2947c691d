"""Results that threads share: the recent ones in memory, in front of the cache on disk."""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from typing import TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache

from groundling.backbones.cache import Arrays, FeatureCache

Item = TypeVar("Item")


class KeyedLocks:
    """A lock for each key, so that threads wait for each other only when they want one thing."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, threading.RLock] = WeakValueDictionary()
        self._guard = threading.Lock()

    def __getitem__(self, key: Hashable) -> AbstractContextManager:
        with self._guard:
            return self._locks.setdefault(key, threading.RLock())


class Memory:
    """The most recently used results, up to `max_bytes`. Nothing is computed under its lock."""

    def __init__(self, max_bytes: int) -> None:
        self._recent: LRUCache[str, Arrays] = LRUCache(
            max_bytes, lambda arrays: sum(array.nbytes for array in arrays.values())
        )
        self._lock = threading.Lock()

    def __contains__(self, key: str) -> bool:
        return key in self._recent

    def results(
        self,
        items: Mapping[str, Item],
        compute: Callable[[list[Item]], Iterable[Arrays]],
        cache: FeatureCache | None = None,
    ) -> dict[str, Arrays]:
        """The result for each item, by its key. `compute` gets all the unknown ones at once."""
        known = {key: arrays for key in items if (arrays := self._recall(key, cache))}
        if new := [key for key in items if key not in known]:
            for key, arrays in zip(new, compute([items[key] for key in new]), strict=True):
                known[key] = arrays
                if cache:
                    cache.put(key, arrays)
        with self._lock, suppress(ValueError):  # raised for a result larger than the whole memory
            self._recent.update(known)
        return known

    def _recall(self, key: str, cache: FeatureCache | None) -> Arrays | None:
        with self._lock:
            arrays = self._recent.get(key)
        if cache and not arrays:
            return cache.get(key)
        if cache and arrays and key not in cache:
            cache.put(key, arrays)
        return arrays
