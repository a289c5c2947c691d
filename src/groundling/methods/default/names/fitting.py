"""Expectation-maximisation: guess which boxes are a name's, fit a classifier, and guess again.

Captions and boxes meet in one loss, a logistic regression's. They differ only in how many of its
targets are left to guess.
"""

from dataclasses import dataclass

import numpy as np

from groundling.cancellation import raise_if_cancelled
from groundling.methods.default.names.bags import SIZE_FEATURE, Bags, find_peaks, without_groups
from groundling.methods.default.settings import Settings
from groundling.methods.ranking import sigmoid

# Guessing.
MAX_INSTANCES = 20  # in one photo
FURTHER = 0.0  # the logit from which a box is taken for one more instance than is known
THING_SHARE = 0.5  # of a box's thingness, in every guess
SPLIT = 0.5  # logits by which a plural favours two things over a box round both
POSITIVE_IOU = (0.4, 0.7)  # over which a box's target rises from 0 to 1
GUESSED = 0.3  # the weight of a guess, against a person's word
UNLABELLED = 0.1  # and the share of that for a box that may yet be an instance
TAKEN, MAX_LEAD = 2.0, 4.0  # logits against a box for each that a rival name leads by, up to these
SHARED = 2.0  # logits within which two names share a thing, as synonyms do
FAINT = -2.0  # the logit below which a rival has no claim on a box

# Fitting.
FROZEN_SHARE = 0.4  # of the untrained logit, to which a classifier adds
PENALTY = 0.2
SIZE_PENALTY = 30  # times that, without true boxes: the user's photos may be at another scale
ROWS = 3_000  # about so many boxes take part in one fit
NEWTON_STEPS = 4


@dataclass
class Fitter:
    bags: Bags
    settings: Settings
    random: np.random.Generator

    def learn(
        self, names: list[int], first: np.ndarray, photos: np.ndarray, rounds: int, is_raw: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Classifiers (K, D) and their logits (K, P, M), from the photos that (K, P) marks.

        `first` (K, P, M) makes the first guess. If it `is_raw`, only its order means anything.
        """
        classifiers = np.zeros((len(names), self.bags.features.shape[2]), np.float32)
        scores = first - first.max(axis=2, keepdims=True) if is_raw else first
        for number in range(rounds):
            is_first = is_raw and not number
            claims = self._levelled(names, first) if is_first else _finite(scores)
            for row, name in enumerate(names):
                raise_if_cancelled()
                guide = scores[row] + THING_SHARE * self.bags.thingness
                # With no true box to hold it, a guess drifts to a telling part or to the setting.
                if number and not self.bags.boxed[:, name].any():
                    share = self.settings.self_training
                    guide = share * _finite(guide) + (1 - share) * _finite(first[row])
                guide += (scores[row].max(axis=1) - guide.max(axis=1))[:, None]
                # Where sharks and fish always swim together, only this keeps a fish from
                # passing for the shark: each box goes to the name that claims it most.
                rows = np.flatnonzero(photos[row])
                own, rival = claims[row, rows], self._rival_claims(name, names, claims, rows)
                guide = guide[rows] - TAKEN * (rival - own.clip(FAINT)).clip(0, MAX_LEAD)
                target, weight = self.targets(name, rows, guide, np.inf if is_first else FURTHER)
                is_guess = (target > 0) & (weight < 1)
                weight[is_guess] *= sigmoid(own[is_guess] - rival[is_guess])
                is_rivals = (target == 0) & (rival > own.clip(0))
                weight[is_rivals] = weight[is_rivals].clip(GUESSED)
                classifiers[row] = self.fit(
                    name, rows, target, weight, scores[row, rows], classifiers[row]
                )
            scores = self.logits(names, classifiers)
        return classifiers, scores

    def _levelled(self, names: list[int], scores: np.ndarray) -> np.ndarray:
        """Raw scores (K, P, M), with each name's usual best box at 0 so that names compare."""
        scores, is_there = _finite(scores), self.bags.at_least[:, names].T > 0
        usual = (scores.max(axis=2) * is_there).sum(axis=1) / is_there.sum(axis=1).clip(1)
        return scores - usual.astype(np.float32)[:, None, None]

    def _rival_claims(
        self, name: int, names: list[int], claims: np.ndarray, photos: np.ndarray
    ) -> np.ndarray:
        """(R, M) the best of the claims (K, P, M) of rivals in the same photo, less a margin."""
        best, is_there = np.full(claims.shape[1:], -1e4, np.float32), self.bags.at_least > 0
        for row in np.flatnonzero(self.bags.rivals[name, names]):
            shared = np.flatnonzero(is_there[:, name] & is_there[:, names[row]])
            best[shared] = np.maximum(best[shared], claims[row, shared])
        return best[photos] - SHARED

    def logits(self, names: list[int], classifiers: np.ndarray) -> np.ndarray:
        photos, boxes, width = self.bags.features.shape
        added = (classifiers @ self.bags.features.reshape(-1, width).T).reshape(-1, photos, boxes)
        logits = added + FROZEN_SHARE * np.moveaxis(self.bags.frozen[..., names], 2, 0)
        return np.where(np.isfinite(self.bags.thingness), logits, -np.inf)

    def targets(
        self, name: int, photos: np.ndarray, scores: np.ndarray, further: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The E step: each box's target and weight, as far as people and the counts leave open."""
        bags = self.bags
        boxed, most = bags.boxed[photos, name], bags.at_most[photos, name]
        overlap, is_rejected = bags.accepted[photos, :, name], bags.rejected[photos, :, name] > 0.5
        is_known = (overlap > 0.1) | is_rejected | ((most == boxed) & (boxed > 0))[:, None]
        weight = np.full(scores.shape, GUESSED, np.float32)
        weight[most == 0] *= self.settings.negatives

        if len(rows := np.flatnonzero(most > boxed)):
            needed = (bags.at_least[photos, name] - boxed)[rows, None]
            room, left = (most - boxed)[rows, None], np.where(is_known, -np.inf, scores)[rows]
            count = min(room.max(), MAX_INSTANCES, max(needed.max(), (left > further).sum(1).max()))
            several = np.flatnonzero(needed[:, 0] > 1)
            left[several] = without_groups(bags.boxes[photos[rows[several]]], left[several], SPLIT)
            peaks = find_peaks(bags.boxes[photos[rows]], left, max(count, 1))
            ranks = np.arange(peaks.ids.shape[1])
            is_taken = ((ranks < needed) | (peaks.scores > further)) & (ranks < room)
            is_taken &= np.isfinite(peaks.scores)
            guessed = (peaks.iou * is_taken[..., None]).max(axis=1)
            overlap[rows] = np.where(is_known[rows], overlap[rows], guessed)
            is_on = (peaks.is_on & is_taken[..., None]).any(axis=1)
            elsewhere = np.where(is_taken.sum(axis=1, keepdims=True) == room, 1, UNLABELLED)
            # A first guess is often a part or a group, so the boxes on it are not yet negatives.
            extent = self.settings.extent * (further < np.inf)
            around = np.where(guessed > POSITIVE_IOU[0], 1, extent)
            weight[rows] *= np.where(is_on, around, elsewhere)
        weight[is_known] = 1
        # A box that was rejected and drawn again says little of those that lie on both.
        is_wrong = is_rejected & (bags.rejected[photos, :, name] > overlap)
        target = np.interp(overlap, POSITIVE_IOU, (0, 1)).astype(np.float32) * ~is_wrong
        return target, weight * np.isfinite(bags.thingness[photos])

    def fit(
        self,
        name: int,
        photos: np.ndarray,
        target: np.ndarray,
        weight: np.ndarray,
        scores: np.ndarray,
        classifier: np.ndarray,
    ) -> np.ndarray:
        """The M step: a better classifier (D,), by Newton's method.

        Nearly all boxes are easy negatives. So each is drawn by how much it can teach, going by
        its present score, and is weighted up to stand for those that were not drawn.
        """
        needs = (0.6, weight * np.sqrt(sigmoid(scores))), (0.5, weight * target), (0.15, weight)
        chance = sum(ROWS * share * need / (need.sum() + 1e-9) for share, need in needs)
        at = np.nonzero(self.random.random(weight.shape, np.float32) < chance)
        x, y = self.bags.features[photos[at[0]], at[1]], target[at]
        w = weight[at] / np.minimum(chance, 1, dtype=np.float32)[at]
        offset = FROZEN_SHARE * self.bags.frozen[photos[at[0]], at[1], name]
        penalty = np.full(len(classifier), PENALTY, np.float32)
        penalty[SIZE_FEATURE] *= 1 if self.bags.boxed[:, name].any() else SIZE_PENALTY
        sizes = np.array([2, 1, 0.5, 0.2, 0.05, 0], np.float32)[:, None]  # a line search
        for _ in range(NEWTON_STEPS * (1 if classifier.any() else 2)):
            chances = sigmoid(x @ classifier + offset).astype(np.float32)
            scaled = x * np.sqrt(w * chances * (1 - chances))[:, None]
            hessian = scaled.T @ scaled + np.diag(penalty.astype(float))
            gradient = (w * (chances - y)) @ x + penalty * classifier
            tries = classifier - sizes * np.linalg.solve(hessian, gradient).astype(np.float32)
            logits = tries @ x.T + offset
            losses = (np.logaddexp(0, logits) - y * logits) @ w
            classifier = tries[(losses + tries**2 @ penalty / 2).argmin()]
        return classifier


def _finite(scores: np.ndarray) -> np.ndarray:
    return scores.clip(-1e4)
