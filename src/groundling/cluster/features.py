"""Fills the feature cache from a cluster, which leaves training little to do."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from groundling.backbones.cache import FeatureCache
from groundling.backbones.encoder import Encoder
from groundling.backbones.roles import Backbones
from groundling.backbones.runtime import choose_runtime
from groundling.backbones.views import decode
from groundling.cluster.work import run_on_ray
from groundling.datasets.example import SourceFile
from groundling.datasets.frames import read_frames
from groundling.errors import GroundlingError
from groundling.media.photos import Photo
from groundling.progress import track
from groundling.streams import batched, read_ahead


def encode_sources(
    sources: Iterable[SourceFile],
    frames: int,
    backbones: Backbones,
    runtime: str | None,
    address: str,
) -> None:
    """Put the features of `read_frames(source, frames)` in this machine's cache, for each source.

    Files that cannot be read are passed over: training names them when it meets them.
    """
    jobs = [replace(source, path=source.path.absolute()) for source in dict.fromkeys(sources)]
    if not jobs:
        return
    chosen, folder = choose_runtime(runtime), FeatureCache().folder.absolute()
    load = partial(_SourceEncoder, backbones.pinned(), chosen.name, chosen.precision, frames)
    folder.mkdir(parents=True, exist_ok=True)
    # Another machine may have a folder of its own by this name, but not this file in it.
    with tempfile.NamedTemporaryFile(dir=folder, prefix=".shared-") as proof:
        shared = [Path(proof.name), jobs[0].path.parent]
        done = run_on_ray(load, jobs, len(jobs), chosen, address, shared)
        for _ in track(done, "Encoding on Ray", len(jobs)):
            pass


class _SourceEncoder:
    def __init__(self, backbones: Backbones, runtime: str, precision: str, frames: int) -> None:
        self.cache, self.frames = FeatureCache(), frames
        self.encoder = Encoder(backbones, choose_runtime(runtime), self.cache)
        if self.encoder.runtime.precision != precision:
            raise GroundlingError(
                f"features would be {self.encoder.runtime.precision}, and training needs "
                f"{precision}. Use processors of one kind, or --runtime torch."
            )

    def __call__(self, sources: Iterable[SourceFile]) -> Iterator[None]:
        """Yields once for each source."""
        size = self.encoder.runtime.batch_size
        for batch in batched(read_ahead(self._new_photos, sources, depth=2 * size), size):
            self.encoder.prefetch([photo for photos in batch for photo in photos])
            yield from [None] * len(batch)

    def _new_photos(self, source: SourceFile) -> list[Photo]:
        try:
            photos = [frame.photo for frame in read_frames(source, self.frames)]
            photos = [photo for photo in photos if self.encoder.key(photo) not in self.cache]
            for photo in photos:
                decode(photo)
        except GroundlingError:
            return []
        return photos
