"""Runs the networks in PyTorch: half precision on a GPU, and fp32 on a CPU as the reference."""

import numpy as np
import torch

from groundling.backbones.networks import Network, Run
from groundling.backbones.torch_modules import Modules
from groundling.errors import GroundlingError


class TorchRuntime:
    def __init__(self, name: str) -> None:
        self.name = name
        self.device = "cpu" if name == "torch" else name
        if not torch.get_device_module(self.device).is_available():
            raise GroundlingError(f"PyTorch finds no {name} device on this machine")
        self.half = name == "cuda"
        self.precision = f"torch-{self.device}-{'fp16' if self.half else 'fp32'}"
        self.batch_size = self.text_batch_size = 16 if name == "cuda" else 1
        self.fills_batches = True
        self._modules = Modules()
        # A GPU can be listed although this build of PyTorch has no kernels for it, so try one.
        ones = torch.ones(1, 1, 2, 2, device=self.device)
        torch.conv2d(ones @ ones, ones).item()

    def load(self, network: Network) -> Run:
        module = self._modules.build(network).to(self.device)

        def run(*arrays: np.ndarray) -> list[np.ndarray]:
            inputs = [torch.tensor(array, device=self.device) for array in arrays]
            with torch.inference_mode(), torch.autocast("cuda", torch.float16, enabled=self.half):
                return [output.float().cpu().numpy() for output in module(*inputs)]

        return run
