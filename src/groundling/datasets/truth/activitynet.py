"""The boxes of ActivityNet-Entities."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from groundling.datasets.research.activitynet import KIND, caption_files, read_segments
from groundling.datasets.truth.benchmark import NO_BOXES, Benchmark, Case, Target
from groundling.datasets.truth.videos import in_displayed_pixels
from groundling.media.text_files import expecting

_FRAMES = 10  # in each segment


def read(folder: Path, split: str | None) -> Benchmark:
    """A case for each segment that has an annotated word."""
    split = split or ("val" if caption_files(folder, "trainval") else "test")
    path, segments = read_segments(folder, split)
    cases = []
    with expecting(path, KIND):
        for example, number, record in segments:
            if targets := tuple(_targets(record)):
                cases.append(Case(example, targets, {"video": example.group, "segment": number}))
    return Benchmark("activitynet-entities", split, "activitynet", in_displayed_pixels(cases))


def _targets(record: dict[str, Any]) -> Iterator[Target]:
    labels: dict[int, str] = {}  # by token index
    boxes = defaultdict(list)  # by token index and frame
    for at, indices in enumerate(record["process_idx"]):
        for index, label in zip(indices, record["process_clss"][at], strict=True):
            labels.setdefault(index, label)
            if record["frame_ind"]:  # empty in the test skeleton
                boxes[index, record["frame_ind"][at]].append(record["process_bnd_box"][at])
    tokens, (start, end) = record["tokens"], record["timestamps"]
    # The text leaves out empty tokens, but indices count them.
    offsets = list(accumulate((len(token) + bool(token) for token in tokens), initial=0))
    for index, label in sorted(labels.items()):
        word = tokens[index]
        span = (offsets[index], offsets[index] + len(word)) if word else None
        for step in range(_FRAMES):
            found = boxes.get((index, step))
            shown = np.array(found, dtype=float).reshape(-1, 4) if found else NO_BOXES
            time = start + (step + 0.5) * (end - start) / _FRAMES
            yield Target(word or label, shown, span, label, None, time, index, step)
