"""One file for each family of backbones, named after the `model_type` in its config.json.

A file's `SOURCE` is its subclass of `Source`. It imports PyTorch only inside the functions that
PyTorch runs, because answering on OpenVINO must not wait for that import.
"""

import pkgutil
from importlib import import_module

from groundling.backbones.checkpoints import Checkpoint
from groundling.backbones.source import Source
from groundling.errors import GroundlingError


def families() -> dict[str, type[Source]]:
    """Every kind of source, by `model_type`."""
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return {name: import_module(f"{__name__}.{name}").SOURCE for name in names}


def family_of(checkpoint: Checkpoint, role: str) -> type[Source]:
    """The kind of source that runs this model. Refuses a model that cannot fill the role."""
    fitting = {name: family for name, family in families().items() if family.role == role}
    model_type = str(checkpoint.read("config.json").get("model_type")).replace("-", "_")
    if model_type not in fitting:
        raise GroundlingError(f"'{checkpoint.name}' is not a model of type {' or '.join(fitting)}.")
    return fitting[model_type]
