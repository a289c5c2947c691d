"""What the readers of COCO, YOLO and VOC labels have in common."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from groundling.boxes import Box
from groundling.datasets.example import SourceFile
from groundling.datasets.splits import splits_by_path


@dataclass
class Annotation:
    """The labels of one photo, as a file has them."""

    source: SourceFile
    split: str | None
    # The width and height that the boxes are measured in: (1, 1) for shares, None if not stated.
    size: tuple[float, float] | None
    boxes: list[tuple[str, Box]] = field(default_factory=list)  # each with its class


def splits_of(paths: Iterable[Path], root: Path, file_names: bool) -> dict[Path, str | None]:
    """The split that each label file's folders put it in, or with `file_names` its own name."""
    names = {path: Path(os.path.relpath(path, root)).as_posix() for path in paths}
    splits = splits_by_path(names.values(), file_names=file_names)
    return {path: splits[name] for path, name in names.items()}


def full_path(path: Path) -> Path:
    """With no "..", and with links left as they are, since datasets link their photos in."""
    return Path(os.path.normpath(path.absolute()))
