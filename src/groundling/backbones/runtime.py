"""Chooses what runs the networks: OpenVINO on a CPU, PyTorch on a GPU or as the reference."""

import os
import platform
import shutil
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Protocol

from groundling.backbones.networks import Network, Run
from groundling.errors import GroundlingError, first_line
from groundling.progress import say_once

RUNTIMES = ("openvino", "openvino-unquantised", "torch", "cuda", "mps")


class Runtime(Protocol):
    name: str  # one of RUNTIMES
    precision: str  # tells apart all runtimes whose numbers differ; part of every cache key
    batch_size: int  # images that it is worth encoding together
    text_batch_size: int
    # Whether a row's numbers depend on the size of its batch. Batches of texts and of crops are
    # then filled to one size, so that no answer depends on which others were already known.
    fills_batches: bool

    def load(self, network: Network) -> Run:
        """The network, ready to call."""


def choose_runtime(name: str | None = None) -> Runtime:
    """The named runtime, else the one in GROUNDLING_RUNTIME, else the fastest that starts."""
    name = name or os.environ.get("GROUNDLING_RUNTIME")
    if name and name not in RUNTIMES:
        raise GroundlingError(f"there is no runtime '{name}'; choose from {', '.join(RUNTIMES)}")
    failures: list[str] = []
    for candidate in [name] if name else _fastest_first():
        try:
            runtime = _start(candidate)
        except Exception as error:  # a missing library, a driver or a processor that is too old
            failures.append(
                f"The runtime {candidate} cannot start: {first_line(error).rstrip('.')}."
            )
        else:
            if failures:
                say_once(f"{' '.join(failures)} Using {candidate} instead.")
            return runtime
    raise GroundlingError(" ".join(failures))


def _start(name: str) -> Runtime:
    if name.startswith("openvino"):
        from groundling.backbones.openvino_runtime import OpenVinoRuntime

        return OpenVinoRuntime(name)

    from groundling.backbones.torch_runtime import TorchRuntime

    return TorchRuntime(name)


def _fastest_first() -> Iterator[str]:
    # Importing PyTorch takes longer than answering a question, so ask it only if a GPU is likely.
    if shutil.which("nvidia-smi") or (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        import torch

        if torch.cuda.is_available():
            yield "cuda"
        if torch.backends.mps.is_available():
            yield "mps"
    yield "openvino"
    if not find_spec("nncf"):
        yield "openvino-unquantised"
    yield "torch"
