"""Prepares the samples that the loop reads: encoded once, kept on disk and read lazily."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, overload

import numpy as np
from safetensors.numpy import load_file, save

from groundling.backbones.encoder import Encoder
from groundling.backbones.views import decode
from groundling.cancellation import raise_if_cancelled
from groundling.datasets.example import Dataset, Skipped, SourceFile
from groundling.datasets.frames import read_frames
from groundling.errors import GroundlingError
from groundling.media.clips import is_clip
from groundling.media.photos import Photo
from groundling.methods.base import Inputs, Method, Sample, as_inputs
from groundling.progress import track
from groundling.supervision import Supervision

if TYPE_CHECKING:
    from groundling.methods.parts.supplied import Features

# What people have boxed. A clip's frame is a source that starts and ends at its time.
Boxed = Mapping[SourceFile, Sequence[Supervision]]


@dataclass(frozen=True)
class TrainingItem:
    """One photo or stretch of clip, with all its texts."""

    source: SourceFile
    texts: tuple[str, ...]
    group: str
    boxed: tuple[Supervision, ...] = ()


def gather_items(dataset: Dataset, boxed: Boxed | None = None) -> list[TrainingItem]:
    texts = defaultdict(list)
    groups: dict[str, str] = {}
    for example in dataset.examples:
        texts[example.source].append(example.text)
        groups.setdefault(example.source.name, example.group)
    items = [
        TrainingItem(source, tuple(said), groups[source.name]) for source, said in texts.items()
    ]
    return _with_boxes(items, boxed) if boxed else items


def _with_boxes(items: list[TrainingItem], boxed: Boxed) -> list[TrainingItem]:
    """Two files may call one photo by different names, so photos are matched by their paths."""

    def place(source: SourceFile) -> SourceFile:
        return replace(source, path=source.path.resolve(), name="")

    placed = {place(item.source): item for item in items}
    groups = {source.path: item.group for source, item in placed.items() if not source.member}
    for source, known in boxed.items():
        key = place(source)
        item = placed.get(key) or TrainingItem(source, (), groups.get(key.path, source.name))
        placed[key] = replace(item, boxed=(*item.boxed, *known))
    return list(placed.values())


class Prepared(Sequence[Inputs]):
    """Prepared samples in a folder, so that a dataset may be larger than memory."""

    def __init__(self, items: list[TrainingItem], files: list[Path]) -> None:
        self.items, self.files = items, files

    def __len__(self) -> int:
        return len(self.files)

    @overload
    def __getitem__(self, index: int) -> Inputs: ...
    @overload
    def __getitem__(self, index: slice) -> "Prepared": ...
    def __getitem__(self, index: int | slice) -> "Inputs | Prepared":
        if isinstance(index, slice):
            return Prepared(self.items[index], self.files[index])
        return as_inputs(load_file(self.files[index]))

    def split(self, share: float, seed: int) -> tuple["Prepared", "Prepared"]:
        """Samples to train on and samples to hold out, with every group wholly on one side."""
        groups = sorted({item.group for item in self.items})
        if len(groups) < 2:
            raise GroundlingError(
                "Training needs texts on at least two photos, clips or groups, to hold one out."
            )
        # Two held-out groups, where they can be spared, give each other negatives.
        count = min(max(round(share * len(groups)), 2), len(groups) // 2)
        held_out = {groups[i] for i in np.random.default_rng(seed).permutation(len(groups))[:count]}

        def side(is_held_out: bool) -> Prepared:
            rows = [i for i, x in enumerate(self.items) if (x.group in held_out) == is_held_out]
            return Prepared([self.items[i] for i in rows], [self.files[i] for i in rows])

        return side(False), side(True)


def prepare_samples(
    items: Sequence[TrainingItem],
    method: Method,
    frames: int,
    folder: Path,
    candidates: Mapping[str, np.ndarray] | None = None,
    features: "Features | None" = None,
) -> tuple[Prepared, list[Skipped], str]:
    """The usable samples, the unusable, and a hash of all that training will see.

    `candidates` holds xyxy pixel boxes by source name, for protocols that supply them.
    """
    folder.mkdir(parents=True, exist_ok=True)
    numbers = {group: n for n, group in enumerate(dict.fromkeys(item.group for item in items))}
    prepared, skipped, content = Prepared([], []), [], hashlib.sha256()

    def photos_of(item: TrainingItem) -> Sequence[Photo]:
        if features:
            return features.frames(item.source, frames)
        return _decode(item.source, frames, method.encoder)

    # A caller's boxes are described one photo at a time, so only detection gains from batches.
    if method.encoder.runtime.batch_size > 1 and candidates is None and features is None:
        readings = _in_batches(items, frames, photos_of, method.encoder)
    else:
        readings = (partial(photos_of, item) for item in items)
    for index, item in enumerate(track(items, "Encoding photos")):
        raise_if_cancelled()
        try:
            sample = _read_sample(item, method, next(readings), candidates)
        except GroundlingError as error:
            skipped.append(Skipped(item.source.name, str(error)))
            continue
        arrays = method.prepare(sample) | {"group": np.array(numbers[item.group])}
        path = folder / f"{index}.safetensors"
        path.write_bytes(save({name: np.array(a, order="C") for name, a in arrays.items()}))
        given = None if sample.given is None else sample.given.tobytes()
        seen = [photo.digest for photo in sample.frames], item.texts, item.group, given
        content.update(ascii(seen).encode())
        prepared.items.append(item)
        prepared.files.append(path)
    return prepared, skipped, content.hexdigest()


def _decode(source: SourceFile, frames: int, encoder: Encoder) -> list[Photo]:
    photos = [frame.photo for frame in read_frames(source, frames)]
    if any(encoder.key(photo) not in (encoder.cache or ()) for photo in photos):
        for photo in photos:
            decode(photo)
    return photos


def _in_batches(
    items: Sequence[TrainingItem],
    frames: int,
    decode: Callable[[TrainingItem], Sequence[Photo]],
    encoder: Encoder,
) -> Iterator[Callable[[], Sequence[Photo]]]:
    """For each item, a call that gives its encoded photos or raises. Threads decode ahead."""
    photos_each = frames if any(is_clip(item.source.path) for item in items) else 1
    size = -(-encoder.runtime.batch_size // photos_each)
    with ThreadPoolExecutor() as pool:
        ahead = [pool.submit(decode, item) for item in items[:size]]
        for start in range(size, len(items) + size, size):
            batch, ahead = ahead, [pool.submit(decode, x) for x in items[start : start + size]]
            encoder.prefetch([p for each in batch if not each.exception() for p in each.result()])
            yield from (each.result for each in batch)


def _read_sample(
    item: TrainingItem,
    method: Method,
    read: Callable[[], Sequence[Photo]],
    candidates: Mapping[str, np.ndarray] | None,
) -> Sample:
    texts = [phrases for text in item.texts if (phrases := method.training_phrases(text))]
    if not texts and not method.learns_names:  # a photo that names nothing is a negative
        raise GroundlingError("its text names nothing that could get a box")
    photos = read()
    return Sample(photos, texts, given_boxes(item, photos, candidates))


def given_boxes(
    item: TrainingItem, photos: Sequence[Photo], candidates: Mapping[str, np.ndarray] | None
) -> np.ndarray | None:
    if candidates is None:
        return None
    if not len(boxes := candidates.get(item.source.name, np.zeros((0, 4)))):
        raise GroundlingError("it has no boxes to use as candidates")
    return (boxes / (photos[0].size * 2)).clip(0, 1).astype(np.float32)
