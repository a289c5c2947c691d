"""What any method answers with, and how a model asks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import NamedTuple, Protocol

import numpy as np

from groundling.boxes import area, intersection
from groundling.errors import GroundlingError
from groundling.language import Request
from groundling.media.photos import Photo


class Sighting(NamedTuple):
    """Where a landmark would be, for each of K boxes that could be the target."""

    relation: str  # "under"
    text: str  # "the clock"
    boxes: np.ndarray  # (K, 4)


@dataclass(frozen=True)
class Ranking:
    """K distinct boxes for one request, the likeliest to be meant first.

    A ranker's boxes are xyxy shares of the photo, and `Model.rank` turns them into pixels.
    """

    boxes: np.ndarray  # (K, 4); K is 0 when the method does not know the phrase
    scores: np.ndarray  # (K,) the chance that each meets the request
    candidates: np.ndarray  # (N, 4): all that the method could have chosen
    # (K,) each. They sum to the logits of which box is meant.
    cues: dict[str, np.ndarray] = field(default_factory=dict)
    landmarks: list[Sighting] = field(default_factory=list)
    # Each condition's words and chances (K,), the kind first. They multiply to the scores.
    conditions: list[tuple[str, np.ndarray]] = field(default_factory=list)

    @property
    def logits(self) -> np.ndarray:
        """(K,) of which box is meant."""
        return sum(self.cues.values(), np.zeros(len(self.scores)))


class Ranker(Protocol):
    """A method with its weights, ready to answer."""

    threshold: float  # the default score below which a phrase is "not here"

    def phrases(self, caption: str) -> list[Request]:
        """The things in a caption that this method would put boxes on."""

    def rank(
        self, photo: Photo, requests: Sequence[Request], given: np.ndarray | None
    ) -> list[Ranking]:
        """A ranking for each request of one text. `given` (G, 4) limits the choice to those."""

    def prefetch(self, photos: Sequence[Photo], requests: Sequence[Request]) -> None:
        """Encode, in one batch, what `rank` will need of these photos for these requests."""


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
        raise GroundlingError(f"The threshold must be from 0 to 1, not {threshold}.")


def against_best_rival(logits: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(K,) sorted logits of boxes (K, 4) -> (K,) the chance that each beats its best rival.

    Equal referents get a half each however many there are, so a crowd is no worse than a pair.
    """
    rivals = np.full_like(logits, logits[0])
    # A tighter or looser box on the same thing leaves no doubt about which thing is meant.
    is_elsewhere = intersection(boxes[:1], boxes)[0] < 0.9 * np.minimum(area(boxes), area(boxes[0]))
    rivals[0] = logits[is_elsewhere].max(initial=-np.inf)
    return sigmoid(logits - rivals)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))
