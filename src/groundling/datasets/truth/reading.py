"""DATA into a `Benchmark`, or into candidate boxes."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from os import PathLike
from pathlib import Path

import numpy as np

from groundling.datasets import locate, research
from groundling.datasets.columns import Columns
from groundling.datasets.example import Skipped
from groundling.datasets.reading import nothing_found
from groundling.datasets.rows import NO_FILE, no_such_split
from groundling.datasets.truth import activitynet, flickr30k, manifest, refcoco, youcook2
from groundling.datasets.truth.benchmark import NO_BOXES, Benchmark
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
) -> Benchmark:
    """Read texts with their true boxes. The default split is val, or else test.

    `need_files=False` counts no case as missing, for those who bring released features instead.
    """
    path = Path(data)
    with os_errors(path):
        if layout := research.recognise(path, need_files):
            benchmark = _READERS[layout](path, split)
        else:
            split, table = next(_tables(path, [split] if split else ["val", "test"], split))
            name = path.resolve().name if path.is_dir() else path.stem
            benchmark = manifest.read(table, name, split, Columns(file_column, text_column))
    if need_files:
        is_file = cache(os.path.isfile)
        cases, benchmark.cases = benchmark.cases, []
        for case in cases:
            (benchmark.cases if is_file(case.example.source.path) else benchmark.missing).append(
                case
            )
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
            for _, table in _tables(path, [split] if split else ["train", "val", "test"], split):
                for case in manifest.read(table, "", split, Columns()).cases:
                    if not is_clip(case.example.source.path):
                        boxes[case.example.source.name] += [t.boxes for t in case.targets]
    joined = {name: np.concatenate([NO_BOXES, *found]) for name, found in boxes.items()}
    if not any(map(len, joined.values())):
        raise GroundlingError(f"{data} has no photos with true boxes to use as candidates.")
    return {name: np.unique(found, axis=0) for name, found in joined.items() if len(found)}


def _tables(
    path: Path, parts: list[str], split: str | None
) -> Iterator[tuple[str | None, locate.Table]]:
    """At least one table, each with its split: those named for `parts`, or else the only one."""
    if not path.is_dir():
        if not path.exists():
            raise GroundlingError(f"Cannot read {path}: no such file or folder.")
        yield split, locate.Table(path, split=split)
    elif named := [(part, table) for part in parts if (table := locate.split_table(path, part))]:
        yield from named
    elif table := locate.lone_table(path, split):
        yield split, table
    elif split:
        raise no_such_split(path, split)
    else:
        raise GroundlingError(f'{path} is no known dataset, and has no manifest with "truth".')
