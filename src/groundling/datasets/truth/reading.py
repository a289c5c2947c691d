"""DATA into a `Benchmark`, or into candidate boxes."""

from collections import defaultdict
from os import PathLike
from pathlib import Path

import numpy as np

from groundling.datasets import locate
from groundling.datasets.columns import Columns
from groundling.datasets.example import Skipped
from groundling.datasets.rows import NO_FILE
from groundling.datasets.truth.benchmark import Benchmark
from groundling.datasets.truth.manifest import manifest_cases
from groundling.errors import GroundlingError


def read_benchmark(data: str | PathLike, *, split: str | None = None) -> Benchmark:
    """Read texts with their true boxes."""
    path = Path(data)
    table = locate.split_table(path, split or "test") if path.is_dir() else path
    if table is None:
        raise GroundlingError(f"Found no true boxes in {data}.")
    benchmark = Benchmark(table.stem, split, "manifest", [])
    for case in manifest_cases(table, None if path.is_dir() else split, Columns()):
        if isinstance(case, Skipped):
            benchmark.skipped.append(case)
        elif case.example.source.path.is_file():
            benchmark.cases.append(case)
        else:
            benchmark.missing.append(case)
            benchmark.skipped.append(Skipped(case.example.source.name, NO_FILE))
    if not benchmark.cases:
        raise GroundlingError(f"Found no true boxes in {data}.")
    return benchmark


def true_candidates(data: str | PathLike, split: str | None = None) -> dict[str, np.ndarray]:
    """Source name -> (N, 4): every annotated box of each photo, with no link to any text."""
    boxes = defaultdict(list)
    for case in read_benchmark(data, split=split).cases:
        boxes[case.example.source.name] += [target.boxes for target in case.targets]
    return {name: np.unique(np.concatenate(found), axis=0) for name, found in boxes.items()}
