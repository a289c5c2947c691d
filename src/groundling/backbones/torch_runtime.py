"""Runs the networks in PyTorch: half precision on a GPU, and fp32 on a CPU as the reference."""

import numpy as np
import torch

from groundling.backbones.checkpoints import Checkpoint
from groundling.backbones.networks import NETWORKS
from groundling.backbones.runtime import Network
from groundling.errors import GroundlingError


class TorchRuntime:
    text_batch_size = 1

    def __init__(self, name: str) -> None:
        self.name = name
        self.device = "cpu" if name == "torch" else name
        if not torch.get_device_module(self.device).is_available():
            raise GroundlingError(f"PyTorch finds no {name} device on this machine")
        self.half = name == "cuda"
        self.precision = f"torch-{self.device}-{'fp16' if self.half else 'fp32'}"
        self.batch_size = 16 if name == "cuda" else 1

    def load(self, network: str, checkpoint: Checkpoint) -> Network:
        module = NETWORKS[network](checkpoint).to(self.device).eval()

        def run(*arrays: np.ndarray) -> list[np.ndarray]:
            inputs = [torch.tensor(array, device=self.device) for array in arrays]
            with torch.inference_mode(), torch.autocast("cuda", torch.float16, enabled=self.half):
                return [output.float().cpu().numpy() for output in module(*inputs)]

        return run
