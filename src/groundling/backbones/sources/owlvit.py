"""OWL-ViT: a box for each patch, which can be scored on any text.

It was trained on photos in the top left corner of a padded square. Here a photo takes the same
positions, and the padding is never computed.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from groundling.backbones.cache import Arrays
from groundling.backbones.checkpoints import Checkpoint
from groundling.backbones.networks import ImageNetwork, TextNetwork
from groundling.backbones.runtime import Runtime
from groundling.backbones.source import Scene, TextSource, transformer_multiply_adds
from groundling.backbones.tokenizing import Tokenize, fast_tokenizer
from groundling.backbones.views import Size, View, corners, nearest_grid, view_pixels
from groundling.boxes import iou
from groundling.media.photos import Photo

if TYPE_CHECKING:
    from torch import Tensor

# What transformers assumes where config.json is silent.
VISION = {"hidden_size": 768, "intermediate_size": 3072, "num_hidden_layers": 12}
VISION |= {"image_size": 768, "patch_size": 32}
TEXT = {"hidden_size": 512, "intermediate_size": 2048, "num_hidden_layers": 12}

OVERLAP_WEIGHT = 8.0  # logits of objectness that a full overlap is worth, in choosing a twin


class OwlVit(TextSource):
    role = "owl"
    units = "logit"
    architecture = "OwlViTForObjectDetection"
    vision_defaults = VISION

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        super().__init__(checkpoint, runtime)
        self.vision = self.vision_defaults | self.config["vision_config"]
        self.text = TEXT | self.config["text_config"]
        self.patch = self.vision["patch_size"]
        self.side = self.vision["image_size"] // self.patch  # of the input square, in patches

    def offer(self, scene: Scene) -> Arrays:
        return scene

    def describe(self, scene: Scene, boxes: np.ndarray) -> Arrays:
        if not scene:  # it has not looked, so every text has a logit of 0
            zeros = np.zeros(len(boxes), np.float32)
            semantic = np.zeros((len(boxes), self.text["hidden_size"]), np.float16)
            return {"semantic": semantic, "shift": zeros, "scale": zeros}
        # The model describes only its own boxes, so another box borrows from its likeliest twin.
        objectness = scene["shift"] * scene["scale"]
        twins = (objectness + OVERLAP_WEIGHT * iou(boxes, scene["boxes"])).argmax(axis=1)
        return {name: scene[name][twins] for name in ("semantic", "shift", "scale")}

    def compare(self, description: Arrays, embeddings: np.ndarray) -> np.ndarray:
        cosines = description["semantic"].astype(np.float32, copy=False) @ embeddings.T
        return (cosines + description["shift"][:, None]) * description["scale"][:, None]

    def grid(self, photo: Photo, view: View) -> Size:
        """The columns and rows of patches that the image network gets."""
        wide, square = round(self.side * 3 / 4), round(self.side * 7 / 8)
        return nearest_grid(photo, view, (self.side, wide), (square, square), min(self.scale, 1))

    def pixels(self, photo: Photo, view: View) -> np.ndarray:
        columns, rows = self.grid(photo, view)
        return view_pixels(photo, view, (columns * self.patch, rows * self.patch))

    def decode(self, outputs: list[np.ndarray], photo: Photo, view: View) -> Scene:
        offsets, semantic, shift, scale = outputs
        grid = self.grid(photo, view)
        boxes = corners(self.boxes_in_square(offsets, grid) * self.side / (grid * 2))
        semantic = semantic.astype(np.float16)
        return {"boxes": boxes, "semantic": semantic, "shift": shift, "scale": scale}

    def boxes_in_square(self, offsets: np.ndarray, grid: Size) -> np.ndarray:
        """(N, 4) offsets from the grid's patches -> centre and size, as shares of the square."""
        x, y = np.meshgrid(np.arange(1, grid[0] + 1), np.arange(1, grid[1] + 1))
        anchors = np.stack([x, y, np.ones_like(x), np.ones_like(x)], -1).reshape(-1, 4) / self.side
        logits = offsets + np.log(anchors + 1e-4) - np.log1p(1e-4 - anchors)
        return 1 / (1 + np.exp(-logits))

    def multiply_adds(self, photo: Photo, view: View) -> int:
        columns, rows = self.grid(photo, view)
        width = self.vision["hidden_size"]
        input_and_heads = columns * rows * width * 3 * (self.patch**2 + width)
        return transformer_multiply_adds(self.vision, columns * rows + 1) + input_and_heads

    def text_multiply_adds(self, text: str) -> int:
        return transformer_multiply_adds(self.text, len(self.tokenize(text)))

    @property
    def image_network(self) -> ImageNetwork:
        return ImageNetwork(
            "owl-image",
            self.checkpoint,
            self.architecture,
            self.forward_image,
            usual_width=self.vision["image_size"],
            kept_in_float=("embeddings", "box_head", "class_head"),
        )

    @property
    def text_network(self) -> TextNetwork:
        return TextNetwork("owl-text", self.checkpoint, self.architecture, self.forward_text)

    def load_tokenizer(self) -> Tokenize:
        return fast_tokenizer(self.checkpoint, pad=False)  # attention is causal, so needs none

    def forward_image(self, model: Any, pixels: "Tensor") -> tuple["Tensor", ...]:
        return self.heads(model, self.patch_features(model, pixels))

    def patch_features(self, model: Any, pixels: "Tensor") -> "Tensor":
        """(B, 3, H, W) -> (B, N, width). No side may exceed the square's."""
        import torch

        tower = getattr(model, model.config.model_type).vision_model
        grid = tower.embeddings.patch_embedding(pixels).permute(0, 2, 3, 1)
        batch, rows, columns, width = grid.shape
        positions = tower.embeddings.position_embedding.weight
        grid = grid + positions[1:].view(self.side, self.side, width)[:rows, :columns]
        summary = (tower.embeddings.class_embedding + positions[0]).expand(batch, 1, width)
        tokens = tower.pre_layernorm(torch.cat([summary, grid.flatten(1, 2)], dim=1))
        tokens = tower.post_layernorm(tower.encoder(tokens).last_hidden_state)
        return model.layer_norm(tokens[:, 1:] * tokens[:, :1])

    def heads(self, model: Any, patches: "Tensor") -> tuple["Tensor", ...]:
        from torch.nn.functional import elu, normalize

        # The sum and the sigmoid are left to the caller: in bf16, boxes would be off by pixels.
        return (
            model.box_head(patches),  # (B, N, 4) offsets from each patch, in logits
            normalize(model.class_head.dense0(patches), dim=-1),  # (B, N, D)
            model.class_head.logit_shift(patches)[..., 0],  # a logit is (cosine + shift) * scale
            elu(model.class_head.logit_scale(patches))[..., 0] + 1,
        )

    def forward_text(self, model: Any, tokens: "Tensor") -> tuple["Tensor"]:
        from torch.nn.functional import normalize

        towers = getattr(model, model.config.model_type)
        return (normalize(towers.text_projection(towers.text_model(tokens).pooler_output), dim=-1),)


SOURCE = OwlVit
