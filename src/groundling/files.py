"""Where caches go, writes that a kill or a full disk cannot leave half done, and file names."""

import errno
import os
import platform
import re
import shutil
import time
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import platformdirs
from cachetools.func import ttl_cache

from groundling.errors import GroundlingError

# A draft is named ".draft-<machine>-<process id>-<random>". The first release's had only the last.
DRAFT = re.compile(r"\.draft-(?:(?P<machine>[0-9a-f]{8})-(?P<process>\d{1,9})-)?[0-9a-f]{32}\b")
ABANDONED_AFTER = 24 * 3600  # seconds without a write, for a draft whose process is out of sight
RETRY_PAUSES = (0.01, 0.05, 0.2, 0.5)  # seconds


def home() -> Path:
    """Where compiled models, transcripts and, by default, features are kept."""
    return Path(os.environ.get("GROUNDLING_CACHE") or platformdirs.user_cache_dir("groundling"))


@contextmanager
def atomic(destination: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a path to create a file or folder at; it becomes `destination` once it is whole.

    A `durable` write also survives a power cut, and waits for the disk to say so.
    """
    # The suffix is kept because image and video writers choose their format by it.
    name = f".draft-{_machine()}-{os.getpid()}-{uuid.uuid4().hex}{destination.suffix}"
    draft = destination.with_name(name)
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        _tidy_now_and_then(destination.parent)
        yield draft
        for file in draft.rglob("*") if draft.is_dir() else [draft]:
            if durable and file.is_file() and os.access(file, os.W_OK):
                with file.open("r+b") as written:
                    os.fsync(written.fileno())
        move(draft, destination)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        place = destination.parent.absolute()
        message = f"{os.strerror(error.errno)}: the disk that holds {place} is full."
        raise OSError(error.errno, message) from error
    finally:
        _remove(draft)


def remove_abandoned_drafts(folder: Path) -> None:
    """Delete what killed processes were writing in this folder. Work in progress stays."""
    for path in folder.glob(".draft-*"):
        with suppress(OSError):  # its writer has just finished
            if _is_abandoned(path):
                _remove(path)


# Listing a folder before each write would make filling it take quadratic time.
_tidy_now_and_then = ttl_cache(maxsize=1024, ttl=10)(remove_abandoned_drafts)


def _is_abandoned(path: Path) -> bool:
    import psutil

    if not (owner := DRAFT.match(path.name)):
        return False
    if owner["machine"] == _machine() and not psutil.pid_exists(int(owner["process"])):
        return True
    return time.time() - path.stat().st_mtime > ABANDONED_AFTER


@cache
def _machine() -> str:
    """The same for processes that see each other's ids, which containers on one host do not."""
    namespace = os.path.realpath("/proc/self/ns/pid").rpartition("/")[2]
    return f"{zlib.crc32(ascii([platform.node(), namespace]).encode()):08x}"


def move(source: Path, destination: Path) -> None:
    """Windows refuses while a reader or a virus scanner has either open, which is seldom long."""
    for pause in (0, *RETRY_PAUSES):
        time.sleep(pause)
        with suppress(PermissionError):
            source.replace(destination)
            return
    raise PermissionError(
        f"Cannot replace {destination}: it is open in another program, or is not yours to change."
    )


def check_replaceable(path: Path, is_ours: Callable[[Path], bool]) -> None:
    """Only our own earlier output may be overwritten: a slip must not cost a photo or a table."""
    if path.is_dir():
        raise GroundlingError(f"{path} is a folder. Name a file to write.")
    if path.is_file() and path.stat().st_size and not is_ours(path):
        raise GroundlingError(f"That would overwrite {path}. Choose another name, or delete it.")


def _remove(draft: Path) -> None:
    with suppress(OSError):  # a failure to tidy must not hide the error that left the draft
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink()


def printable(name: str) -> str:
    """A name that any file or page can hold. A byte that is not UTF-8 is written as in %E9."""
    return respell_bytes(name, "%{:02X}".format)


def respell_bytes(name: str, spell: Callable[[int], str]) -> str:
    """Replace the bytes of a file name that are not UTF-8, which Python keeps as surrogates."""
    if name.isascii():
        return name
    with suppress(UnicodeError):  # in an ASCII locale, it keeps those of UTF-8 that way too
        name = name.encode(errors="surrogateescape").decode(errors="surrogateescape")
    return re.sub("[\ud800-\udfff]", lambda found: spell(ord(found[0]) & 0xFF), name)
