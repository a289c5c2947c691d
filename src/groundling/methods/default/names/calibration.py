"""A name's last classifier: steadied by its prior, with its threshold where the captions put it."""

import numpy as np

from groundling.methods.default.names.bags import find_peaks
from groundling.methods.default.names.fitting import Fitter
from groundling.methods.default.names.judging import MAX_COUNT, best_things
from groundling.methods.ranking import sigmoid

THINGS = 10  # of each photo, that set the level of the scores
FALSE_ANSWERS = 0.02  # the share of photos that may get a box which their captions rule out
MAX_LIFT = 2.5  # logits
HALF_SURE = 20  # photos that rule a box out, from which half of the lift is given


def calibrated(fitter: Fitter, name: int, classifier: np.ndarray) -> np.ndarray:
    """(D,) -> (D,), whose last weight is the bias."""
    bags = fitter.bags

    def logits(weights: np.ndarray) -> np.ndarray:
        return fitter.logits([name], weights[None])[0]

    # A classifier has fitted its own wrong guesses too, and is lost on a thing unlike the others.
    # The prior is added after the fit, which would undo it, and leaves doubtful things' level.
    peaks = find_peaks(bags.boxes, before := logits(classifier), THINGS)
    classifier = classifier + bags.priors[name]
    added = np.take_along_axis(logits(classifier).clip(-1e4) - before.clip(-1e4), peaks.ids, axis=1)
    doubt = sigmoid(peaks.scores) * sigmoid(-peaks.scores) * (bags.at_most[:, name, None] > 0)
    classifier[-1] -= (doubt * added).sum() / (doubt.sum() + 1e-9)

    # Instances score lower in photos from another source, while other things score as before. So
    # the threshold belongs just above those, and not halfway to the instances that were learned.
    photos = np.flatnonzero(bags.at_most[:, name] <= MAX_COUNT)
    if len(photos):
        ruled_out = best_things(bags, logits(classifier))[photos, bags.at_most[photos, name]]
        threshold = np.clip(fitter.settings.threshold, 0.01, 0.99)
        floor = np.quantile(ruled_out, 1 - FALSE_ANSWERS, method="higher")
        lift = np.clip(np.log(threshold / (1 - threshold)) - floor, 0, MAX_LIFT)
        classifier[-1] += lift * len(photos) / (len(photos) + HALF_SURE)
    return classifier
