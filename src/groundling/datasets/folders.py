"""Photos and clips with their captions in files beside them."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from groundling.datasets.example import Example, Skipped, Source
from groundling.datasets.rows import NO_CAPTION, clean_text
from groundling.errors import GroundlingError
from groundling.media.clips import CLIP_SUFFIXES, is_clip
from groundling.media.photos import PHOTO_SUFFIXES
from groundling.media.text_files import open_text

MEDIA_SUFFIXES = PHOTO_SUFFIXES | CLIP_SUFFIXES


def walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its file names, in a fixed order, leaving out what is hidden."""
    seen = set()
    for folder, folders, files in os.walk(root, followlinks=True):
        if (real := Path(folder).resolve()) in seen:  # links can form a loop
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if _shown(name))
        yield Path(folder), sorted(filter(_shown, files))


def _shown(name: str) -> bool:
    return not name.startswith((".", "~$", "__MACOSX"))


def folder_examples(root: Path, need_text: bool) -> Iterator[Example | Skipped]:
    """Every photo and clip under `root`."""
    for folder, names in walk(root):
        beside = {name.lower(): name for name in names}
        for name in names:
            path = folder / name
            if path.suffix.lower() in MEDIA_SUFFIXES:
                source = Source(path, path.relative_to(root).as_posix())
                yield from _captioned(source, beside, need_text)


def file_examples(path: Path, need_text: bool) -> Iterator[Example | Skipped]:
    """One photo or clip."""
    beside = {other.name.lower(): other.name for other in sorted(path.parent.iterdir())}
    return _captioned(Source(path, path.name), beside, need_text)


def _captioned(
    source: Source, beside: dict[str, str], need_text: bool
) -> Iterator[Example | Skipped]:
    try:
        examples = _read_beside(source, beside)
    except GroundlingError as error:
        yield Skipped(source.name, str(error))
        return
    if examples:
        yield from examples
    else:
        yield Skipped(source.name, NO_CAPTION) if need_text else Example(source, "", source.name)


def _read_beside(source: Source, beside: dict[str, str]) -> list[Example]:
    path = source.path
    for stem in (path.name, path.stem):
        if name := beside.get(f"{stem}.txt".lower()):
            with open_text(path.with_name(name)) as file:
                return [Example(source, text, source.name) for text in caption_lines(file.read())]
    return []


def caption_lines(content: str) -> list[str]:
    """A caption a line. Lines without a letter, such as YOLO's box labels, are not captions."""
    return [clean_text(line) for line in content.splitlines() if re.search(r"[^\W\d_]{2}", line)]
