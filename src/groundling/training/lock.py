"""One training run at a time for each model folder."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast

from filelock import FileLock, Timeout

from groundling.errors import GroundlingError

Train = TypeVar("Train", bound=Callable[..., Any])


def one_at_a_time(train: Train) -> Train:
    """Refuse `train(data, out, ...)` while another is at work on `out`, since they share files.

    The system drops the lock of a run that is killed, so such a run can be resumed at once.
    """

    @wraps(train)
    def locked(data: Any, out: str | PathLike, **options: Any) -> Any:
        folder = Path(out).resolve()
        path = folder.parent / f".{folder.name}.lock"
        lock = FileLock(path)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise GroundlingError(
                f"Another run is training {out}. Wait for it, or choose another --out."
            ) from None
        try:
            return train(data, out, **options)
        finally:
            # The file goes while it is still held, or it might be the next run's by then.
            with suppress(OSError):  # Windows keeps an open file, and filelock removes it there
                path.unlink()
            lock.release()

    return cast(Train, locked)
