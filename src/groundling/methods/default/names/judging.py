"""How far a name's scores agree with what the captions say. No box is needed."""

from typing import NamedTuple

import numpy as np

from groundling.boxes import area
from groundling.methods.default.names.bags import WHOLE_PHOTO, Bags, find_peaks

MAX_COUNT = 4  # larger counts are seldom exact
MIN_PHOTOS = 3  # on each side of a comparison
SIGNIFICANT = 2.5  # standard errors above chance


class Agreement(NamedTuple):
    """Two areas under the ROC curve. Each is NaN where the captions give nothing to compare."""

    presence: float  # that a photo with the name has a better box than one without
    counts: float  # that the last thing a caption counts beats the first that it does not
    noise: float  # the standard error of `auc` under chance

    @property
    def auc(self) -> float:
        """Counts are the weaker test, since "a man" need not be the only one."""
        return self.counts if np.isnan(self.presence) else self.presence

    @property
    def overall(self) -> float:
        return self.auc if np.isnan(self.counts) else (self.auc + self.counts) / 2

    @property
    def is_significant(self) -> bool:
        return bool(self.auc > 0.5 + SIGNIFICANT * self.noise)


def best_things(bags: Bags, scores: np.ndarray) -> np.ndarray:
    """(P, M) -> (P, MAX_COUNT + 1), the scores of each photo's best distinct things."""
    peaks = find_peaks(bags.boxes, scores, MAX_COUNT + 1)
    # Any photo has one box on all of it, so such a box hides no second thing.
    is_whole = np.take_along_axis(area(bags.boxes), peaks.ids[:, :1], axis=1) > WHOLE_PHOTO
    return np.where(is_whole, peaks.scores[:, :1], peaks.scores)


def agreement(bags: Bags, name: int, best: np.ndarray) -> Agreement:
    """`best` is from `best_things`."""
    least, most = bags.at_least[:, name], bags.at_most[:, name]
    presence, noise = _auc(best[least > 0, 0], best[most == 0, 0])
    counted = np.flatnonzero((most > 0) & (most <= MAX_COUNT))
    count, count_noise = _auc(best[counted, most[counted] - 1], best[counted, most[counted]])
    return Agreement(presence, count, count_noise if np.isnan(presence) else noise)


def _auc(high: np.ndarray, low: np.ndarray) -> tuple[float, float]:
    """The chance that one of `high` beats one of `low`, and its standard error under chance."""
    if min(len(high), len(low)) < MIN_PHOTOS:
        return np.nan, np.nan
    low, pairs = np.sort(low), len(high) * len(low)
    wins = (low.searchsorted(high, "left") + low.searchsorted(high, "right")).sum() / 2
    return float(wins / pairs), ((len(high) + len(low) + 1) / (12 * pairs)) ** 0.5
