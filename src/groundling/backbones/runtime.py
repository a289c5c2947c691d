"""Chooses what runs the networks: OpenVINO on a CPU, PyTorch on a GPU or as the reference."""

import os
import platform
import shutil
from collections.abc import Callable
from typing import Protocol

import numpy as np

from groundling.backbones.checkpoints import Checkpoint
from groundling.errors import GroundlingError

Network = Callable[..., list[np.ndarray]]  # arrays in, arrays out

RUNTIMES = ("openvino", "openvino-unquantised", "torch", "cuda", "mps")


class Runtime(Protocol):
    name: str  # one of RUNTIMES
    precision: str  # tells apart all runtimes whose numbers differ; part of every cache key
    batch_size: int  # photos that it is worth encoding together
    text_batch_size: int  # above 1 only where a text's numbers do not depend on its neighbours

    def load(self, network: str, checkpoint: Checkpoint) -> Network:
        """One of `networks.NETWORKS`, ready to call."""


def choose_runtime(name: str | None = None) -> Runtime:
    """The named runtime, else the one in GROUNDLING_RUNTIME, else the fastest on this machine."""
    name = name or os.environ.get("GROUNDLING_RUNTIME") or _fastest()
    if name not in RUNTIMES:
        raise GroundlingError(f"there is no runtime '{name}'; choose from {', '.join(RUNTIMES)}")
    if name.startswith("openvino"):
        from groundling.backbones.openvino_runtime import OpenVinoRuntime

        return OpenVinoRuntime(name)

    from groundling.backbones.torch_runtime import TorchRuntime

    return TorchRuntime(name)


def _fastest() -> str:
    # Importing PyTorch takes longer than answering a question, so ask it only if a GPU is likely.
    if shutil.which("nvidia-smi") or (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        import torch

        if torch.cuda.is_available():
            return "cuda"
        if torch.backends.mps.is_available():
            return "mps"
    return "openvino"
