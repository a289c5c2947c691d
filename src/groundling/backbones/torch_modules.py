"""A source's networks as PyTorch modules."""

import threading
from typing import Any
from weakref import WeakValueDictionary

import torch
import transformers
from safetensors import SafetensorError
from torch import Tensor, nn

from groundling.backbones.checkpoints import Checkpoint
from groundling.backbones.networks import ImageNetwork, Network
from groundling.errors import GroundlingError, first_line

_loading = threading.Lock()  # transformers changes PyTorch's global state while it loads


class Standardise(nn.Module):
    """(B, H, W, 3) bytes -> (B, 3, H, W), scaled as the checkpoint was trained."""

    mean: Tensor
    std: Tensor

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        config = checkpoint.read("preprocessor_config.json")
        self.register_buffer("mean", 255 * torch.tensor(config["image_mean"]).view(1, 3, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(config["image_std"]).view(1, 3, 1, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.std


class NetworkModule(nn.Module):
    def __init__(self, network: Network, model: nn.Module) -> None:
        super().__init__()
        self.function, self.model = network.forward, model
        is_image = isinstance(network, ImageNetwork)
        self.preprocess = Standardise(network.checkpoint) if is_image else nn.Identity()

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return self.function(self.model, *map(self.preprocess, inputs))


class Modules:
    """Builds networks. Those on one model share its weights for as long as any is in use."""

    def __init__(self) -> None:
        self._models: WeakValueDictionary[tuple[str, str], nn.Module] = WeakValueDictionary()

    def build(self, network: Network) -> NetworkModule:
        key = network.architecture, network.checkpoint.identity
        with _loading:
            model = self._models.get(key) or _load(network.architecture, network.checkpoint)
            self._models[key] = model
        return NetworkModule(network, model).eval()


def _load(architecture: str, checkpoint: Checkpoint) -> Any:
    # Each tower leaves the other's weights unused, which transformers would report at length.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, report = getattr(transformers, architecture).from_pretrained(
            checkpoint.folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True
        )
    except (SafetensorError, RuntimeError) as error:
        cause = first_line(error)
        raise GroundlingError(f"The backbone '{checkpoint.name}' is damaged: {cause}") from error
    if report["missing_keys"]:
        raise GroundlingError(f"'{checkpoint.name}' does not hold the weights of a {architecture}")
    return model.eval().requires_grad_(False)
