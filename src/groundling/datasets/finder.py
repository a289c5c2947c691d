"""Finds the file that a table means, however the table spells its name."""

import os
import posixpath
import re
import unicodedata
from pathlib import Path, PureWindowsPath

from groundling.datasets.downloads import remote_source
from groundling.datasets.example import SourceFile
from groundling.files import printable, respell_bytes
from groundling.media.addresses import is_address

# Where files are when a table gives their bare names.
_MEDIA_FOLDERS = ("images", "photos", "clips", "videos", "flickr30k-images", "Flicker8k_Dataset")
CAPTION_NUMBER = re.compile(r"#\d+$")  # as in "photo.jpg#0", which is how Flickr's captions begin


class Finder:
    """Finds files relative to one folder, looking each spelling up once."""

    def __init__(self, folder: Path, prefix: str = "") -> None:
        self._folder = folder
        self._prefix = prefix  # put before names, where a dataset has tables in several folders
        self._found: dict[str, SourceFile | None] = {}
        self._listings: dict[str, dict[str, tuple[str, bool] | None]] = {}
        self._moved_from: dict[str, str] = {}

    def find(self, spelling: str) -> SourceFile | None:
        """The source, named as on disk with forward slashes; None if there is no such file."""
        if is_address(spelling):
            return remote_source(spelling)
        if spelling not in self._found:
            found = self._look_up(spelling)
            if found is None and CAPTION_NUMBER.search(spelling):
                found = self._look_up(CAPTION_NUMBER.sub("", spelling))
            self._found[spelling] = found
        return self._found[spelling]

    def _look_up(self, spelling: str) -> SourceFile | None:
        name = posixpath.normpath(spelling.replace("\\", "/"))
        parts = name.split("/")
        # The listing comes first, since Windows and macOS also open "A.JPG" for "a.jpg", and one
        # file must have one name.
        found = self._loosely(parts)
        if found is None and os.path.isfile(path := self._folder / name):  # noqa: PTH113
            is_full = PureWindowsPath(name).anchor
            return SourceFile(path, printable(name if is_full else self._prefix + name))
        for usual in _MEDIA_FOLDERS:
            found = found or self._loosely([usual, *parts])
        if found is None and PureWindowsPath(name).anchor:
            # A full path from another machine: take the longest tail of it that is here.
            tails = (self._loosely(parts[at:]) for at in range(max(1, len(parts) - 32), len(parts)))
            found = next(filter(None, tails), None)
            if found and self._moved_from.setdefault(found, loose(name)) != loose(name):
                return None  # two different files must not become one
        return SourceFile(self._folder / found, printable(self._prefix + found)) if found else None

    def _loosely(self, parts: list[str]) -> str | None:
        """The path as it is spelled on disk, where each step matches loosely."""
        folder, found = "", None  # strings, since a `Path` a step would treble the time
        for part in parts:
            match = (part, False) if part == ".." else self._listing(folder).get(loose(part))
            if match is None:
                return None
            name, is_file = match
            folder, found = f"{folder}{name}/", folder + name if is_file else None
        return found

    def _listing(self, folder: str) -> dict[str, tuple[str, bool] | None]:
        """Loose name -> the name and whether it is a file's; None where two have that name."""
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            _, folders, files = next(os.walk(self._folder / folder), (None, [], []))
            for name, is_file in [(x, False) for x in folders] + [(x, True) for x in files]:
                listing[loose(name)] = None if loose(name) in listing else (name, is_file)
        return self._listings[folder]


def loose(name: str) -> str:
    """A name without regard to its case, its letters' width or the encoding of its accents."""
    # An archive from Windows can leave Latin-1 bytes in a name.
    name = respell_bytes(name, chr)
    return unicodedata.normalize("NFKC", name).casefold()
