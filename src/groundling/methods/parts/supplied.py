"""Precomputed proposals and features, in place of pixels. Loading them runs no code."""

import math
import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
import torch

from groundling.backbones.cache import digest
from groundling.datasets.example import SourceFile
from groundling.datasets.research.youcook2 import caption_files, read_segments
from groundling.errors import GroundlingError
from groundling.media.text_files import expecting, os_errors, read_text
from groundling.methods.parts.regions import SuppliedFrame
from groundling.storage import StoredModel

RELEASED_WIDTH = 720  # of the frames that YouCook2-BB's proposals were found in


class FrameFeatures(NamedTuple):
    """The proposals and features of every frame of one photo, clip or segment."""

    size: tuple[int, int]
    times: np.ndarray  # (F,) seconds from the start of the whole clip
    boxes: np.ndarray  # (F, N, 4) xyxy pixels
    features: np.ndarray  # (F, N, D)
    identity: str  # changes when the file does

    def at(self, time: float) -> SuppliedFrame:
        """The nearest frame."""
        index = int(np.abs(self.times - time).argmin())
        name = digest(self.identity, index)
        return SuppliedFrame(self.size, self.boxes[index], self.features[index], name)


class Features:
    """A folder with NAME.npz for each photo or clip that a dataset calls NAME."""

    in_official_frame = False  # whether boxes are in a video dataset's resized frame

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._load = lru_cache(maxsize=1)(self._read_npz)  # a file's texts come together

    def read(self, source: SourceFile) -> FrameFeatures:
        return self._load(self.folder / f"{source.name}.npz")

    def frames(self, source: SourceFile, count: int) -> list[SuppliedFrame]:
        """As `read_frames`: a photo's one frame, or the middles of `count` equal parts."""
        every = self.read(source)
        if len(every.times) == 1:
            return [every.at(0)]
        start, end = source.start or 0.0, source.end or every.times.max()
        return [every.at(start + (part + 0.5) * (end - start) / count) for part in range(count)]

    def adapt(self, model: StoredModel, sources: Sequence[SourceFile]) -> StoredModel:
        """An untrained `model`, told that it reads these features, and how wide they are."""
        if model.weights:
            return model
        for source in sources:
            try:
                width = self.read(source).features.shape[2]
            except GroundlingError:  # training lists such files later, unless none can be read
                if source is sources[-1]:
                    raise
            else:
                return replace(model, facts={"region_width": width, "supplied_features": True})
        return model

    def _read_npz(self, path: Path) -> FrameFeatures:
        with _reading(path, "a features file"), np.load(path, allow_pickle=False) as file:
            boxes, features, (width, height) = file["boxes"], file["features"], file["size"]
            if boxes.ndim == 2:
                return _checked(path, (width, height), np.zeros(1), boxes[None], features[None])
            return _checked(path, (width, height), file["times"], boxes, features)


class ReleasedYouCook2(Features):
    """YouCook2-BB's own roi_box and roi_pooled_feat folders, with one frame a second."""

    in_official_frame = True

    def __init__(self, folder: Path, data: Path) -> None:
        super().__init__(folder)
        if not caption_files(data):
            raise GroundlingError(
                f"{folder} has YouCook2-BB's features, but {data} is not that set."
            )
        self._names = {
            example.source: (subset, f"{video}_{number:02d}")
            for subset in ("training", "validation", "testing")
            for (video, number), example in read_segments(data, subset).items()
        }
        self._proposals = cache(self._read_proposals)

    def read(self, source: SourceFile) -> FrameFeatures:
        if source not in self._names:
            raise GroundlingError("YouCook2's caption files do not list this segment")
        subset, name = self._names[source]
        path = self.folder / "roi_pooled_feat" / subset / f"{name}.pth"
        rows, all_boxes = self._proposals(subset)
        with _reading(path, "a segment's features with a row of proposals for each frame"):
            features = _read_tensor(path)
            frames = [rows[f"{name}_{frame + 1:04d}.jpg"] for frame in range(len(features))]
            boxes = all_boxes[frames] - 1  # the files count pixels from 1
            # They do not give the frame's height, but some proposal reaches its bottom or nearly.
            size = RELEASED_WIDTH, math.ceil(boxes[..., 3].max()) + 1
            times = (source.start or 0) + 0.5 + np.arange(len(features))
            return _checked(path, size, times, boxes, features)

    def _read_proposals(self, subset: str) -> tuple[dict[str, int], np.ndarray]:
        """Each frame's row, and (frames, 100, 4)."""
        path = self.folder / "roi_box" / f"{subset}-box-100.pth"
        names = read_text(path.with_suffix(".txt")).split(",")
        with _reading(path, "a file of proposals"):
            return {name.strip(): row for row, name in enumerate(names)}, _read_tensor(path)


def open_features(folder: str | PathLike, data: str | PathLike) -> Features:
    """The features in `folder`, for the dataset `data`."""
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise GroundlingError(f"There is no folder of features at {folder}.")
    is_released = (folder / "roi_box").is_dir()
    return ReleasedYouCook2(folder, Path(data)) if is_released else Features(folder)


def _read_tensor(path: Path) -> np.ndarray:
    try:
        return torch.load(path, map_location="cpu", weights_only=True).detach().float().numpy()
    except (pickle.UnpicklingError, RuntimeError) as error:
        raise ValueError("it is damaged, or holds more than a plain tensor") from error


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    with os_errors(path), expecting(path, kind):
        try:
            yield
        except (BadZipFile, EOFError) as error:
            raise ValueError("it is damaged") from error


def _checked(
    path: Path, size: tuple[int, int], times: np.ndarray, boxes: np.ndarray, features: np.ndarray
) -> FrameFeatures:
    fits = features.ndim == 3 and features.size and boxes.shape == (*features.shape[:2], 4)
    if not fits or times.shape != features.shape[:1]:
        raise ValueError(f"boxes {boxes.shape} and features {features.shape} do not fit its frames")
    if min(size) < 1 or not all(np.isfinite(each).all() for each in (times, boxes, features)):
        raise ValueError("its size is not positive, or a number is not finite")
    if (boxes[..., 2:] < boxes[..., :2]).any():
        raise ValueError("its boxes are not x1, y1, x2, y2")
    stamp = path.stat()
    identity = digest(path.name, stamp.st_size, stamp.st_mtime_ns)
    return FrameFeatures((int(size[0]), int(size[1])), times, boxes, features, identity)
