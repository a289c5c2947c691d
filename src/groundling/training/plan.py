"""Turns a user's options into what will be trained, and checks them before the long work."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from groundling.backbones.roles import BackboneNames
from groundling.errors import GroundlingError
from groundling.methods import method_class
from groundling.methods.base import Method, Schedule
from groundling.methods.settings import build_settings
from groundling.model import Model
from groundling.storage import StoredModel, read_model

if TYPE_CHECKING:
    from groundling.methods.parts.supplied import Features


@dataclass(frozen=True)
class Protocol:
    """Where a run departs from pixels and texts alone. `groundling.research` fills it in."""

    candidates: str | None = None  # the name that the record gives them
    accuracy: Callable[[Model], float] | None = None  # picks the checkpoint,
    chosen_by: str = "held-out loss"  # under this name
    features: "Features | None" = None  # precomputed, in place of pixels


@dataclass(frozen=True)
class TrainingPlan:
    initial: StoredModel
    schedule: Schedule
    teacher: StoredModel | None = None  # one that is already trained

    @property
    def teacher_schedule(self) -> Schedule:
        return replace(self.schedule, eta=0.0, phi=Schedule.phi, average=0.0, overwrite=False)


def make_plan(
    method: str,
    *,
    start: str | PathLike | None = None,
    teacher: str | PathLike | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    backbones: BackboneNames | None = None,
) -> TrainingPlan:
    """`settings` override the preset, which overrides the method's defaults."""
    kind = method_class(method)
    if preset is not None and preset not in kind.presets:
        known = f"Choose from {', '.join(kind.presets)}." if kind.presets else "It has none."
        raise GroundlingError(f"The method {method} has no preset '{preset}'. {known}")
    values = (kind.presets[preset] if preset else {}) | dict(settings or {})
    names = {field.name for field in fields(kind.schedule)}
    scheduled = {name: value for name, value in values.items() if name in names}
    schedule = build_settings(type(kind.schedule), asdict(kind.schedule) | scheduled)
    if schedule.eta and kind.forward is Method.forward:
        raise GroundlingError(f"The method {method} cannot be distilled. Leave eta at 0.")

    initial = starting_point(method, start, backbones)
    taught_by = None if teacher is None else _read_teacher(teacher, method, schedule, backbones)
    if taught_by and not initial.weights:
        initial = StoredModel(method, taught_by.backbones, taught_by.settings)
    initial = initial.with_backbones(backbones or {})
    changes = {name: value for name, value in values.items() if name not in names}
    every = [field.name for field in (*fields(kind.schedule), *fields(kind.settings_type))]
    if unknown := [name for name in changes if name not in every]:
        raise GroundlingError(f"There is no setting '{unknown[0]}'. Use {', '.join(every)}.")
    checked: Any = build_settings(kind.settings_type, initial.settings | changes)
    if taught_by and checked != build_settings(kind.settings_type, taught_by.settings):
        raise GroundlingError(f"A student needs the same method settings as its teacher {teacher}.")
    return TrainingPlan(replace(initial, settings=initial.settings | changes), schedule, taught_by)


def starting_point(
    method: str, start: str | PathLike | None, backbones: BackboneNames | None = None
) -> StoredModel:
    """`start`; or else the shipped model, if it is of this method; or else no weights."""
    if start == "scratch" or (start is None and read_model().method != method):
        return StoredModel(method)
    stored = read_model(start, backbones)
    if stored.method != method:
        raise GroundlingError(f"{start} is a model of the method {stored.method}, not {method}.")
    return stored


def _read_teacher(
    name: str | PathLike, method: str, schedule: Schedule, backbones: BackboneNames | None
) -> StoredModel:
    if not schedule.eta:
        raise GroundlingError("A teacher teaches nothing while eta is 0. Set eta, or use dtmr-kd.")
    stored = read_model(name, backbones)
    if not issubclass(method_class(method), method_class(stored.method)):
        raise GroundlingError(f"{name} is a {stored.method} model, and cannot teach {method}.")
    return stored
