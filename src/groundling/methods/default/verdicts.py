"""What has been decided about a short list of boxes."""

from dataclasses import dataclass, field, replace

import numpy as np

from groundling.methods.default.instances import Instances
from groundling.methods.default.query import Query
from groundling.methods.default.weights import Cues, Weights, logits
from groundling.methods.ranking import Sighting, sigmoid

PEER_FIT = 0.4  # the fit at which a box is as likely as not to be counted


@dataclass(frozen=True)
class Verdict:
    """One condition of a request, judged on K boxes."""

    text: str
    chances: np.ndarray  # (K,) that each box meets it
    # What `judge` made the chances from, which fitting the weights needs. Geometry has none.
    cues: Cues = field(default_factory=dict)
    negated: bool = False
    limit: np.ndarray | float = 1.0


def judge(
    text: str, cues: Cues, weights: Weights, negated: bool = False, limit: np.ndarray | float = 1.0
) -> Verdict:
    """Logistic regression on the cues. `limit` is the chance of anything else that it needs."""
    chances = sigmoid(logits(cues, weights)) * limit
    return Verdict(text, 1 - chances if negated else chances, cues, negated, limit)


def either(first: Verdict, second: Verdict) -> Verdict:
    """One verdict for two conditions, of which one is enough."""
    return Verdict(f"{first.text} or {second.text}", np.maximum(first.chances, second.chances))


@dataclass
class Shortlist:
    """K distinct boxes for one request."""

    query: Query
    ids: np.ndarray  # (K,) into the candidates
    boxes: np.ndarray  # (K, 4) xyxy shares of the photo
    instances: Instances
    verdicts: list[Verdict]  # the first is on the kind
    peer_chances: np.ndarray  # (K,) of being of the kind, where things are counted
    cues: Cues  # (K,) each, for the choice
    landmarks: list[Sighting] = field(default_factory=list)

    @property
    def fit(self) -> np.ndarray:
        """(K,) the chance that each box meets every condition so far."""
        return np.prod([verdict.chances for verdict in self.verdicts], axis=0)

    @property
    def peers(self) -> np.ndarray:
        """(K,) how far each box counts as one of the things that fit: mostly near 0 or 1."""
        fit = np.prod([self.peer_chances, *(each.chances for each in self.verdicts[1:])], axis=0)
        return self.instances.is_best * sharpened(fit, PEER_FIT)

    def meant(self, weights: Weights) -> np.ndarray:
        """(K,) the fit of the one box that is chosen, and little for the others."""
        choice = logits(self.cues, weights) + 2 * np.log(self.peers + 1e-9)
        return self.fit * sharpened(np.exp(choice - choice.max()), 0.6)

    def share_failures(self) -> None:
        """A condition that the best box on a thing fails, another box on it fails too."""
        self.verdicts[1:] = [
            replace(each, chances=np.minimum(each.chances, each.chances[self.instances.best]))
            for each in self.verdicts[1:]
        ]


def sharpened(chances: np.ndarray, middle: float, power: float = 6) -> np.ndarray:
    """Near 0 well below `middle`, a half at it, and near 1 well above it."""
    return sigmoid(power * np.log(chances / middle + 1e-9))
