"""Many photos as one stream: folders and globs expanded, and each decoded ahead of its turn."""

import glob
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

from groundling.backbones.views import decode
from groundling.errors import UnreadableError
from groundling.media.addresses import is_address
from groundling.media.clips import MEDIA_SUFFIXES, refuse_clip
from groundling.media.photos import Photo, open_pages
from groundling.streams import read_ahead

OnError = Callable[[UnreadableError], None]


def is_pattern(name: str | PathLike) -> bool:
    """Whether this is a glob. A file that is really called `a[1].jpg` is not one."""
    return not is_address(name) and glob.escape(name := str(name)) != name and not exists(name)


def exists(name: str | PathLike) -> bool:
    """Unlike `Path.exists`, this is False for "" and for a name that is too long."""
    return os.path.exists(name)  # noqa: PTH110


def is_folder(name: str | PathLike) -> bool:
    """As `exists`, for a folder."""
    return exists(name) and Path(name).is_dir()


def files_in(name: str | PathLike) -> Iterator[Path]:
    """The photos and clips in a folder and its subfolders, or those that a glob matches."""
    from groundling.datasets.folders import walk

    for path in _glob(Path(name)) if is_pattern(name) else [Path(name)]:
        files: Iterable[Path] = [path]
        if path.is_dir() and not (is_pattern(name) and "**" in str(name)):  # ** has walked it
            files = (at / file for at, names in walk(path, into_runs=False) for file in names)
        yield from (file for file in files if file.suffix.lower() in MEDIA_SUFFIXES)


def _glob(pattern: Path) -> list[Path]:
    """Folders that exist are taken as they are spelled, as in "Trip [2024]/*.jpg"."""
    root = next(filter(is_folder, pattern.parents), pattern.parent)
    # Unlike a shell, `Path.glob` would match hidden files.
    found = glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    return [root / name for name in sorted(found)]


def expand(photos: Iterable[Any], on_error: OnError) -> Iterator[Any]:
    """The same items, with the files of each folder or glob in its place."""
    for photo in photos:
        if not (isinstance(photo, str | PathLike) and (is_folder(photo) or is_pattern(photo))):
            yield photo
        elif first := next(files := files_in(photo), None):
            yield from chain([first], files)
        else:
            kind = "folder holds" if is_folder(photo) else "pattern matches"
            on_error(UnreadableError(f"Cannot read {photo}: the {kind} no photo or clip."))


def open_each(photos: Iterable[Any], on_error: OnError) -> Iterator[tuple[Any, Photo]]:
    """Each item with each of its pages. One that cannot be read goes to `on_error`."""
    for index, photo in enumerate(photos):
        try:
            refuse_clip(photo)
            name = None if isinstance(photo, str | PathLike) else f"photo {index}"
            for page in open_pages(photo, name=name):
                yield photo, page
        except UnreadableError as error:
            on_error(error)


def decode_ahead(
    opened: Iterable[tuple[Any, Photo]], depth: int, on_error: OnError
) -> Iterator[tuple[Any, Photo]]:
    """The same pairs, decoded in a thread while the caller works on earlier ones."""

    def decoded(pair: tuple[Any, Photo]) -> tuple[Any, Photo] | UnreadableError:
        try:
            decode(pair[1])
        except UnreadableError as error:  # damage past the header shows only now
            return error
        return pair

    for result in read_ahead(decoded, opened, depth):
        if isinstance(result, UnreadableError):
            on_error(result)
        else:
            yield result
