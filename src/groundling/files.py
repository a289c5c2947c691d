"""Where caches go, and writes that a kill or a full disk cannot leave half done."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def home() -> Path:
    """Where compiled models, transcripts and, by default, features are kept."""
    return Path(os.environ.get("GROUNDLING_CACHE") or platformdirs.user_cache_dir("groundling"))


@contextmanager
def atomic(destination: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a path to create a file or folder at; it becomes `destination` once it is whole.

    A `durable` write also survives a power cut, and waits for the disk to say so.
    """
    destination.parent.mkdir(parents=True, exist_ok=True)
    # The suffix is kept because image and video writers choose their format by it.
    draft = destination.with_name(f".draft-{uuid.uuid4().hex}{destination.suffix}")
    try:
        yield draft
        for file in draft.rglob("*") if draft.is_dir() else [draft]:
            if durable and file.is_file() and os.access(file, os.W_OK):
                with file.open("r+b") as written:
                    os.fsync(written.fileno())
        draft.replace(destination)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink(missing_ok=True)
