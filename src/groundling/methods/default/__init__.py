"""The default method: evidence from the backbones, reasoning over triads, and learned offsets."""

from importlib import import_module
from typing import Any

# Each is imported on first use, because training needs PyTorch and answering must not.
_HOMES = {"METHOD": ("learning", "METHOD"), "RANKER": ("ranker", "DefaultRanker")}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    module, attribute = _HOMES[name]
    return getattr(import_module(f"{__name__}.{module}"), attribute)
