"""File names as tables spell them into the files that they mean."""

import os
import posixpath
import re
import unicodedata
from pathlib import Path, PureWindowsPath

from groundling.datasets.example import Source, printable

# Where files are when a table gives their bare names.
_MEDIA_FOLDERS = ("images", "photos", "clips", "videos", "flickr30k-images", "Flicker8k_Dataset")
CAPTION_NUMBER = re.compile(r"#\d+$")  # as in "photo.jpg#0", which is how Flickr's captions begin


class Finder:
    """Finds files relative to one folder, looking each spelling up once."""

    def __init__(self, folder: Path, prefix: str = "") -> None:
        self._folder = folder
        self._prefix = prefix  # put before names, where a dataset has tables in several folders
        self._found: dict[str, Source | None] = {}
        self._listings: dict[Path, dict[str, str | None]] = {}
        self._moved_from: dict[str, str] = {}

    def find(self, spelling: str) -> Source | None:
        """The source, named as on disk with forward slashes; None if there is no such file."""
        if spelling not in self._found:
            found = self._look_up(spelling)
            if found is None and CAPTION_NUMBER.search(spelling):
                found = self.find(CAPTION_NUMBER.sub("", spelling))
            self._found[spelling] = found
        return self._found[spelling]

    def _look_up(self, spelling: str) -> Source | None:
        name = posixpath.normpath(spelling.replace("\\", "/"))
        name = spelling if name == spelling else name  # one string in memory, not two
        if os.path.isfile(path := self._folder / name):  # noqa: PTH113 (false for impossible names)
            return Source(
                path, printable(name if PureWindowsPath(name).anchor else self._prefix + name)
            )
        parts = name.split("/")
        found = self._loosely(parts)
        for usual in _MEDIA_FOLDERS:
            found = found or self._loosely([usual, *parts])
        if found is None and PureWindowsPath(name).anchor:
            # A full path from another machine: take the longest tail of it that is here.
            tails = (self._loosely(parts[at:]) for at in range(max(1, len(parts) - 32), len(parts)))
            found = next(filter(None, tails), None)
            if found and self._moved_from.setdefault(found, loose(name)) != loose(name):
                return None  # two different files must not become one
        return Source(self._folder / found, printable(self._prefix + found)) if found else None

    def _loosely(self, parts: list[str]) -> str | None:
        """The path as it is spelled on disk, where each step matches loosely."""
        folder, actual = self._folder, []
        for part in parts:
            match = part if part == ".." else self._listing(folder).get(loose(part))
            if match is None:
                return None
            folder /= match
            actual.append(match)
        return "/".join(actual) if os.path.isfile(folder) else None  # noqa: PTH113

    def _listing(self, folder: Path) -> dict[str, str | None]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            _, folders, files = next(os.walk(folder), (None, [], []))
            for name in folders + files:
                listing[loose(name)] = None if loose(name) in listing else name
        return self._listings[folder]


def loose(name: str) -> str:
    """A name as Windows and macOS compare it: whatever the case and the encoding of accents."""
    # An archive from Windows can leave its Latin-1 bytes in a name, which Python keeps as these.
    name = re.sub("[\udc80-\udcff]", lambda found: chr(ord(found[0]) & 0xFF), name)
    return unicodedata.normalize("NFC", name).casefold()
