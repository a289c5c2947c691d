"""DATA, in any accepted form, into a `Dataset`."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from os import PathLike
from pathlib import Path

from groundling.datasets import folders, locate, research, shards
from groundling.datasets.columns import Columns
from groundling.datasets.example import Dataset, Example, Skipped
from groundling.datasets.rows import NO_FILE, no_such_split
from groundling.errors import GroundlingError
from groundling.media.clips import MEDIA_SUFFIXES
from groundling.media.text_files import os_errors
from groundling.progress import say, track

Found = Iterable[Example | Skipped]


def read_dataset(
    data: str | PathLike,
    *,
    split: str | None = None,
    text_column: str | None = None,
    file_column: str | None = None,
    need_text: bool = True,
    need_files: bool = True,
) -> Dataset:
    """Read texts and find their files, without decoding any photo and without any true box.

    `need_text=False` keeps files that have no caption, with the text "". `need_files=False` keeps
    texts whose files are absent, for those who bring a dataset's released features instead.
    """
    examples: list[Example] = []
    skipped: dict[Skipped, None] = {}  # an ordered set: a missing file is listed once
    is_file = cache(os.path.isfile)
    with os_errors(Path(data)):
        found = _find(Path(data), split, Columns(file_column, text_column), need_text, need_files)
        for item in track(found, "Reading captions"):
            if isinstance(item, Skipped):
                skipped[item] = None
            elif need_files and not is_file(str(item.source.path)):
                skipped[Skipped(item.source.name, NO_FILE)] = None
            else:
                examples.append(item)
    if not examples:
        wanted = "photos or clips with captions" if need_text else "photos or clips"
        raise nothing_found(data, wanted, list(skipped))
    return Dataset(examples, list(skipped))


def nothing_found(data: str | PathLike, wanted: str, skipped: list[Skipped]) -> GroundlingError:
    """The error for DATA of which nothing is left, with the first reason why."""
    if not skipped:
        return GroundlingError(f"Found no {wanted} in {data}.")
    first = " ".join(f"{skipped[0].name[:200]}: {skipped[0].reason}".split()).rstrip(".")
    return GroundlingError(
        f"Found no {wanted} in {data}. Left out {len(skipped):,}, first {first}."
    )


def _find(
    path: Path, split: str | None, columns: Columns, need_text: bool, need_files: bool
) -> Found:
    if path.is_dir():
        if layout := research.recognise(path, need_files):
            return research.READERS[layout](path, split)
        return _in_folder(path, split, columns, need_text)
    tars = [path] if path.is_file() and path.suffix.lower() == ".tar" else shards.expand_range(path)
    if not tars and not path.exists():
        raise GroundlingError(f"Cannot read {path}: no such file or folder.")
    if not tars and path.suffix.lower() not in MEDIA_SUFFIXES:
        return _in_tables([locate.Table(path, split=split)], columns, need_text)
    if split:
        raise no_such_split(path, split)
    if tars:
        return _in_shards(tars, path.parent, columns, need_text)
    return folders.captioned_examples([folders.media_file(path)], need_text)


def _in_folder(root: Path, split: str | None, columns: Columns, need_text: bool) -> Found:
    # Where captions are optional the job is labelling, and that is for every file in the folder.
    if (split or need_text) and (table := locate.split_table(root, split or "train")):
        if not split:
            say(f"Reading {table.path}; --split chooses another part.")
        return _in_tables([table], columns, need_text)
    folder = root / split if split and (root / split).is_dir() else root
    unmet_split = split if folder == root else None
    if folder == root and (tables := locate.metadata_tables(root, split)):
        listed = _in_tables(tables, columns, need_text)
        return listed if need_text or split else _with_unlisted(listed, root)
    media = list(folders.media_under(folder, root))
    tars = [
        at / name for at, names in folders.walk(folder) for name in names if name.endswith(".tar")
    ]
    has_captions = bool(tars) or any(captions for _, captions in media)
    if need_text and not has_captions and (table := locate.lone_table(root, split)):
        return _in_tables([table], columns, need_text)
    if unmet_split:
        raise no_such_split(root, unmet_split)
    loose = folders.captioned_examples(media, need_text)
    return chain(_in_shards(tars, root, columns, need_text), loose)


def _in_tables(tables: list[locate.Table], columns: Columns, need_text: bool) -> Found:
    for table in tables:
        for item in table.examples(columns, need_text):
            yield item if isinstance(item, Skipped) else item[0]


def _in_shards(tars: list[Path], root: Path, columns: Columns, need_text: bool) -> Found:
    for tar in tars:
        yield from shards.shard_examples(tar, tar.relative_to(root).as_posix(), columns, need_text)


def _with_unlisted(listed: Found, root: Path) -> Iterator[Example | Skipped]:
    names = set()
    for item in listed:
        if isinstance(item, Example):
            names.add(item.source.name)
        yield item
    others = (pair for pair in folders.media_under(root, root) if pair[0].name not in names)
    yield from folders.captioned_examples(others, need_text=False)
