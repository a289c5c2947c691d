"""What every family of backbones can do: offer boxes, describe boxes, and score them on words."""

import copy
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np

from groundling.backbones.cache import Arrays
from groundling.backbones.checkpoints import Checkpoint
from groundling.backbones.memory import KeyedLocks
from groundling.backbones.networks import ImageNetwork, Network, Run, TextNetwork
from groundling.backbones.runtime import Runtime
from groundling.backbones.tokenizing import Tokenize
from groundling.backbones.views import CROP_SIDE, View, crop_pixels
from groundling.cancellation import raise_if_cancelled
from groundling.media.photos import Photo
from groundling.streams import batched

MAX_CHARACTERS = 1_000  # far more than any text tower has room for

Scene = Arrays  # what a source saw in one view, in a form that only it reads


class Source(ABC):
    """One frozen model. It needs no other source, and loads each network on first use.

    Boxes are (N, 4) xyxy shares of the view. A description of N boxes is a dictionary of arrays
    with N rows, named as the fields of `Regions` are.
    """

    role: ClassVar[str]  # the field of `Backbones` that it can fill
    units: ClassVar[Literal["logit", "cosine", "probability"]]  # of `score`

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self.checkpoint, self.runtime = checkpoint, runtime
        self.config = checkpoint.read("config.json")
        self._loaded: dict[str, Run] = {}
        self._loading = KeyedLocks()
        self.scale = 1.0  # of its input's usual side; a source with one size ignores it

    def scaled(self, scale: float) -> Self:
        """The same source, with the same loaded networks, for inputs of another size."""
        source = copy.copy(self)
        source.scale = scale
        return source

    def see(self, views: Sequence[tuple[Photo, View]]) -> list[Scene]:
        """Run the image network, which is nearly all of the cost, on several views at once."""
        images = [self.pixels(photo, view) for photo, view in views]
        outputs = self._run_batches(self.image_network, images, self.runtime.batch_size)
        return [self.decode(each, *view) for each, view in zip(outputs, views, strict=True)]

    def offer(self, scene: Scene) -> Arrays:
        """The source's own "boxes", with their description."""
        boxes = np.zeros((0, 4), np.float32)
        return {"boxes": boxes, **self.describe(scene, boxes)}

    @abstractmethod
    def describe(self, scene: Scene, boxes: np.ndarray) -> Arrays:
        """The description of any boxes, without running the image network again."""

    @abstractmethod
    def score(self, description: Arrays, texts: Sequence[str]) -> np.ndarray:
        """(N, len(texts)) how well each described box fits each text, in `units`."""

    @abstractmethod
    def multiply_adds(self, photo: Photo, view: View) -> int:
        """About what it costs to `see` this view."""

    @property
    def labels(self) -> list[str]:
        """The names of its classes, if it has a fixed list."""
        return []

    @property
    @abstractmethod
    def image_network(self) -> ImageNetwork: ...

    @abstractmethod
    def pixels(self, photo: Photo, view: View) -> np.ndarray:
        """(H, W, 3) the image network's input."""

    @abstractmethod
    def decode(self, outputs: list[np.ndarray], photo: Photo, view: View) -> Scene:
        """The image network's outputs for one view, without their batch axis, as a scene."""

    def prepare(self) -> None:
        """Download, convert and load every network now."""
        self.load(self.image_network)

    def load(self, network: Network) -> Run:
        raise_if_cancelled()  # every pass through a network starts here
        with self._loading[network.name]:
            if network.name not in self._loaded:
                self._loaded[network.name] = self.runtime.load(network)
            return self._loaded[network.name]

    def _run_batches(
        self, network: Network, inputs: Sequence[np.ndarray], size: int, fill: bool = False
    ) -> list[list[np.ndarray]]:
        """Each input's outputs. Only inputs of one shape share a batch, so none is padded.

        With `fill`, a short batch is filled with copies, so that every batch has one size.
        """
        by_shape = defaultdict(list)
        for index, array in enumerate(inputs):
            by_shape[array.shape].append(index)
        outputs: dict[int, list[np.ndarray]] = {}
        for indices in by_shape.values():
            for batch in batched(indices, size):
                rows = np.resize(batch, size) if fill else batch
                arrays = self.load(network)(np.stack([inputs[index] for index in rows]))
                outputs |= {i: [array[row] for array in arrays] for row, i in enumerate(batch)}
        return [outputs[index] for index in range(len(inputs))]


class TextSource(Source):
    """A source with a text tower, which can score boxes on any words."""

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """(len(texts), D) unit vectors. Words past the tower's limit are left out."""
        # The towers were trained on lower case. A lone surrogate is not text, and becomes "?".
        clean = [text[:MAX_CHARACTERS].lower().encode(errors="replace").decode() for text in texts]
        tokens = [np.array(self.tokenize(text), np.int64) for text in clean]
        size, fill = self.runtime.text_batch_size, self.runtime.fills_batches
        return np.array(
            [row[0] for row in self._run_batches(self.text_network, tokens, size, fill)]
        )

    def score(self, description: Arrays, texts: Sequence[str]) -> np.ndarray:
        return self.compare(description, self.embed_texts(texts))

    @abstractmethod
    def compare(self, description: Arrays, embeddings: np.ndarray) -> np.ndarray:
        """`score`, for texts that are already embedded: (T, D) -> (N, T)."""

    @abstractmethod
    def text_multiply_adds(self, text: str) -> int:
        """About what it costs to embed this text."""

    @property
    @abstractmethod
    def text_network(self) -> TextNetwork: ...

    @cached_property
    def tokenize(self) -> Tokenize:
        return self.load_tokenizer()

    @abstractmethod
    def load_tokenizer(self) -> Tokenize: ...

    def prepare(self) -> None:
        super().prepare()
        self.embed_texts(["ready"])


class CropSource(TextSource):
    """A source whose image network's last output embeds the whole input, in its texts' space."""

    @abstractmethod
    def embed_patches(self, scene: Scene) -> np.ndarray:
        """(rows, columns, D) unit vectors, for each patch of a view."""

    def embed_crops(self, photo: Photo, boxes: np.ndarray, side: int = CROP_SIDE) -> np.ndarray:
        """(len(boxes), D) unit vectors, for each box cut out and looked at alone."""
        crops = [crop_pixels(photo, box, side) for box in boxes]
        size, fill = self.runtime.batch_size, self.runtime.fills_batches
        return np.array(
            [row[-1] for row in self._run_batches(self.image_network, crops, size, fill)]
        )


def transformer_multiply_adds(tower: Mapping[str, Any], tokens: int) -> int:
    """The cost of the layers that `tower`, a part of a config.json, describes."""
    width, hidden = tower["hidden_size"], tower["intermediate_size"]
    # For each token: four attention projections, the MLP, and two products with every other token.
    return tower["num_hidden_layers"] * tokens * 2 * width * (2 * width + hidden + tokens)
