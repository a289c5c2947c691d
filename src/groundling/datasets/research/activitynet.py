"""ActivityNet-Entities (Zhou et al. 2019).

The test boxes are withheld, so papers halve the validation videos: "val-half:SEED" and
"test-half:SEED" are the two halves.
"""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from groundling.datasets.example import Example, Skipped
from groundling.datasets.research.videos import Videos, annotation_files, needed_file, subset_named
from groundling.datasets.rows import NO_CAPTION
from groundling.media.text_files import expecting, read_json

KIND = "ActivityNet-Entities' cleaned annotation file"
_STEM = "anet_entities_cleaned_class_thresh50"
_SPLITS = ("train", "val", "test", "val-half:SEED", "test-half:SEED")


class Segment(NamedTuple):
    """A sentence about a stretch of one video."""

    example: Example
    id: int
    record: dict[str, Any]  # as in the file


def caption_files(folder: Path, part: str = "*") -> list[Path]:
    """The cleaned annotation files."""
    return annotation_files(folder, f"{_STEM}_{part}.json")


def read_examples(folder: Path, split: str | None) -> Iterator[Example | Skipped]:
    """Sentences share a file with the boxes; only tokens and times leave this function."""
    for example, number, _ in read_segments(folder, split or "train")[1]:
        yield example if example.text else Skipped(f"{example.group}, segment {number}", NO_CAPTION)


def read_segments(folder: Path, split: str) -> tuple[Path, list[Segment]]:
    """The file that holds a split, and the split's segments in order."""
    half = re.fullmatch(r"(val|test)-half(?::(\d{1,18}))?", split)
    subset = "validation" if half else subset_named(folder, split, _SPLITS)
    path = needed_file(
        folder, f"{_STEM}_{'test_skeleton' if subset == 'testing' else 'trainval'}.json"
    )
    ids = None
    if subset != "testing":  # the test file holds that split alone
        listing = needed_file(folder, "split_ids_anet_entities.json")
        with expecting(listing, "a list of video ids for each split"):
            ids = sorted({video.strip() for video in read_json(listing)[subset]})
        if half:
            # Ordered by a hash, which unlike a random generator is the same in every version.
            seed = int(half[2] or 0)
            ids.sort(key=lambda video: hashlib.sha256(f"{seed} {video!a}".encode()).digest())
            ids = ids[: len(ids) // 2] if half[1] == "val" else ids[len(ids) // 2 :]
    videos, segments = Videos(folder), []
    with expecting(path, KIND):
        annotations = read_json(path)["annotations"]
        for video in sorted(annotations.keys() if ids is None else annotations.keys() & ids):
            records = annotations[video]["segments"]
            for key in sorted(records, key=int):
                start, end = records[key]["timestamps"]
                text = " ".join(filter(None, records[key]["tokens"]))
                segments.append(
                    Segment(videos.example(video, start, end, text), int(key), records[key])
                )
    return path, segments
