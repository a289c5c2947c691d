"""Scales the video datasets' boxes from their resized frames to the clips' own pixels."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from groundling.datasets.truth.benchmark import Case
from groundling.errors import GroundlingError
from groundling.media.clips import clip_size
from groundling.progress import track

_OFFICIAL_WIDTH = 720


def in_displayed_pixels(cases: list[Case]) -> list[Case]:
    """A case whose clip cannot be opened stays as it is."""
    size_of = cache(_size)
    return [
        _scaled(case, size_of(case.example.source.path)) for case in track(cases, "Opening clips")
    ]


def _size(path: Path) -> tuple[int, int] | None:
    try:
        return clip_size(path)
    except GroundlingError:
        return None


def _scaled(case: Case, size: tuple[int, int] | None) -> Case:
    if size is None:
        return case
    width, height = size
    official = case.official_size or (_OFFICIAL_WIDTH, round(_OFFICIAL_WIDTH * height / width))
    scale = official[0] / width, official[1] / height
    divisors = np.tile(scale, 2)
    targets = (replace(t, boxes=t.boxes / divisors) if len(t.boxes) else t for t in case.targets)
    return replace(case, targets=tuple(targets), official_size=official, official_scale=scale)
