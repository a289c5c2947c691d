"""Settings that come from a user or a file, checked against their dataclass."""

from collections.abc import Mapping
from dataclasses import MISSING, fields
from typing import Any, TypeVar

from groundling.errors import GroundlingError

Settings = TypeVar("Settings")


def build_settings(kind: type[Settings], values: Mapping[str, Any]) -> Settings:
    """An instance of the dataclass `kind`. Each value must have the type of its default."""
    defaults = {
        field.name: field.default if field.default_factory is MISSING else field.default_factory()
        for field in fields(kind)  # type: ignore[arg-type]
    }
    for name, value in values.items():
        if name not in defaults:
            raise GroundlingError(f"There is no setting '{name}'. Use {', '.join(defaults)}.")
        wanted = type(defaults[name])
        is_number = wanted is float and type(value) is int
        if defaults[name] is not None and type(value) is not wanted and not is_number:
            raise GroundlingError(f"The setting '{name}' takes a {wanted.__name__}, not {value!r}.")
    return kind(**values)
