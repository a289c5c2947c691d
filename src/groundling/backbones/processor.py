"""What OpenVINO does not say about the processor: its 8-bit arithmetic, and our share of it."""

import math
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from openvino import Core

CGROUP = Path("/sys/fs/cgroup")
# The files that hold a container's processor time and its period, in cgroup 2 and in cgroup 1.
QUOTA_FILES = [["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]]


def sums_bytes_exactly(core: "Core") -> bool:
    """Whether OpenVINO uses VNNI here. Without it, sums of large 8-bit products saturate.

    One small product answers that on every system, where reading the processor's flags would not.
    """
    import openvino as ov
    import openvino.opset13 as ops

    count, low, high = 64, np.float32(0), np.float32(255)
    pixels = ops.parameter([1, count, 1, 1], np.float32)
    quantised = ops.fake_quantize(pixels, low, high, low, high, 256)
    weights = ops.convert(ops.constant(np.full((count, count, 1, 1), 127, np.int8)), np.float32)
    scaled = ops.multiply(weights, np.full((count, 1, 1, 1), 1 / 127, np.float32))
    total = ops.convolution(quantised, scaled, [1, 1], [0, 0], [0, 0], [1, 1])
    options = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
    model = core.compile_model(ov.Model([total], [pixels]), "CPU", options)
    return np.allclose(model(np.full((1, count, 1, 1), high))[0], count * high, rtol=0.01)


def threads_asked() -> int:
    """OMP_NUM_THREADS, or 0. The variable may list a count for each level of nesting."""
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return int(asked) if asked.isdecimal() else 0


def thread_limit() -> int | None:
    """From OMP_NUM_THREADS, else from a container's quota, of which OpenVINO knows nothing."""
    if asked := threads_asked():
        return asked
    for names in QUOTA_FILES:
        with suppress(OSError, ValueError):  # another system, or a quota of "max"
            quota, period = map(int, " ".join((CGROUP / n).read_text() for n in names).split())
            if quota > 0:
                return math.ceil(quota / period)
    return None
