"""A picture's names in exports: its own where that is safe and free, and the same for ever."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import PurePosixPath, PureWindowsPath

from groundling.backbones.cache import digest
from groundling.export.pictures import KEPT_SUFFIXES, Picture
from groundling.labelling.store import Db

MAX_NAME_BYTES = 200  # file systems allow 255, and a suffix or two follows


def free_names(db: Db, picture: Picture) -> tuple[str, str]:
    """A `file` and a `stem` that no other picture has, and that no folder is in the way of."""
    given = PureWindowsPath(picture.source)  # which splits at both kinds of slash
    salt = digest(ascii(picture.source), picture.frame)
    plain = _safe(given.stem) + ("" if picture.frame is None else f"-{picture.frame:06}")
    unspaced = re.sub(r"\s", "_", plain)  # VOC's lists split at spaces
    stem = next(x for x in _variants(unspaced, salt) if _holder(db, x) is None)

    folder = PurePosixPath("/")
    for part in [] if given.anchor else [_safe(x) for x in given.parts[:-1] if x != ".."]:
        folders = (folder / x for x in _variants(part, digest(part)))
        folder = next(x for x in folders if _holder(db, x) in (None, "folder"))
    suffix = PurePosixPath(picture.copy).suffix
    if KEPT_SUFFIXES.get(given.suffix.lower()) == KEPT_SUFFIXES[suffix]:
        suffix = given.suffix
    files = (folder / (x + suffix) for x in _variants(plain, salt))
    return str(next(x for x in files if _holder(db, x) is None).relative_to("/")), stem


def claim_names(db: Db, file: str, stem: str) -> None:
    path = PurePosixPath("/", file)
    rows = [
        (_folded(stem), stem),
        (_folded(path), stem),
        *((_folded(x), None) for x in path.parents),
    ]
    db.executemany("insert or ignore into names values (?, ?)", rows)


def _holder(db: Db, name: object) -> str | None:
    row = db.execute("select stem from names where name = ?", [_folded(name)]).fetchone()
    return row and ("file" if row["stem"] else "folder")


def _variants(name: str, salt: str) -> Iterator[str]:
    yield name
    while True:
        yield f"{name}-{salt[:8]}"
        salt = digest(salt)


def _folded(name: object) -> str:
    """Names that differ only in case or in how accents are spelt are one file on a Mac."""
    return unicodedata.normalize("NFC", str(name)).casefold()


def _safe(name: str) -> str:
    """A name that every file system takes, and that is not hidden."""
    name = "".join(c if c.isprintable() and c not in '<>:"|?*' else "_" for c in name)
    return re.sub(r"^\.|^$", "_", name.encode()[:MAX_NAME_BYTES].decode(errors="ignore"))
