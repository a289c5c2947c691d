"""One file for each family of backbones, named after the `model_type` in its config.json.

A file's `SOURCE` is its subclass of `Source`. It imports PyTorch only inside the functions that
PyTorch runs, because answering on OpenVINO must not wait for that import.
"""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from groundling.backbones.source import Source


def families() -> dict[str, type["Source"]]:
    """Every kind of source, by `model_type`."""
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return {name: import_module(f"{__name__}.{name}").SOURCE for name in names}
