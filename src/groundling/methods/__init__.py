"""The methods. Each is a file here, named after it, whose METHOD is a `base.Method` class."""

from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING

from groundling.errors import GroundlingError

if TYPE_CHECKING:
    from groundling.backbones.encoder import Encoder
    from groundling.methods.base import Method
    from groundling.methods.ranking import Ranker
    from groundling.storage import StoredModel


def method_names() -> list[str]:
    return [name for name, module in _modules().items() if hasattr(import_module(module), "METHOD")]


def method_class(name: str) -> "type[Method]":
    module = _modules().get(name)
    if module is None or not hasattr(import_module(module), "METHOD"):
        raise GroundlingError(
            f"There is no method '{name}'. Choose from {', '.join(method_names())}."
        )
    return import_module(module).METHOD


def _modules() -> dict[str, str]:
    found = {m.name.replace("_", "-"): f"{__name__}.{m.name}" for m in iter_modules(__path__)}
    return found | {"default": f"{__name__}.default.learning"}


def make_ranker(stored: "StoredModel", encoder: "Encoder") -> "Ranker":
    if stored.method == "default":  # the one method that answers without importing PyTorch
        from groundling.methods.default.ranker import DefaultRanker

        return DefaultRanker(stored, encoder)
    return method_class(stored.method).restore(stored, encoder)
