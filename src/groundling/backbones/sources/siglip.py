"""SigLIP and SigLIP 2: no boxes of their own, but an embedding of how any box looks."""

import string
from typing import TYPE_CHECKING, Any

import numpy as np

from groundling.backbones.cache import Arrays
from groundling.backbones.checkpoints import Checkpoint
from groundling.backbones.networks import FeatureNetwork, ImageNetwork, TextNetwork
from groundling.backbones.pooling import patch_weights
from groundling.backbones.runtime import Runtime
from groundling.backbones.source import CropSource, Scene, transformer_multiply_adds
from groundling.backbones.tokenizing import Tokenize, fast_tokenizer, sentencepiece
from groundling.backbones.views import Size, View, nearest_grid, view_pixels
from groundling.media.photos import Photo

if TYPE_CHECKING:
    from torch import Tensor

WIDE, SQUARE = (320, 240), (272, 272)  # input sizes

# What transformers assumes where config.json is silent.
TOWER = {"hidden_size": 768, "intermediate_size": 3072, "num_hidden_layers": 12}
VISION, TEXT = TOWER | {"patch_size": 16}, TOWER | {"max_position_embeddings": 64}


class Siglip(CropSource):
    role = "siglip"
    units = "cosine"

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        super().__init__(checkpoint, runtime)
        self.vision = VISION | self.config["vision_config"]
        self.text = TEXT | self.config["text_config"]

    def describe(self, scene: Scene, boxes: np.ndarray) -> Arrays:
        rows, columns, width = scene["patches"].shape
        if not len(boxes):
            return {"appearance": np.zeros((0, width), np.float16)}
        return {"appearance": self._pooled(scene, patch_weights(boxes, rows, columns))}

    def embed_patches(self, scene: Scene) -> np.ndarray:
        rows, columns, _ = shape = scene["patches"].shape
        return self._pooled(scene, np.eye(rows * columns, dtype=np.float32)).reshape(shape)

    def compare(self, description: Arrays, embeddings: np.ndarray) -> np.ndarray:
        return description["appearance"].astype(np.float32, copy=False) @ embeddings.T

    def pixels(self, photo: Photo, view: View) -> np.ndarray:
        (columns, rows), patch = self._grid(photo, view), self.vision["patch_size"]
        return view_pixels(photo, view, (columns * patch, rows * patch))

    def decode(self, outputs: list[np.ndarray], photo: Photo, view: View) -> Scene:
        columns, rows = self._grid(photo, view)
        return {"patches": outputs[0].reshape(rows, columns, -1)}

    def multiply_adds(self, photo: Photo, view: View) -> int:
        columns, rows = self._grid(photo, view)
        width, patch = self.vision["hidden_size"], self.vision["patch_size"]
        input_and_head = columns * rows * width * (3 * patch**2 + 2 * width)
        return transformer_multiply_adds(self.vision, columns * rows) + input_and_head

    def text_multiply_adds(self, text: str) -> int:
        return transformer_multiply_adds(self.text, self.text["max_position_embeddings"])

    def prepare(self) -> None:
        super().prepare()
        self.load(self.pool_network)

    @property
    def image_network(self) -> ImageNetwork:
        return ImageNetwork(
            "siglip-image",
            self.checkpoint,
            "SiglipVisionModel",
            _forward_image,
            usual_width=WIDE[0],
            kept_in_float=("embeddings", "head"),
        )

    @property
    def pool_network(self) -> FeatureNetwork:
        shapes = (-1, self.vision["hidden_size"]), (-1, -1)
        return FeatureNetwork("siglip-pool", self.checkpoint, "SiglipVisionModel", _pool, shapes)

    @property
    def text_network(self) -> TextNetwork:
        return TextNetwork(
            "siglip-text", self.checkpoint, "SiglipTextModel", _forward_text, is_padded=True
        )

    def load_tokenizer(self) -> Tokenize:
        """The tower computes in its padding, so every text is padded to the full length."""
        folder, length = self.checkpoint.tokenizer_folder, self.text["max_position_embeddings"]
        is_first_version = (folder / "spiece.model").exists()
        # SentencePiece's own file loads in a twentieth of the time that its JSON copy takes.
        path = folder / ("spiece.model" if is_first_version else "tokenizer.model")
        if not path.exists():
            return fast_tokenizer(self.checkpoint, pad=True)
        pieces = sentencepiece(path)
        # The first SigLIP never saw punctuation, and pads with its end marker.
        removed = str.maketrans("", "", string.punctuation if is_first_version else "")
        padding = pieces.eos_id() if is_first_version else pieces.pad_id()
        ending = [pieces.eos_id()] + [padding] * length
        return lambda text: (pieces.encode(text.translate(removed))[: length - 1] + ending)[:length]

    def _pooled(self, scene: Scene, weights: np.ndarray) -> np.ndarray:
        """(N, P) weights of the patches -> (N, D) fp16 unit vectors."""
        (pooled,) = self.load(self.pool_network)(np.concatenate(scene["patches"]), weights)
        return pooled.astype(np.float16)

    def _grid(self, photo: Photo, view: View) -> Size:
        return nearest_grid(photo, view, WIDE, SQUARE, self.scale / self.vision["patch_size"])


def _forward_image(tower: Any, pixels: "Tensor") -> tuple["Tensor", "Tensor"]:
    """The patches (B, P, D) and the embedding of the whole image (B, D), at any size."""
    from torch.nn.functional import normalize

    seen = tower(pixels, interpolate_pos_encoding=True)
    return seen.last_hidden_state, normalize(seen.pooler_output, dim=-1)


def _pool(tower: Any, patches: "Tensor", weights: "Tensor") -> tuple["Tensor"]:
    """The pooling head, with its attention replaced by each box's weights over the patches.

    (P, D) and (N, P), whose rows sum to 1 -> (N, D).
    """
    from torch.nn.functional import linear, normalize

    head, attention = tower.head, tower.head.attention
    value_weight = attention.in_proj_weight.chunk(3)[2]
    value_bias = attention.in_proj_bias.chunk(3)[2]
    pooled = attention.out_proj(linear(weights @ patches, value_weight, value_bias))
    return (normalize(pooled + head.mlp(head.layernorm(pooled)), dim=-1),)


def _forward_text(tower: Any, tokens: "Tensor") -> tuple["Tensor"]:
    from torch.nn.functional import normalize

    return (normalize(tower(tokens).pooler_output, dim=-1),)


SOURCE = Siglip
