"""Runs exports of the PyTorch networks on a CPU. Each is converted once and cached, compiled."""

import platform
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
from filelock import FileLock

from groundling.backbones.cache import digest
from groundling.backbones.networks import Network, Run, TextNetwork
from groundling.backbones.processor import sums_bytes_exactly, thread_limit
from groundling.errors import GroundlingError, first_line
from groundling.files import atomic, home
from groundling.progress import first_run_step

# Raise when a network or its quantisation changes: exports and features are then made afresh.
EXPORT_VERSION = 2

_converting = threading.Lock()  # PyTorch's exporter keeps global state


class OpenVinoRuntime:
    batch_size = 1  # one photo already fills a CPU's cores
    fills_batches = False

    def __init__(self, name: str) -> None:
        self.name = name
        self.core = ov.Core()
        self.capabilities = self.core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        # OpenVINO only simulates int8 on Arm, which is slower than not quantising.
        self.quantise = name == "openvino" and platform.machine().lower() in ("x86_64", "amd64")
        if self.quantise and not find_spec("nncf"):
            raise GroundlingError("NNCF, which quantises, is not installed")
        self.has_bf16 = "BF16" in self.capabilities
        # Every processor with bf16 has VNNI, and so do many without.
        self.has_vnni = self.quantise and (self.has_bf16 or sums_bytes_exactly(self.core))
        # Products of integers are exact, so a text's numbers do not depend on its batch.
        self.text_batch_size = 16 if self.has_vnni else 1
        integers = ("int8-" if self.has_vnni else "int7-") if self.quantise else ""
        floats = "bf16" if self.has_bf16 else "fp32"
        self.precision = f"openvino-{integers}{floats}-v{EXPORT_VERSION}"

    def load(self, network: Network) -> Run:
        options = {"INFERENCE_PRECISION_HINT": "bf16" if self.has_bf16 else "f32"}
        if self.quantise and isinstance(network, TextNetwork):
            # Text towers have outliers that no fixed range holds, so ranges are found for each
            # run of 64 values. OpenVINO does that only in an f32 graph.
            options = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": "64"}
        processor = self.core.get_property("CPU", "FULL_DEVICE_NAME"), self.capabilities
        key = digest(network.checkpoint.identity, self.precision, ov.get_version(), processor)
        path = home() / "compiled" / f"{network.name}-{key}.blob"
        if compiled := self._read(path, options):
            return compiled
        path.parent.mkdir(parents=True, exist_ok=True)
        with _converting, FileLock(path.with_suffix(".lock")):
            if compiled := self._read(path, options):  # another process made it meanwhile
                return compiled
            self._compile(network, path, options)
        return _Compiled(self.core, path, options)

    def _read(self, path: Path, options: dict[str, Any]) -> Run | None:
        try:
            return _Compiled(self.core, path, options)
        except (FileNotFoundError, ValueError, RuntimeError):  # missing, empty or damaged
            return None

    def _compile(self, network: Network, path: Path, options: dict[str, Any]) -> None:
        with first_run_step(f"Converting {network.name} for this processor"):
            try:
                from groundling.backbones.conversion import convert

                converted = convert(network, self.quantise, self.has_vnni)
                model = self.core.compile_model(converted, "CPU", options)
            except (GroundlingError, OSError):
                raise
            except Exception as error:  # from PyTorch, transformers, OpenVINO or NNCF
                raise GroundlingError(
                    f"Cannot convert '{network.checkpoint.name}' for OpenVINO: {first_line(error)} "
                    "The runtime torch needs no conversion."
                ) from error
            with atomic(path) as draft:
                draft.write_bytes(model.export_model().getbuffer())


class _Compiled:
    """A compiled model whose weights stay in the mapped file, so only the used ones are read."""

    def __init__(self, core: ov.Core, path: Path, options: dict[str, Any]) -> None:
        # Pinned threads would put every process of a shared machine on the same cores.
        options = options | {"ENABLE_CPU_PINNING": False}
        if threads := thread_limit():
            options["INFERENCE_NUM_THREADS"] = threads
        self.blob = np.memmap(path, np.uint8, "c")
        self.model = core.import_model(ov.Tensor(self.blob, shared_memory=True), "CPU", options)

    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        # A request takes microseconds to make, and one for each call lets threads share the model.
        return list(self.model.create_infer_request().infer(list(arrays)).values())
