"""The default method's settings."""

import json
import math
from dataclasses import dataclass, field
from functools import cache

from groundling.methods.schedule import require
from groundling.storage import CONFIG, SHIPPED


@cache
def _shipped_weights() -> dict[str, float]:
    return json.loads((SHIPPED / CONFIG).read_bytes())["settings"]["weights"]


@dataclass(frozen=True)
class Settings:
    threshold: float = 0.35  # the fit below which a box is no match
    # The weights of the cues, which benchmarks/fit_weights.py makes. Any that are left out are
    # the shipped model's.
    weights: dict[str, float] = field(default_factory=dict)

    # Learning.
    min_mentions: int = 5  # photos that must mention a name before it is learned
    max_vocabulary: int = 1_000
    negatives: float = 1.0  # the weight of boxes in photos that lack the name
    extent: float = 1.0  # the weight of a guessed box's parts and surroundings, as negatives
    self_training: float = 0.4  # the share of a guess that is learned, and not the first guess
    min_auc: float = 0.7  # how well a learned name must agree with held-out captions to be kept
    min_gain: float = 0.35  # the share of mistakes that it must mend, if the detector knows it
    adapter: bool = True  # learn from expressions, and not only from names
    rank: int = 32  # the adapter's

    def __post_init__(self) -> None:
        shipped = _shipped_weights()
        for name, value in self.weights.items():
            require(name in shipped, f"weights has no '{name}'. Use {', '.join(shipped)}")
            is_number = type(value) in (int, float) and math.isfinite(value)
            require(is_number, f"weights must hold numbers, not {value!r} for {name}")
        object.__setattr__(self, "weights", shipped | self.weights)
        for name, value in vars(self).items():
            least = 1 if name == "rank" else 0
            if name != "weights":
                require(least <= value < math.inf, f"{name} must be a number from {least} up")
