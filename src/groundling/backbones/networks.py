"""The backbones as plain tensor functions. PyTorch runs these, and OpenVINO runs their export.

Pixels come in as (B, H, W, 3) bytes.
"""

from collections.abc import Callable
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn.functional import elu, linear, normalize

from groundling.backbones.checkpoints import Checkpoint
from groundling.errors import GroundlingError


class Standardise(nn.Module):
    """(B, H, W, 3) bytes -> (B, 3, H, W), scaled as the checkpoint was trained."""

    mean: Tensor
    spread: Tensor

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        config = checkpoint.read("preprocessor_config.json")
        self.register_buffer("mean", 255 * torch.tensor(config["image_mean"]).view(1, 3, 1, 1))
        self.register_buffer("spread", 255 * torch.tensor(config["image_std"]).view(1, 3, 1, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.spread


class OwlImage(nn.Module):
    """OWL-ViT's boxes, one for each patch, and all that is needed to score them on any text.

    OWL-ViT was trained on photos in the top left corner of a padded square. Here a photo takes
    the same positions, and the padding is never computed. No side may exceed the square's.
    """

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.standardise = Standardise(checkpoint)
        model = _load("OwlViTForObjectDetection", checkpoint)
        self.tower, self.merge_norm = model.owlvit.vision_model, model.layer_norm
        self.box_head, self.class_head = model.box_head, model.class_head
        self.side = model.num_patches_width

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        embeddings = self.tower.embeddings
        grid = embeddings.patch_embedding(self.standardise(pixels)).permute(0, 2, 3, 1)
        batch, rows, columns, width = grid.shape
        positions = embeddings.position_embedding.weight
        grid = grid + positions[1:].view(self.side, self.side, width)[:rows, :columns]
        summary = (embeddings.class_embedding + positions[0]).expand(batch, 1, width)
        tokens = self.tower.pre_layernorm(torch.cat([summary, grid.flatten(1, 2)], dim=1))
        tokens = self.tower.post_layernorm(self.tower.encoder(tokens).last_hidden_state)
        patches = self.merge_norm(tokens[:, 1:] * tokens[:, :1])  # (B, N, width)
        # The sum and the sigmoid are left to the caller: in bf16, boxes would be off by pixels.
        return (
            self.box_head(patches),  # (B, N, 4) offsets from each patch, in logits
            normalize(self.class_head.dense0(patches), dim=-1),  # (B, N, D)
            self.class_head.logit_shift(patches)[..., 0],  # a logit is (cosine + shift) * scale
            elu(self.class_head.logit_scale(patches))[..., 0] + 1,
        )


class OwlText(nn.Module):
    """(B, L) token ids -> (B, D). Attention is causal, so padding changes nothing."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        model = _load("OwlViTForObjectDetection", checkpoint).owlvit
        self.tower, self.projection = model.text_model, model.text_projection

    def forward(self, tokens: Tensor) -> tuple[Tensor]:
        return (normalize(self.projection(self.tower(tokens).pooler_output), dim=-1),)


class DetrImage(nn.Module):
    """DETR's boxes (B, N, 4), as centre and size, and class probabilities (B, N, C)."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.standardise = Standardise(checkpoint)
        self.model = _load("DetrForObjectDetection", checkpoint)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        found = self.model(self.standardise(pixels))
        return found.pred_boxes, found.logits.softmax(-1)[..., :-1]  # the last is "no object"


class SiglipImage(nn.Module):
    """SigLIP's patches (B, P, D) and its embedding of the whole image (B, D), at any size."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.standardise = Standardise(checkpoint)
        self.tower = _load("SiglipVisionModel", checkpoint)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        seen = self.tower(self.standardise(pixels), interpolate_pos_encoding=True)
        return seen.last_hidden_state, normalize(seen.pooler_output, dim=-1)


class SiglipPool(nn.Module):
    """SigLIP's pooling head, with its attention replaced by a box's weights over the patches."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.head = _load("SiglipVisionModel", checkpoint).head

    def forward(self, patches: Tensor, weights: Tensor) -> tuple[Tensor]:
        """(P, D) and (N, P), whose rows sum to 1 -> (N, D)."""
        attention = self.head.attention
        value_weight = attention.in_proj_weight.chunk(3)[2]
        value_bias = attention.in_proj_bias.chunk(3)[2]
        pooled = attention.out_proj(linear(weights @ patches, value_weight, value_bias))
        return (normalize(pooled + self.head.mlp(self.head.layernorm(pooled)), dim=-1),)


class SiglipText(nn.Module):
    """(B, L) token ids -> (B, D). The tower computes in its padding, so L is always full."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.tower = _load("SiglipTextModel", checkpoint)

    def forward(self, tokens: Tensor) -> tuple[Tensor]:
        return (normalize(self.tower(tokens).pooler_output, dim=-1),)


NETWORKS: dict[str, Callable[[Checkpoint], nn.Module]] = {
    "owl-image": OwlImage,
    "owl-text": OwlText,
    "detr-image": DetrImage,
    "siglip-image": SiglipImage,
    "siglip-pool": SiglipPool,
    "siglip-text": SiglipText,
}


def _load(architecture: str, checkpoint: Checkpoint) -> Any:
    # Each tower leaves the other's weights unused, which transformers would report at length.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, report = getattr(transformers, architecture).from_pretrained(
            checkpoint.folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True
        )
    except (SafetensorError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise GroundlingError(f"The backbone '{checkpoint.name}' is damaged: {cause}") from error
    if report["missing_keys"]:
        raise GroundlingError(f"'{checkpoint.name}' does not hold the weights of a {architecture}")
    return model.eval().requires_grad_(False)
