"""Which photo a label is about. Tools keep the two in many layouts, and write stale paths."""

import os
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from operator import eq
from pathlib import Path

from groundling.datasets.example import SourceFile
from groundling.datasets.finder import loose
from groundling.datasets.folders import walk
from groundling.datasets.rows import NO_FILE
from groundling.datasets.splits import splits_by_path
from groundling.errors import GroundlingError
from groundling.files import printable
from groundling.media.photos import PHOTO_SUFFIXES


class PhotoIndex:
    """The photos under `root`, and then under each of `others`, by the stems of their names."""

    def __init__(self, root: Path, others: Sequence[Path] = ()) -> None:
        self.root = root
        self._next = PhotoIndex(others[0], others[1:]) if others else None

    def find(
        self, spelling: str, near: Path, split: str | None = None, any_split: bool = False
    ) -> SourceFile:
        """The photo with this name or stem whose path is most like it, and like the path `near`.

        A namesake in the folder of another `split` is not taken, or with `any_split` comes last.
        """
        *folders, name = _steps(spelling)
        around = set(_steps(os.path.relpath(near.parent, self.root)))

        def fits(source: SourceFile) -> bool:
            return not split or self.splits[source.name] in (None, split)

        def likeness(source: SourceFile) -> tuple[int, ...]:
            *steps, own_name = _steps(source.name)
            tail = sum(takewhile(bool, map(eq, steps[::-1], folders[::-1])))
            extra = len(around ^ set(steps))
            return tail, own_name == name, fits(source), len(around & set(steps)), -extra

        found = [x for x in self._by_stem.get(_stem(name), []) if any_split or fits(x)]
        found.sort(key=likeness, reverse=True)
        if len(found) > 1 and likeness(found[0]) == likeness(found[1]):
            raise GroundlingError(f"it could be about {found[0].name} or {found[1].name}")
        if found:
            return found[0]
        if self._next:
            return self._next.find(spelling, near, split, any_split)
        raise GroundlingError(NO_FILE)

    @cached_property
    def photos(self) -> list[SourceFile]:
        return [
            SourceFile(folder / name, printable((folder / name).relative_to(self.root).as_posix()))
            for folder, names in walk(self.root, into_runs=False)
            for name in names
            if os.path.splitext(name)[1].lower() in PHOTO_SUFFIXES  # noqa: PTH122
        ]

    @cached_property
    def splits(self) -> dict[str, str | None]:
        """A photo's name -> the split that its folders put it in."""
        return splits_by_path(source.name for source in self.photos)

    @cached_property
    def _by_stem(self) -> dict[str, list[SourceFile]]:
        by_stem = defaultdict(list)
        for source in self.photos:
            by_stem[_stem(loose(source.path.name))].append(source)
        return by_stem


def _steps(spelling: str) -> list[str]:
    return loose(spelling.strip()).replace("\\", "/").split("/")


def _stem(name: str) -> str:
    """Only a photo's suffix goes, since a stem such as "a_jpg.rf.5e1" has dots of its own."""
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix in PHOTO_SUFFIXES else name
