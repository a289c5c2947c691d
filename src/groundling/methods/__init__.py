"""The methods. Each is a file here, named after it, that defines one subclass of `base.Method`."""

from importlib import import_module
from typing import TYPE_CHECKING

from groundling.errors import GroundlingError

if TYPE_CHECKING:
    from groundling.backbones.encoder import Encoder
    from groundling.methods.base import Method
    from groundling.methods.ranking import Ranker
    from groundling.storage import StoredModel

MODULES = {"default": "default.learning"}


def method_class(name: str) -> "type[Method]":
    if name not in MODULES:
        raise GroundlingError(f"There is no method '{name}'. Choose from {', '.join(MODULES)}.")
    return import_module(f"{__name__}.{MODULES[name]}").METHOD


def make_ranker(stored: "StoredModel", encoder: "Encoder") -> "Ranker":
    if stored.method == "default":  # the one method that answers without importing PyTorch
        from groundling.methods.default.ranker import DefaultRanker

        return DefaultRanker(stored, encoder)
    return method_class(stored.method).restore(stored, encoder)
