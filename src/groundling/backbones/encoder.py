"""Photos into candidate regions, through the frozen backbones and the caches."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from cachetools import LRUCache
from PIL import Image

from groundling.backbones.cache import Arrays, FeatureCache, digest
from groundling.backbones.checkpoints import Backbones
from groundling.backbones.pooling import patch_weights
from groundling.backbones.proposals import corners, owl_boxes, owl_square
from groundling.backbones.regions import Regions
from groundling.backbones.runtime import Network, Runtime
from groundling.backbones.text import TextEncoder
from groundling.backbones.views import CROP_SIDE, WHOLE, View, crop_pixels, view_pixels
from groundling.boxes import iou, suppress_overlaps
from groundling.media.photos import Photo
from groundling.streams import batched

# Raise when anything between a photo's bytes and its regions changes.
PREPROCESSING_VERSION = 1

MAX_DETECTIONS = 32
MIN_DETECTION_CONFIDENCE = 0.1


@dataclass(frozen=True)
class _Scene:
    """What the backbones saw in one view. It can describe any box without running them again."""

    owl: list[np.ndarray]  # boxes (N, 4), embeddings (N, D), shift (N,), scale (N,)
    detections: tuple[np.ndarray, np.ndarray, np.ndarray]  # boxes, confidences and labels
    patches: np.ndarray  # (rows, columns, E), from SigLIP


class Encoder:
    """The frozen backbones. Each loads on first use, so cached features need none of them."""

    def __init__(
        self,
        backbones: Backbones,
        runtime: Runtime,
        cache: FeatureCache | None = None,
        remembered_bytes: int = 128 * 2**20,
    ) -> None:
        self.backbones, self.runtime, self.cache = backbones, runtime, cache
        self._semantic_text = TextEncoder("owl", backbones.owl, runtime)
        self._appearance_text = TextEncoder("siglip", backbones.siglip, runtime)
        detr = backbones.detr and backbones.detr.identity
        self.identity = digest(
            (backbones.owl.identity, detr, backbones.siglip.identity),
            runtime.precision,
            PREPROCESSING_VERSION,
        )
        self._networks: dict[str, Network] = {}
        self._scenes: LRUCache[tuple[str, View], _Scene] = LRUCache(4)
        self._recent: LRUCache[str, Arrays] = LRUCache(
            remembered_bytes, lambda arrays: sum(array.nbytes for array in arrays.values())
        )
        self._lock = threading.RLock()

    def key(self, photo: Photo, view: View = WHOLE, given: np.ndarray | None = None) -> str:
        """The name of these regions in the cache."""
        boxes = None if given is None else given.astype(np.float32).tobytes()
        return digest(self.identity, photo.digest, view, boxes)

    def regions(self, photo: Photo, view: View = WHOLE, given: np.ndarray | None = None) -> Regions:
        """Candidates in a view, as shares of it. `given` (G, 4) are the caller's own."""
        key = self.key(photo, view, given)
        return Regions(**self._cached(key, lambda: self._describe(self._scene(photo, view), given)))

    def prefetch(self, photos: Sequence[Photo]) -> None:
        """Encode several photos in batches, which a GPU needs, ready for `regions`."""
        with self._lock:
            keys = {self.key(photo): photo for photo in photos}
            new = {key: photo for key, photo in keys.items() if not self._has(key)}
            for key, scene in zip(new, self._see(list(new.values()), WHOLE), strict=True):
                self._cached(key, partial(self._describe, scene, None))

    def crop(self, photo: Photo, box: np.ndarray) -> np.ndarray:
        """(E,) SigLIP's embedding of one box, cut out and looked at alone."""

        def embed() -> Arrays:
            embedding = self._network("siglip-image")(crop_pixels(photo, box)[None])[1][0]
            return {"crop": embedding.astype(np.float16)}

        key = digest(self.identity, photo.digest, CROP_SIDE, box.astype(np.float32).tobytes())
        return self._cached(key, embed)["crop"]

    def semantic_text(self, texts: Sequence[str]) -> np.ndarray:
        """(len(texts), D) unit vectors, to compare with `Regions.semantic`."""
        return self._semantic_text(texts, self.cache)

    def appearance_text(self, texts: Sequence[str]) -> np.ndarray:
        """(len(texts), E) unit vectors, to compare with `Regions.appearance` and with crops."""
        return self._appearance_text(texts, self.cache)

    @cached_property
    def labels(self) -> list[str]:
        """The names of DETR's classes, by `Regions.label`."""
        names = self.backbones.detr.read("config.json")["id2label"] if self.backbones.detr else {}
        return [names[str(label)].lower() for label in range(len(names))]

    def prepare(self) -> None:
        """Download, convert and load everything now."""
        for name in ("owl-image", "detr-image", "siglip-image", "siglip-pool"):
            if name != "detr-image" or self.backbones.detr:
                self._network(name)
        for tower in (self._semantic_text, self._appearance_text):
            tower(["ready"])

    @cached_property
    def _owl_square(self) -> tuple[int, int]:
        return owl_square(self.backbones.owl)

    def _has(self, key: str) -> bool:
        return key in self._recent or (self.cache is not None and key in self.cache)

    def _cached(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        with self._lock:
            arrays = self._recent.get(key) or (self.cache and self.cache.get(key))
            if not arrays:
                arrays = compute()
                if self.cache:
                    self.cache.put(key, arrays)
            elif self.cache and key not in self.cache:
                self.cache.put(key, arrays)
            self._recent[key] = arrays
            return arrays

    def _network(self, name: str) -> Network:
        with self._lock:
            if name not in self._networks:
                checkpoint = getattr(self.backbones, name.partition("-")[0])
                self._networks[name] = self.runtime.load(name, checkpoint)
            return self._networks[name]

    def _scene(self, photo: Photo, view: View) -> _Scene:
        if (photo.digest, view) not in self._scenes:
            self._scenes[photo.digest, view] = self._see([photo], view)[0]
        return self._scenes[photo.digest, view]

    def _see(self, photos: Sequence[Photo], view: View) -> list[_Scene]:
        square, patch = self._owl_square
        pixels = [view_pixels(photo, view, square, patch) for photo in photos]
        owl = self._run("owl-image", [each.owl for each in pixels])
        siglip = self._run("siglip-image", [each.siglip for each in pixels])
        detr = self.backbones.detr and self._run("detr-image", [each.detr for each in pixels])

        scenes = []
        for index, each in enumerate(pixels):
            offsets, *scoring = owl[index]
            rows, columns = each.owl.height // patch, each.owl.width // patch
            patches = siglip[index][0]
            patch_rows = round((len(patches) * each.siglip.height / each.siglip.width) ** 0.5)
            scenes.append(
                _Scene(
                    owl=[owl_boxes(offsets, rows, columns, square // patch), *scoring],
                    detections=_detections(*(detr[index] if detr else _NOTHING)),
                    patches=patches.reshape(patch_rows, -1, patches.shape[-1]),
                )
            )
        return scenes

    def _run(self, name: str, images: list[Image.Image]) -> dict[int, list[np.ndarray]]:
        """Each image's outputs, by its position. Only images of one size share a batch."""
        by_size = defaultdict(list)
        for index, image in enumerate(images):
            by_size[image.size].append(index)
        outputs: dict[int, list[np.ndarray]] = {}
        for indices in by_size.values():
            for batch in batched(indices, self.runtime.batch_size):
                arrays = self._network(name)(np.stack([np.asarray(images[i]) for i in batch]))
                outputs |= {i: [array[row] for array in arrays] for row, i in enumerate(batch)}
        return outputs

    def _describe(self, scene: _Scene, given: np.ndarray | None) -> Arrays:
        own_boxes, semantic, shift, scale = scene.owl
        extra, confidence, label = scene.detections
        if given is not None:
            label = _label_of_overlapping(given, extra, label)
            extra, confidence = given, np.ones(len(given))
        boxes = np.concatenate([extra, own_boxes]).astype(np.float32)
        # OWL-ViT describes only its own boxes, so another box borrows from its likeliest twin.
        twins = (shift * scale + 8 * iou(extra, own_boxes)).argmax(axis=1)
        source = np.concatenate([twins, np.arange(len(own_boxes))])
        rows, columns, width = scene.patches.shape
        weights = patch_weights(boxes, rows, columns)
        (appearance,) = self._network("siglip-pool")(scene.patches.reshape(-1, width), weights)
        return Regions(
            boxes=boxes,
            semantic=semantic.astype(np.float16)[source],
            shift=shift[source],
            scale=scale[source],
            appearance=appearance.astype(np.float16),
            confidence=np.pad(confidence, (0, len(own_boxes))).astype(np.float32),
            label=np.pad(label, (0, len(own_boxes)), constant_values=-1),
            choosable=np.arange(len(boxes)) < (len(boxes) if given is None else len(given)),
        ).arrays()


_NOTHING = [np.zeros((0, 4), np.float32), np.zeros((0, 1), np.float32)]


def _detections(
    raw_boxes: np.ndarray, probabilities: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    boxes, confidence = corners(raw_boxes), probabilities.max(axis=1)
    distinct = suppress_overlaps(boxes, confidence, max_iou=0.8, limit=MAX_DETECTIONS)
    kept = [index for index in distinct if confidence[index] > MIN_DETECTION_CONFIDENCE]
    return boxes[kept], confidence[kept], probabilities[kept].argmax(axis=1)


def _label_of_overlapping(boxes: np.ndarray, detected: np.ndarray, label: np.ndarray) -> np.ndarray:
    # A first column at the least useful overlap stands for "no detection".
    overlaps = np.pad(iou(boxes, detected), [(0, 0), (1, 0)], constant_values=0.5)
    return np.concatenate([[-1], label])[overlaps.argmax(axis=1)]
