"""Answers into a dataset's pictures: each frame once, with a file name of its own and a split."""

import pickle
import re
import sqlite3
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath, PureWindowsPath

from groundling.backbones.cache import digest
from groundling.export.pictures import KEPT_SUFFIXES, Picture
from groundling.labelling.rule import distinct

VALIDATION_SHARE = 0.2  # of the groups
MAX_NAME_BYTES = 200  # file systems allow 255, and a suffix or two follows


class Collection:
    def __init__(self, scratch: sqlite3.Connection) -> None:
        self.db = scratch
        self.db.executescript("""
            create table pictures (identity unique, lot, picture);
            create table names (name primary key);
        """)

    def add(self, picture: Picture) -> None:
        """Cues that overlap may both have taken a frame. It gets the labels of both."""
        identity = digest(ascii(picture.source), picture.frame)
        query = "select picture from pictures where identity = ?"
        if row := self.db.execute(query, [identity]).fetchone():
            first: Picture = pickle.loads(row[0])
            picture = replace(
                first,
                labels=distinct(first.labels + picture.labels),
                captions=tuple(dict.fromkeys(first.captions + picture.captions)),
                unfound=tuple(dict.fromkeys(first.unfound + picture.unfound)),
            )
        else:
            picture = self._named(picture, identity)
        self.db.execute(
            "insert into pictures values (?1, ?2, ?3) on conflict do update set picture = ?3",
            (identity, _lot(picture), pickle.dumps(picture)),
        )

    def __len__(self) -> int:
        return self.db.execute("select count(*) from pictures").fetchone()[0]

    def __iter__(self) -> Iterator[Picture]:
        # The groups that draw the lowest lots validate, so few change sides as a dataset grows.
        (groups,) = self.db.execute("select count(distinct lot) from pictures").fetchone()
        held_out = min(max(round(VALIDATION_SHARE * groups), 1), groups - 1)
        query = "select distinct lot from pictures order by lot limit 1 offset ?"
        (first_to_train,) = self.db.execute(query, [held_out]).fetchone()
        for lot, row in self.db.execute("select lot, picture from pictures order by rowid"):
            yield replace(pickle.loads(row), split="val" if lot < first_to_train else "train")

    def _named(self, picture: Picture, identity: str) -> Picture:
        """Keep the dataset's own name where that is safe and no other picture has it."""
        given = PureWindowsPath(picture.source)  # which splits at both kinds of slash
        folders = [] if given.anchor else [_safe(x) for x in given.parts[:-1] if x != ".."]
        suffix = given.suffix if given.suffix.lower() in KEPT_SUFFIXES else ".jpg"
        plain = _safe(given.stem) + ("" if picture.frame is None else f"-{picture.frame:06}")
        stem, attempt = re.sub(r"\s", "_", plain), identity  # VOC's lists split at spaces
        while not self._claim(stem):
            stem, attempt = re.sub(r"\s", "_", f"{plain}-{attempt[:8]}"), digest(attempt)
        file, attempt = PurePosixPath(*folders, plain + suffix), identity
        while not self._claim(f"/{file}"):
            file, attempt = file.with_stem(f"{plain}-{attempt[:8]}"), digest(attempt)
        return replace(picture, file=str(file), stem=stem)

    def _claim(self, name: str) -> bool:
        """Names that differ only in case or in how accents are spelt are one file on a Mac."""
        folded = unicodedata.normalize("NFC", name).casefold()
        return self.db.execute("insert or ignore into names values (?)", [folded]).rowcount == 1


def _lot(picture: Picture) -> str:
    return digest(ascii(picture.group))


def _safe(name: str) -> str:
    """A name that every file system takes, and that is not hidden."""
    name = "".join(c if c.isprintable() and c not in '<>:"|?*' else "_" for c in name)
    return re.sub(r"^\.|^$", "_", name.encode()[:MAX_NAME_BYTES].decode(errors="ignore"))
