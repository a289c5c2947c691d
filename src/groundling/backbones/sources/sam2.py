"""SAM 2 and 2.1: the mask of the thing in a box, or under a point."""

from copy import copy
from typing import TYPE_CHECKING, Any

import numpy as np

from groundling.backbones.cache import Arrays
from groundling.backbones.mask_source import MaskSource
from groundling.backbones.networks import FeatureNetwork, ImageNetwork
from groundling.backbones.source import Scene
from groundling.backbones.views import View, view_pixels
from groundling.media.photos import Photo

if TYPE_CHECKING:
    from torch import Tensor

# Of the input. It was trained at 1,024, which costs seven times as much. At multiples of 224 its
# attention windows need no padding.
SIDE = 448
LEVELS = {"fine": (4, 8), "middle": (8, 4), "coarse": (16, 1)}  # stride, and divisor of the width
INSIDE, TOP_LEFT, BOTTOM_RIGHT = 1, 2, 3  # SAM's labels for the points of a prompt
# On inputs this small SAM is unsure of much of a thing, so its logits are raised by this.
# They are raised by less on a smaller input, where a cell is more of the thing.
LOGIT_BIAS = 1.0
HINT_GAIN = 2.0  # its logits are also weaker than the hints that it was trained on


class Sam2(MaskSource):
    role = "sam"

    @property
    def side(self) -> int:
        """Each size has networks of its own, because PyTorch cannot export them for any size."""
        return round(SIDE * self.scale / 32) * 32

    def describe(self, scene: Scene, boxes: np.ndarray) -> Arrays:
        """Each box runs alone, so that no mask depends on what else was asked."""
        masks, bias = [], LOGIT_BIAS * self.scale
        for corners in boxes.reshape(-1, 2, 2):
            # A second pass, with the first one's mask as a hint, settles most of the doubt.
            first, _ = self.prompt(scene, corners, [TOP_LEFT, BOTTOM_RIGHT])
            hint = HINT_GAIN * (first[0] + bias)
            masks.append(self.prompt(scene, corners, [TOP_LEFT, BOTTOM_RIGHT], hint)[0][0])
        return {"logits": np.array(masks) + bias}

    def describe_point(self, scene: Scene, point: np.ndarray) -> Arrays:
        logits, quality = self.prompt(scene, point[None], [INSIDE])
        return {"logits": logits[1:], "quality": quality[1:]}

    def prompt(
        self, scene: Scene, points: np.ndarray, labels: list[int], hint: np.ndarray | None = None
    ) -> list[np.ndarray]:
        """(P, 2) shares -> logits (4, H, W) and qualities (4,).

        The first mask is for a prompt that is clear, and the other three for one that is not.
        """
        # SAM moves each point by half a pixel, from a pixel's corner to its centre.
        points = points + 0.5 / self.side
        given = (0 * scene["fine"][0], [0]) if hint is None else (hint, [1])
        inputs = *(scene[level] for level in LEVELS), points, labels, *given
        return self.load(self.mask_network)(*(np.asarray(each, np.float32) for each in inputs))

    def pixels(self, photo: Photo, view: View) -> np.ndarray:
        return view_pixels(photo, view, (self.side, self.side))

    def decode(self, outputs: list[np.ndarray], photo: Photo, view: View) -> Scene:
        return dict(zip(LEVELS, outputs, strict=True))

    def multiply_adds(self, photo: Photo, view: View) -> int:
        """Leaves out attention's products, which its small windows keep cheap."""
        trunk = self.config["vision_config"]["backbone_config"]
        # Each stage has a quarter of the tokens and twice the width, so all blocks cost the same.
        block = (self.side // 4) ** 2 * 12 * trunk["hidden_size"] ** 2
        return sum(trunk["blocks_per_stage"]) * block

    def prepare(self) -> None:
        super().prepare()
        self.load(self.mask_network)

    @property
    def image_network(self) -> ImageNetwork:
        return ImageNetwork(
            f"sam-image-{self.side}",
            self.checkpoint,
            "Sam2Model",
            _forward_image,
            usual_width=self.side,
            kept_in_float=("patch_embed", "neck", "mask_decoder"),
            is_square=True,
        )

    @property
    def mask_network(self) -> FeatureNetwork:
        width = self.config["mask_decoder_config"]["hidden_size"]
        maps = [
            (width // less, self.side // step, self.side // step) for step, less in LEVELS.values()
        ]
        shapes, name = (*maps, (-1, 2), (-1,), maps[0][1:], (1,)), f"sam-mask-{self.side}"
        return FeatureNetwork(name, self.checkpoint, "Sam2Model", _forward_masks, shapes)


def _forward_image(model: Any, pixels: "Tensor") -> tuple["Tensor", "Tensor", "Tensor"]:
    """Three maps (B, C, H, W), at a quarter, an eighth and a sixteenth of the input's size."""
    fine, middle, coarse = model.vision_encoder(pixels).fpn_hidden_states
    decoder, no_memory = model.mask_decoder, model.no_memory_embedding.view(-1, 1, 1)
    return decoder.conv_s0(fine), decoder.conv_s1(middle), coarse + no_memory


def _forward_masks(model: Any, *inputs: "Tensor") -> tuple["Tensor", "Tensor"]:
    """What `Sam2Model` does for one prompt, but at any input size, and with all four masks."""
    import torch

    fine, middle, coarse, points, labels, hint, has_hint = inputs
    prompter, decoder = model.prompt_encoder, copy(model.mask_decoder)
    decoder.dynamic_multimask_via_stability = True
    decoder._dynamic_multimask_via_stability = lambda *all_four: all_four  # it would choose one
    tokens = prompter.shared_embedding(points) + prompter.point_embed(labels.long())
    hinted, unhinted = prompter.mask_embed(hint[None, None]), prompter.no_mask_embed.weight
    ys, xs = ((torch.arange(n, device=coarse.device) + 0.5) / n for n in coarse.shape[1:])
    cells = torch.stack(torch.broadcast_tensors(xs, ys[:, None]), dim=-1)  # (H, W, 2)
    logits, quality, *_ = decoder(
        image_embeddings=coarse[None],
        image_positional_embeddings=model.shared_image_embedding(cells).permute(2, 0, 1)[None],
        sparse_prompt_embeddings=torch.cat([tokens, prompter.not_a_point_embed.weight])[None, None],
        dense_prompt_embeddings=has_hint * hinted + (1 - has_hint) * unhinted[..., None, None],
        multimask_output=False,
        high_resolution_features=[fine[None], middle[None]],
    )
    return logits[0, 0], quality[0, 0]


SOURCE = Sam2
