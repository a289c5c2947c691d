"""Which files hold boxes, and in what format. Nothing here reads a box: `truth` does that."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from groundling.datasets import research
from groundling.datasets.folders import walk
from groundling.datasets.splits import named_split
from groundling.errors import GroundlingError
from groundling.media.text_files import open_text

LabelFormat = Literal["manifest", "coco", "jsonl", "yolo", "voc"]

_PROBED_FILES = 20  # of one suffix in each folder
_HEAD = 2**16  # characters
_YOLO_LINE = re.compile(r"\d+(\.0*)?([ \t,]+-?\d*\.?\d+(e-?\d+)?){4,}\s*?$", re.MULTILINE)
_TRUTH_COLUMN = re.compile(r'"truth"\s*:|\A[^\n]*(^|[,;\t])"?truth"?([,;\t]|$)', re.MULTILINE)


class LabelFiles(NamedTuple):
    format: LabelFormat
    paths: list[Path]


def find_label_files(path: Path, only: LabelFormat | None = None) -> LabelFiles | None:
    """The boxes that `path` is or holds. Of several formats, the first listed above wins."""
    if not path.is_dir():
        if path.suffix.lower() in (".yaml", ".yml"):
            return LabelFiles("yolo", [path])
        format = _format_of(path) if path.is_file() else None
        return LabelFiles(format, [path]) if format else None
    found: dict[LabelFormat | None, list[Path]] = {}
    for folder, names in walk(path, into_runs=False):
        for suffix in (".jsonl", ".csv", ".tsv", ".json"):
            for name in _with_suffix(names, suffix)[:_PROBED_FILES]:
                found.setdefault(_format_of(folder / name), []).append(folder / name)
        # These formats have a file for each photo, so a few speak for their whole folder.
        for suffix in (".txt", ".xml"):
            files = [folder / name for name in _with_suffix(names, suffix)]
            probed = islice(filter(_has_content, files), _PROBED_FILES)
            if format := next(filter(None, map(_format_of, probed)), None):
                found.setdefault(format, []).extend(files)
    formats = [only] if only else get_args(LabelFormat)
    return next((LabelFiles(each, found[each]) for each in formats if each in found), None)


def boxes_to_train_on(data: Path) -> Path | None:
    """What `--boxes` could name in DATA. A manifest of a test part is not for training."""
    if research.recognise(data, False) or not (files := find_label_files(data)):
        return None
    if files.format != "manifest" or data.is_file():
        return data
    steps = {path: path.relative_to(data).with_suffix("").parts for path in files.paths}
    return next((x for x in steps if not {"val", "test"} & set(map(named_split, steps[x]))), None)


def _with_suffix(names: Iterable[str], suffix: str) -> list[str]:
    return [name for name in names if name.lower().endswith(suffix)]


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _format_of(path: Path) -> LabelFormat | None:
    suffix = path.suffix.lower()
    if suffix not in (".jsonl", ".csv", ".tsv", ".json", ".txt", ".xml"):
        return None
    with suppress(GroundlingError), open_text(path) as file:
        head = file.read(_HEAD)
        if suffix == ".txt":
            return "yolo" if _YOLO_LINE.match(head.lstrip()) else None
        if suffix == ".xml":
            return "voc" if re.search(r"<annotation[\s>]", head) else None
        if _TRUTH_COLUMN.search(head):
            return "manifest"
        if suffix == ".jsonl" and re.search(r'"objects"\s*:\s*\[', head):
            return "jsonl"
        if suffix == ".json" and head.lstrip().startswith("{"):
            content = head + file.read()  # COCO's own files list the categories last
            keys = ("images", "annotations", "categories", "bbox")
            return "coco" if all(f'"{key}"' in content for key in keys) else None
    return None
