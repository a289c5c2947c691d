"""Put boxes on words in photos and videos, and learn to from captions alone."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from groundling.errors import GroundlingError
from groundling.privacy import silence_telemetry

if TYPE_CHECKING:
    from groundling.evaluation.run import evaluate as evaluate
    from groundling.export.detections import to_detections as to_detections
    from groundling.export.drawing import draw as draw
    from groundling.labelling.run import label as label
    from groundling.match import Match as Match
    from groundling.model import Model as Model
    from groundling.model import load as load
    from groundling.trainer import train as train

silence_telemetry()

# Each name is imported on first use, so that `import groundling` costs nothing.
_HOMES = {
    "Match": "match",
    "Model": "model",
    "draw": "export.drawing",
    "evaluate": "evaluation.run",
    "label": "labelling.run",
    "load": "model",
    "to_detections": "export.detections",
    "train": "trainer",
}
__all__ = ["GroundlingError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'groundling' has no attribute '{name}'")
    return getattr(import_module(f"groundling.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
