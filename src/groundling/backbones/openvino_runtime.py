"""Runs exports of the PyTorch networks on a CPU. Each is converted once and cached, compiled."""

import os
import platform
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import openvino as ov
from filelock import FileLock

from groundling.backbones.cache import digest
from groundling.backbones.checkpoints import Checkpoint
from groundling.backbones.runtime import Network
from groundling.files import atomic, home

# Raise when a network or its quantisation changes: exports and features are then made afresh.
EXPORT_VERSION = 1


class OpenVinoRuntime:
    batch_size = 1  # one photo already fills a CPU's cores

    def __init__(self, name: str) -> None:
        self.name = name
        self.core = ov.Core()
        self.capabilities = self.core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        # OpenVINO only simulates int8 on Arm, which is slower than not quantising.
        self.quantise = name == "openvino" and platform.machine().lower() in ("x86_64", "amd64")
        # Every processor with bf16 also has VNNI. Without VNNI, sums of 8-bit products saturate.
        self.has_bf16 = "BF16" in self.capabilities
        self.text_batch_size = 16 if self.quantise else 1
        integers = ("int8-" if self.has_bf16 else "int7-") if self.quantise else ""
        floats = "bf16" if self.has_bf16 else "fp32"
        self.precision = f"openvino-{integers}{floats}-v{EXPORT_VERSION}"

    def load(self, network: str, checkpoint: Checkpoint) -> Network:
        def convert() -> ov.Model:
            from groundling.backbones.conversion import convert_backbone

            return convert_backbone(network, checkpoint, self.quantise, self.has_bf16)

        options = {"INFERENCE_PRECISION_HINT": "bf16" if self.has_bf16 else "f32"}
        if self.quantise and network.endswith("-text"):
            # Text towers have outliers that no fixed range holds, so ranges are found for each
            # run of 64 values. OpenVINO does that only in an f32 graph.
            options = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": "64"}
        return self.compiled(network, checkpoint.identity, convert, options)

    def compiled(
        self, name: str, identity: str, convert: Callable[[], ov.Model], options: dict[str, Any]
    ) -> Network:
        """The model that `convert` makes, which is called only if the cache lacks `identity`."""
        processor = self.core.get_property("CPU", "FULL_DEVICE_NAME"), self.capabilities
        key = digest(identity, self.precision, ov.get_version(), processor)
        path = home() / "compiled" / f"{name}-{key}.blob"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():
                    model = self.core.compile_model(convert(), "CPU", options)
                    with atomic(path) as draft:
                        draft.write_bytes(model.export_model().getbuffer())
        # Pinned threads would put every process of a shared machine on the same cores.
        options = options | {"ENABLE_CPU_PINNING": False}
        if threads := os.environ.get("OMP_NUM_THREADS"):
            options["INFERENCE_NUM_THREADS"] = int(threads)
        return _Compiled(self.core, np.memmap(path, np.uint8, "c"), options)


class _Compiled:
    """A compiled model whose weights stay in the mapped file, so only the used ones are read."""

    def __init__(self, core: ov.Core, blob: np.ndarray, options: dict[str, Any]) -> None:
        self.blob = blob
        model = core.import_model(ov.Tensor(blob, shared_memory=True), "CPU", options)
        self.request = model.create_infer_request()
        self.lock = threading.Lock()

    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        with self.lock:
            return list(self.request.infer(list(arrays)).values())
