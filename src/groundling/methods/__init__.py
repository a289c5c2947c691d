"""The methods. Each is a module here, named after it, whose METHOD is a `base.Method` class.

A module may also have a RANKER class, which then answers in place of METHOD, without PyTorch.
"""

from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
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
    module = _module(name)
    if module is None or not hasattr(module, "METHOD"):
        raise GroundlingError(
            f"There is no method '{name}'. Choose from {', '.join(method_names())}."
        )
    return module.METHOD


def make_ranker(stored: "StoredModel", encoder: "Encoder", effort: str = "normal") -> "Ranker":
    if effort not in ("normal", "best"):
        raise GroundlingError(f"The effort is 'normal' or 'best', not {effort!r}.")
    if ranker := getattr(_module(stored.method), "RANKER", None):
        return ranker(stored, encoder, effort)
    if effort != "normal":
        raise GroundlingError(f"The method {stored.method} has only the effort 'normal'.")
    return method_class(stored.method).restore(stored, encoder)


def _modules() -> dict[str, str]:
    return {m.name.replace("_", "-"): f"{__name__}.{m.name}" for m in iter_modules(__path__)}


def _module(name: str) -> ModuleType | None:
    path = _modules().get(name)
    return import_module(path) if path else None
