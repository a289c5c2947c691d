"""Photos into candidate regions, and texts into vectors, through the sources and the caches."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from groundling.backbones.cache import Arrays, FeatureCache, VocabularyCache, digest
from groundling.backbones.mask_source import MaskSource
from groundling.backbones.memory import KeyedLocks, Memory
from groundling.backbones.regions import Regions
from groundling.backbones.roles import Backbones
from groundling.backbones.runtime import Runtime
from groundling.backbones.source import CropSource, Scene, Source, TextSource
from groundling.backbones.sources import family_of
from groundling.backbones.views import CROP_SIDE, FULL, WHOLE, Detail, View
from groundling.media.photos import Photo
from groundling.streams import batched

# Raise when anything between a photo's bytes and its regions changes.
PREPROCESSING_VERSION = 2

SCENE_BYTES = 48 * 2**20  # for a GPU's batch of photos, or the tiles of one
TEXT_BYTES = 64 * 2**20  # for about 20,000 texts in each tower


class Encoder:
    """The frozen backbones. Each loads on first use, so cached features need none of them.

    Threads may share one. They wait for each other only when they ask about the same photo.
    """

    def __init__(
        self,
        backbones: Backbones,
        runtime: Runtime,
        cache: FeatureCache | None = None,
        remembered_bytes: int = 128 * 2**20,
    ) -> None:
        self.backbones, self.runtime, self.cache = backbones, runtime, cache
        detr = backbones.detr and backbones.detr.identity
        self.identity = digest(
            (backbones.owl.identity, detr, backbones.siglip.identity),
            runtime.precision,
            PREPROCESSING_VERSION,
        )
        self._features = Memory(remembered_bytes)
        self._scenes, self._texts = Memory(SCENE_BYTES), Memory(TEXT_BYTES)
        self._locks = KeyedLocks()
        self._sources: dict[str, Source] = {}

    @property
    def semantic(self) -> TextSource:
        """The open-vocabulary detector, behind `Regions.semantic`, `shift` and `scale`."""
        return self._source("owl")

    @property
    def detector(self) -> Source | None:
        """The detector of fixed classes, behind `Regions.confidence` and `label`."""
        return self._source("detr") if self.backbones.detr else None

    @property
    def appearance(self) -> CropSource:
        """The image-text model, behind `Regions.appearance` and crops."""
        return self._source("siglip")

    @property
    def masker(self) -> MaskSource:
        """The mask model. No region depends on it, so it is not among `sources`."""
        return self._source("sam")

    @property
    def sources(self) -> list[Source]:
        return [source for source in (self.semantic, self.detector, self.appearance) if source]

    @cached_property
    def labels(self) -> list[str]:
        """The names of the detector's classes, by `Regions.label`."""
        return self.detector.labels if self.detector else []

    def key(
        self,
        photo: Photo,
        view: View = WHOLE,
        given: np.ndarray | None = None,
        detail: Detail = FULL,
    ) -> str:
        """The name of these regions in the cache."""
        boxes = None if given is None else given.astype(np.float32).tobytes()
        return digest(self.identity, photo.digest, view, boxes, *(() if detail == FULL else detail))

    def regions(
        self,
        photo: Photo,
        view: View = WHOLE,
        given: np.ndarray | None = None,
        detail: Detail = FULL,
    ) -> Regions:
        """Candidates in a view, as shares of it. `given` (G, 4) are the caller's own."""
        key = self.key(photo, view, given, detail)
        with self._locks[photo.digest]:
            return Regions(**self._regions({key: (photo, view)}, given, detail)[key])

    def regions_in(self, photo: Photo, views: Sequence[View], detail: Detail) -> list[Regions]:
        """`regions` for several views, in batches."""
        keys = [self.key(photo, view, None, detail) for view in views]
        wanted = {key: (photo, view) for key, view in zip(keys, views, strict=True)}
        with self._locks[photo.digest]:
            found = self._regions(wanted, None, detail)
        return [Regions(**found[key]) for key in keys]

    def prefetch(self, photos: Sequence[Photo], detail: Detail = FULL) -> None:
        """Encode several photos in batches, which a GPU needs, ready for `regions`."""
        views = {self.key(photo, detail=detail): (photo, WHOLE) for photo in photos}
        self._regions({k: view for k, view in views.items() if not self._has(k)}, None, detail)

    def scenes(self, source: Source, views: Sequence[tuple[Photo, View]]) -> list[Scene]:
        """What one source sees in each view. The last few are remembered."""
        keys = [digest(source.role, source.scale, photo.digest, view) for photo, view in views]
        scenes = self._scenes.results(dict(zip(keys, views, strict=True)), source.see)
        return [scenes[key] for key in keys]

    def patches(self, photo: Photo, view: View, detail: Detail) -> np.ndarray:
        """(rows, columns, E) fp16 embeddings of a view's patches, like `Regions.appearance`."""
        source = self.appearance.scaled(detail.appearance)

        def embed(views: list[tuple[Photo, View]]) -> list[Arrays]:
            return [{"patches": source.embed_patches(each)} for each in self.scenes(source, views)]

        key = digest(self.identity, photo.digest, view, "patches", detail.appearance)
        with self._locks[photo.digest]:
            return self._features.results({key: (photo, view)}, embed, self.cache)[key]["patches"]

    def crops(self, photo: Photo, boxes: np.ndarray, side: int = CROP_SIDE) -> np.ndarray:
        """(N, 4) shares -> (N, E) fp16 embeddings of each box, cut out and looked at alone."""
        if not len(boxes):
            return self.regions(photo).appearance[:0]

        def embed(new: list[np.ndarray]) -> list[Arrays]:
            embeddings = self.appearance.embed_crops(photo, np.array(new), side)
            return [{"crop": embedding.astype(np.float16)} for embedding in embeddings]

        names = [box.astype(np.float32).tobytes() for box in boxes]
        keys = [digest(self.identity, photo.digest, side, name) for name in names]
        with self._locks[photo.digest]:
            found = self._features.results(dict(zip(keys, boxes, strict=True)), embed, self.cache)
        return np.array([found[key]["crop"] for key in keys])

    def semantic_text(self, texts: Sequence[str], keep: bool = False) -> np.ndarray:
        """(len(texts), D) unit vectors, to compare with `Regions.semantic`.

        `keep` stores the list on disk for later processes. It is for the program's own fixed
        lists, such as `labels`, and never for what a user asked.
        """
        return self._embed(self.semantic, texts, keep)

    def appearance_text(self, texts: Sequence[str], keep: bool = False) -> np.ndarray:
        """As `semantic_text`, to compare with `Regions.appearance` and with crops."""
        return self._embed(self.appearance, texts, keep)

    def prepare(self) -> None:
        """Download, convert and load everything now."""
        for source in self.sources:
            source.prepare()

    def _source(self, role: str) -> Any:
        with self._locks[role]:
            if role not in self._sources:
                checkpoint = getattr(self.backbones, role)
                self._sources[role] = family_of(checkpoint, role)(checkpoint, self.runtime)
            return self._sources[role]

    def _has(self, key: str) -> bool:
        return key in self._features or (self.cache is not None and key in self.cache)

    def _embed(self, source: TextSource, texts: Sequence[str], keep: bool) -> np.ndarray:
        tower = source.role, source.checkpoint.identity, self.runtime.precision
        if keep and texts:
            key = digest(tower, list(texts))
            lists = self._texts.results(
                {key: texts}, lambda _: [{"texts": source.embed_texts(texts)}], VocabularyCache()
            )
            return lists[key]["texts"].copy()
        keys = [digest(tower, text) for text in texts]
        found = self._texts.results(
            dict(zip(keys, texts, strict=True)),
            lambda new: [{"text": vector} for vector in source.embed_texts(new)],
            self.cache,
        )
        return np.array([found[key]["text"] for key in keys])

    def _regions(
        self, views: dict[str, tuple[Photo, View]], given: np.ndarray | None, detail: Detail
    ) -> dict[str, Arrays]:
        def compute(new: list[tuple[Photo, View]]) -> Iterator[Arrays]:
            sources = self.semantic, self.detector, self.appearance
            for batch in batched(new, self.runtime.batch_size):
                seen = {
                    source: self.scenes(source.scaled(scale), batch)
                    for source, scale in zip(sources, detail, strict=True)
                    if source and scale
                }
                for index in range(len(batch)):
                    yield self._combine({s: scenes[index] for s, scenes in seen.items()}, given)

        return self._features.results(views, compute, self.cache)

    def _combine(self, scenes: dict[Source, Scene], given: np.ndarray | None) -> Arrays:
        """The caller's boxes or else the detector's, then the semantic source's, all described."""
        semantic, detector, appearance = self.semantic, self.detector, self.appearance
        first = _undetected(np.zeros((0, 4)) if given is None else given)
        if detector in scenes:
            scene = scenes[detector]
            first |= detector.offer(scene) if given is None else detector.describe(scene, given)
        if given is not None:
            first["confidence"] = np.ones(len(given), np.float32)
        arrays = first | semantic.describe(scenes.get(semantic, {}), first["boxes"])
        if semantic in scenes:
            offered = semantic.offer(scenes[semantic])
            rest = _undetected(offered["boxes"]) | offered
            arrays = {name: np.concatenate([arrays[name], rest[name]]) for name in arrays}
        boxes = arrays["boxes"] = arrays["boxes"].astype(np.float32)
        choosable = np.arange(len(boxes)) < len(boxes if given is None else given)
        return arrays | appearance.describe(scenes[appearance], boxes) | {"choosable": choosable}


def _undetected(boxes: np.ndarray) -> Arrays:
    count = len(boxes)
    return {"boxes": boxes, "confidence": np.zeros(count, np.float32), "label": np.full(count, -1)}
