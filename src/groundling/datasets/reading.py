"""Reads DATA, in any accepted form, as a `Dataset`."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path

from groundling.datasets import folders, locate, research, shards
from groundling.datasets.columns import Columns
from groundling.datasets.downloads import fetch, remote_source
from groundling.datasets.example import Dataset, Example, Skipped, SourceFile
from groundling.datasets.rows import NO_CAPTION, NO_FILE
from groundling.datasets.splits import ALL, SplitChoice, splits_by_path, usual_name
from groundling.datasets.stacks import Stacks
from groundling.datasets.tables import LOOSE_SUFFIXES, TABLE_SUFFIXES
from groundling.errors import GroundlingError
from groundling.files import printable
from groundling.language import MAX_TEXT_LENGTH
from groundling.media.addresses import file_of, is_address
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
    every_split: bool = False,
) -> Dataset:
    """Read texts and find their files, without decoding any photo and without any true box.

    Without `split`, a dataset that has parts gives its training part, or with `every_split` all.
    `need_text=False` gives all too, and keeps files that have no caption, with the text "".
    `need_files=False` keeps texts whose files are absent, for those who bring released features.
    """
    choice = SplitChoice(Path(data), split, ("train",) if need_text and not every_split else ())
    reader = _Reader(choice, Columns(file_column, text_column), need_text)
    examples: list[Example] = []
    skipped: dict[Skipped, None] = {}  # an ordered set: a missing file is listed once
    with os_errors(Path(data)):
        for item in _usable(list(reader.read(data, need_files)), need_files):
            if isinstance(item, Skipped):
                skipped[Skipped(*map(printable, item))] = None
            else:
                examples.append(item)
    if not examples:
        wanted = "photos or clips with captions" if need_text else "photos or clips"
        raise nothing_found(data, wanted, list(skipped))
    return Dataset(examples, list(skipped), choice.name)


def nothing_found(data: str | PathLike, wanted: str, skipped: list[Skipped]) -> GroundlingError:
    """The error for DATA of which nothing is left, with the first reason why."""
    if not skipped:
        return GroundlingError(f"Found no {wanted} in {data}.")
    first = " ".join(f"{skipped[0].name[:200]}: {skipped[0].reason}".split()).rstrip(".")
    fix = " Without captions, label needs --classes and train needs --boxes."
    return GroundlingError(
        f"Found no {wanted} in {data}. Left out {len(skipped):,}, first {first}."
        + (fix if skipped[0].reason == NO_CAPTION else "")
    )


def _usable(found: list[Example | Skipped], need_files: bool) -> Iterator[Example | Skipped]:
    """An example for each page of a stack, and a reason for each that cannot be used."""
    is_file, stacks = cache(os.path.isfile), Stacks()
    failures = dict(fetch(x.source for x in found if need_files and isinstance(x, Example)))
    for item in found:
        if isinstance(item, Skipped):
            yield item
            continue
        try:
            if need_files and not is_file(str(item.source.path)):
                raise GroundlingError(failures.get(item.source.name, NO_FILE))
            if len(item.text) > MAX_TEXT_LENGTH:
                raise GroundlingError(
                    f"a caption is past the limit of {MAX_TEXT_LENGTH:,} characters"
                )
            for source in stacks.pages(item.source) if need_files else [item.source]:
                yield Example(source, item.text, item.group, usual_name(item.split))
        except GroundlingError as error:
            yield Skipped(item.source.name, str(error))


class _Reader:
    """Tells the forms of DATA apart, and reads the parts that `choice` picks."""

    def __init__(self, choice: SplitChoice, columns: Columns, need_text: bool) -> None:
        self.choice, self.columns, self.need_text = choice, columns, need_text

    def read(self, data: str | PathLike, need_files: bool) -> Found:
        if is_address(data):
            if file_of(data).suffix.lower() in (*TABLE_SUFFIXES, *LOOSE_SUFFIXES, ".tar"):
                raise GroundlingError(f"Only photos and clips are fetched. Download {data} first.")
            source = remote_source(data)
            return fetch([source]) or self._gather(source.path.parent, media=[(source, None)])
        if (path := Path(data)).is_dir():
            layout = research.recognise(path, need_files)
            return self._research(path, layout) if layout else self._folder(path)
        if path.is_file() and path.suffix.lower() == ".tar":
            return self._gather(path.parent, tars=[path])
        if tars := shards.expand_range(path):
            return self._gather(path.parent, tars=tars)
        if not path.exists():
            raise GroundlingError(f"Cannot read {path}: no such file or folder.")
        if path.suffix.lower() in MEDIA_SUFFIXES:
            return self._gather(path.parent, media=[folders.media_file(path)])
        return self._gather(path.parent, tables=[locate.given_table(path)])

    def _research(self, root: Path, layout: str) -> Iterator[Example | Skipped]:
        def part(split: str) -> Found:
            return _in_split(research.READERS[layout](root, split), split)

        asked = self.choice.asked
        if asked == ALL or not (asked or self.choice.default):
            for split in ("train", "val", "test"):
                try:
                    yield from part(split)
                except GroundlingError as error:
                    say(str(error))
            return
        self.choice.name = asked or "train"
        yield from part(self.choice.name)
        if not asked:
            say(f"Reading the train part of {root}; --split chooses another.")

    def _folder(self, root: Path) -> Found:
        asked = self.choice.asked
        if asked and (table := locate.named_table(root, asked)):
            return self._gather(root, tables=[table])
        folder = locate.split_folder(root, asked)
        # What an earlier run wrote is not data. Labelling knows which of the files those are.
        listing = list(folders.walk(folder, into_runs=not self.choice.default))
        media = list(folders.media_in(listing, root))
        tars = [
            at / name for at, names in listing for name in names if name.lower().endswith(".tar")
        ]
        needed = self.need_text and not tars and not folders.has_captions(media)
        tables = locate.tables_under(root, asked, self.columns, needed)
        if self.need_text and any(table.is_declared for table in tables):
            media, tars = [], []
        elif self.need_text and tables:  # nothing that a table leaves out is to be transcribed
            media = [(source, captions) for source, captions in media if captions]
        return self._gather(root, tables, media, tars, asked if folder != root else None)

    def _gather(
        self,
        root: Path,
        tables: Iterable[locate.CaptionTable] = (),
        media: Iterable[folders.Captioned] = (),
        tars: Iterable[Path] = (),
        part: str | None = None,
    ) -> Iterator[Example | Skipped]:
        """The chosen parts of all three kinds of input. `part` is the split of all the files."""
        media = list(media)
        rows = list(self._rows(list(tables), has_media=bool(media)))
        examples = [row for row in rows if isinstance(row, Example)]
        media, extra = _without_listed(media, examples)
        shard_paths = {printable(tar.relative_to(root).as_posix()): tar for tar in tars}
        splits = splits_by_path(source.name for source, _ in media)
        splits |= splits_by_path(shard_paths, file_names=True)
        splits = dict.fromkeys(splits, part) if part else splits
        kept = self.choice.choose({row.split for row in examples} | set(splits.values()))

        yield from (row for row in rows + extra if isinstance(row, Skipped) or row.split in kept)
        for name, tar in track(shard_paths.items(), "Reading shards"):
            if splits[name] in kept:
                found = shards.shard_examples(tar, name, self.columns, self.need_text)
                yield from _in_split(found, splits[name])
        for source, captions in track(media, "Reading captions"):
            if splits[source.name] in kept:
                found = folders.captioned_examples([(source, captions)], self.need_text)
                yield from _in_split(found, splits[source.name])

    def _rows(
        self, tables: list[locate.CaptionTable], has_media: bool
    ) -> Iterator[Example | Skipped]:
        kept = self.choice.narrow({table.part for table in tables})
        tables = [table for table in tables if table.part in kept]
        for table in tables:
            try:
                for item in table.examples(self.columns, self.need_text):
                    yield item if isinstance(item, Skipped) else item[0]
            except GroundlingError as error:
                if len(tables) == 1 and not has_media:
                    raise
                yield Skipped(table.prefix + table.path.name, str(error))


def _in_split(found: Found, split: str | None) -> Iterator[Example | Skipped]:
    return (item if isinstance(item, Skipped) else replace(item, split=split) for item in found)


def _without_listed(
    media: list[folders.Captioned], rows: list[Example]
) -> tuple[list[folders.Captioned], list[Example]]:
    """The files that no row lists, and what the others' caption files add to their rows."""
    if not media:
        return [], []

    def key(source: SourceFile) -> str:  # a table may give full paths, or go by way of ".."
        return os.path.normpath(source.path.absolute())

    listed = {key(row.source): row for row in rows}
    said = {(key(row.source), row.text) for row in rows}
    beside = (pair for pair in media if pair[1] and key(pair[0]) in listed)
    extra = []
    for item in folders.captioned_examples(beside, need_text=False):
        if isinstance(item, Example) and item.text and (key(item.source), item.text) not in said:
            row = listed[key(item.source)]
            source = replace(item.source, path=row.source.path, name=row.source.name)
            extra.append(replace(row, source=source, text=item.text))
    return [pair for pair in media if key(pair[0]) not in listed], extra
