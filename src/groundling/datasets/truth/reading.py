"""Reads DATA as a `Benchmark`, or as candidate boxes."""

import os
from collections import defaultdict
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path

import numpy as np

from groundling.datasets import locate, research
from groundling.datasets.columns import Columns
from groundling.datasets.example import Skipped
from groundling.datasets.label_files import find_label_files
from groundling.datasets.reading import nothing_found
from groundling.datasets.rows import NO_FILE
from groundling.datasets.splits import SplitChoice
from groundling.datasets.stacks import Stacks
from groundling.datasets.truth import activitynet, flickr30k, manifest, refcoco, youcook2
from groundling.datasets.truth.benchmark import NO_BOXES, Benchmark, Case
from groundling.datasets.truth.labels import as_benchmark, read_labels
from groundling.errors import GroundlingError
from groundling.media.clips import is_clip
from groundling.media.text_files import os_errors

_READERS = {
    "refcoco": refcoco.read,
    "flickr30k": flickr30k.read,
    "youcook2": youcook2.read,
    "activitynet": activitynet.read,
}
_CANDIDATE_READERS = {"refcoco": refcoco.candidates, "flickr30k": flickr30k.candidates}


def read_benchmark(
    data: str | PathLike,
    *,
    split: str | None = None,
    text_column: str | None = None,
    file_column: str | None = None,
    need_files: bool = True,
    default: tuple[str, ...] = ("val", "test"),
) -> Benchmark:
    """Read texts with their true boxes. Without `split`, the first of `default` that there is.

    `need_files=False` counts no case as missing, for those who bring released features instead.
    """
    path = Path(data)
    with os_errors(path):
        if layout := research.recognise(path, need_files):
            benchmark = _READERS[layout](path, split or ("train" if "train" in default else None))
        else:
            choice = SplitChoice(path, split, default)
            benchmark = _read_photos(path, choice, Columns(file_column, text_column))
    if need_files:
        is_file = cache(os.path.isfile)
        benchmark.missing = [x for x in benchmark.cases if not is_file(x.example.source.path)]
        benchmark.cases = [x for x in benchmark.cases if is_file(x.example.source.path)]
    absent = [Skipped(case.example.source.name, NO_FILE) for case in benchmark.missing]
    benchmark.skipped = list(dict.fromkeys(absent + benchmark.skipped))
    if not benchmark.cases:
        raise nothing_found(data, "photos or clips with true boxes", benchmark.skipped)
    return benchmark


def true_candidates(data: str | PathLike, split: str | None = None) -> dict[str, np.ndarray]:
    """Source name -> (N, 4): every annotated box of each photo, with no link to any text.

    With no `split`, the photos of all splits are there. Boxes are sorted, so that their order
    tells nothing.
    """
    path = Path(data)
    boxes: dict[str, list[np.ndarray]] = defaultdict(list)
    with os_errors(path):
        layout = research.recognise(path)
        if layout in _CANDIDATE_READERS:
            boxes = _CANDIDATE_READERS[layout](path, split)
        elif layout is None:
            for case in _read_photos(path, SplitChoice(path, split, ()), Columns()).cases:
                if not is_clip(case.example.source.path):
                    boxes[case.example.source.name] += [t.boxes for t in case.targets]
    joined = {name: np.concatenate([NO_BOXES, *found]) for name, found in boxes.items()}
    if not any(map(len, joined.values())):
        raise GroundlingError(f"{data} has no photos with true boxes to use as candidates.")
    return {name: np.unique(found, axis=0) for name, found in joined.items() if len(found)}


def _read_photos(path: Path, choice: SplitChoice, columns: Columns) -> Benchmark:
    """The chosen part of DATA's manifests, or else of its COCO, YOLO or VOC labels."""
    name, files = path.resolve().name if path.is_dir() else path.stem, find_label_files(path)
    if files and files.format != "manifest":
        return as_benchmark(read_labels(path, files, choice), name, choice.name)
    return _read_tables(path, name, choice, columns)


def _read_tables(path: Path, name: str, choice: SplitChoice, columns: Columns) -> Benchmark:
    """The chosen part of DATA's manifests."""
    tables = _tables(path, choice.asked, columns)
    parts = choice.narrow({table.part for table in tables})
    tables = [table for table in tables if table.part in parts]
    rows = (row for table in tables for row in table.examples(columns, need_text=True))
    kept = frozenset(choice.choose({row[0].split for row in rows if not isinstance(row, Skipped)}))

    benchmark, stacks = Benchmark(name, choice.name, "manifest", []), Stacks()
    for table in tables:
        part = manifest.read(replace(table, only=kept), name, choice.name, columns)
        benchmark.skipped += part.skipped
        for case in part.cases:
            try:
                benchmark.cases += _by_page(case, stacks)
            except GroundlingError as error:
                benchmark.skipped.append(Skipped(case.example.source.name, str(error)))
    return benchmark


def _tables(path: Path, split: str | None, columns: Columns) -> list[locate.CaptionTable]:
    if not path.is_dir():
        if not path.exists():
            raise GroundlingError(f"Cannot read {path}: no such file or folder.")
        return [locate.given_table(path)]
    if split and (table := locate.named_table(path, split)):
        return [table]
    if tables := locate.tables_under(path, split, columns, needed=True):
        return tables
    raise GroundlingError(f'{path} has no manifest with "truth", and no COCO, YOLO or VOC labels.')


def _by_page(case: Case, stacks: Stacks) -> list[Case]:
    """In a stack, a target is on the row's page, or on its own `frame`, or else on every page."""
    source = case.example.source
    pages = stacks.pages(source) if os.path.isfile(source.path) else [source]  # noqa: PTH113
    if pages[0].page is None or pages == [source]:
        return [replace(case, example=replace(case.example, source=pages[0]))]
    frames = [0 if source.page else target.frame or 0 for target in case.targets]
    if max(frames) >= len(pages):
        raise GroundlingError(f"it has no frame {max(frames)}")
    cases = []
    for frame, page in enumerate(pages):
        here = [target for target in case.targets if source.page or target.frame in (None, frame)]
        if targets := tuple(replace(target, frame=None) for target in here):
            cases.append(replace(case, example=replace(case.example, source=page), targets=targets))
    return cases
