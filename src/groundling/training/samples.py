"""A dataset into the samples that the loop reads: encoded once, kept on disk, read lazily."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import overload

import numpy as np
from safetensors.numpy import load_file, save

from groundling.backbones.views import SHORTEST_SIDE
from groundling.datasets.example import Dataset, Skipped, Source
from groundling.datasets.frames import read_frames
from groundling.errors import GroundlingError
from groundling.methods.base import Inputs, Method, Sample, as_inputs
from groundling.progress import track


@dataclass(frozen=True)
class Item:
    """One photo or stretch of clip, with all its texts."""

    source: Source
    texts: tuple[str, ...]
    group: str


def gather_items(dataset: Dataset) -> list[Item]:
    texts = defaultdict(list)
    groups: dict[str, str] = {}
    for example in dataset.examples:
        texts[example.source].append(example.text)
        groups.setdefault(example.source.name, example.group)
    return [Item(source, tuple(said), groups[source.name]) for source, said in texts.items()]


class Prepared(Sequence[Inputs]):
    """Prepared samples in a folder, so that a dataset may be larger than memory."""

    def __init__(self, items: list[Item], files: list[Path]) -> None:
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
    items: Sequence[Item],
    method: Method,
    frames: int,
    folder: Path,
    candidates: Mapping[str, np.ndarray] | None = None,
) -> tuple[Prepared, list[Skipped], str]:
    """The usable samples, the unusable, and a hash of all that training will see.

    `candidates` holds xyxy pixel boxes by source name, for protocols that supply them.
    """
    folder.mkdir(parents=True, exist_ok=True)
    numbers = {group: n for n, group in enumerate(dict.fromkeys(item.group for item in items))}
    prepared, skipped, content = Prepared([], []), [], hashlib.sha256()
    for index, item in enumerate(track(items, "Encoding photos")):
        try:
            sample = _read_sample(item, method, frames, candidates)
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


def _read_sample(
    item: Item, method: Method, frames: int, candidates: Mapping[str, np.ndarray] | None
) -> Sample:
    texts = [phrases for text in item.texts if (phrases := method.phrases(text))]
    if not texts:
        raise GroundlingError("its text names nothing that could get a box")
    photos = [frame.photo for frame in read_frames(item.source, frames)]
    if any(method.encoder.key(photo) not in (method.encoder.cache or ()) for photo in photos):
        for photo in photos:
            photo.pixels(SHORTEST_SIDE)  # a damaged file fails here, and not inside a backbone
    if candidates is None:
        return Sample(photos, texts)
    if not len(boxes := candidates.get(item.source.name, np.zeros((0, 4)))):
        raise GroundlingError("it has no boxes to use as candidates")
    return Sample(photos, texts, (boxes / (photos[0].size * 2)).clip(0, 1).astype(np.float32))
