"""Bags into a classifier for each name, and the judgement of each on captions it has not seen."""

from dataclasses import dataclass, replace

import numpy as np

from groundling.methods.default.names.bags import Bags, find_peaks
from groundling.methods.default.names.calibration import calibrated
from groundling.methods.default.names.fitting import Fitter
from groundling.methods.default.names.judging import Agreement, agreement, best_things
from groundling.methods.default.names.seeds import cluster_scores

FIRST_THING_SHARE = 1.5  # of a box's thingness, in the first guess
ROUNDS, LAST_ROUNDS = 3, 2
CONVINCING = 0.95  # below this AUC, a name also tries a cluster for its first guess
MARGIN = 0.03  # by which the cluster must then do better
LEAST_TRUST = 0.5
FLOOR = 0.01  # of the share of mistakes, so that nearly perfect scores count as equal
MAX_LOSS = 0.5  # more mistakes than before, as a share, with which a strange name is still kept
FOUND = 0.75  # of its photos, in which the untrained model finds a class that it really knows
STRANGE = 1 / 3  # of the names, that it misses and that captions prove, in a strange field
GUESS_TRUST = 0.8


@dataclass
class Solution:
    classifier: np.ndarray  # (D,)
    trust: float  # from 0 to 1: how far it takes the place of the untrained logit
    verdict: str  # a key of `supervision.VERDICTS`
    before: float = np.nan  # the AUC on held-out captions
    after: float = np.nan
    best: np.ndarray | None = None  # (P, K) the scores of each photo's best things


def solve(fitter: Fitter, is_known: np.ndarray) -> list[Solution]:
    """`is_known` (C,) marks the names that the detector has a class for."""
    bags = fitter.bags
    first = np.moveaxis(bags.frozen + bags.hint, 2, 0) + FIRST_THING_SHARE * bags.thingness
    boxed = np.flatnonzero(bags.boxed.any(axis=0)).tolist()
    others = [name for name in range(len(is_known)) if name not in boxed]
    solutions = _from_boxes(fitter, boxed, first[boxed]) if boxed else {}
    if others:
        solutions |= _from_captions(fitter, others, first[others], is_known)
    # A name that is in every photo, and never counted, is what the proven names leave over.
    proven = [name for name, each in solutions.items() if each.trust]
    for name in others if proven else ():
        if solutions[name].verdict == "everywhere" and not is_known[name]:
            solutions[name] = _by_elimination(fitter, name, first[name], proven, solutions)
    for name, each in solutions.items():
        if each.trust:
            each.classifier = calibrated(fitter, name, each.classifier)
    return [solutions[name] for name in range(len(is_known))]


def _from_boxes(fitter: Fitter, names: list[int], first: np.ndarray) -> dict[int, Solution]:
    """People's boxes need no proof. What they teach then finds the name in the other photos."""
    bags = fitter.bags
    is_told = ((bags.boxed > 0) | bags.rejected.any(axis=1) | (bags.at_most == 0)).T[names]
    classifiers, scores = fitter.learn(names, first, is_told, 2, is_raw=True)
    photos = is_told | (bags.at_least > 0).T[names]
    if (photos != is_told).any():
        classifiers, scores = fitter.learn(names, scores, photos, 1, is_raw=False)
    return {
        name: Solution(classifiers[row], 1.0, "boxes", best=best_things(bags, scores[row]))
        for row, name in enumerate(names)
    }


def _from_captions(
    fitter: Fitter, names: list[int], first: np.ndarray, is_known: np.ndarray
) -> dict[int, Solution]:
    bags = fitter.bags
    scores, found = _held_out(fitter, names, first)
    doubtful = [r for r, x in enumerate(found) if x.overall < CONVINCING and not is_known[names[r]]]
    if doubtful:
        clusters = cluster_scores(bags, fitter.random)
        things = [best_things(bags, each) for each in clusters]
        fits = {r: [agreement(bags, names[r], x).overall for x in things] for r in doubtful}
        # A cluster is worth a try only if it starts better than the backbones' own guess did.
        begun = {r: agreement(bags, names[r], best_things(bags, first[r])) for r in doubtful}
        if rows := [r for r in doubtful if max(fits[r]) > begun[r].overall + MARGIN]:
            seeds = clusters[[np.argmax(fits[row]) for row in rows]]
            tried = _held_out(fitter, [names[row] for row in rows], seeds)
            for row, other, agreed in zip(rows, *tried, strict=True):
                if agreed.overall > found[row].overall + MARGIN:
                    scores[row], found[row] = other, agreed

    frozen = np.where(np.isfinite(bags.thingness[..., None]), bags.frozen, -np.inf)
    untrained = {name: best_things(bags, frozen[..., name]) for name in names}
    before = {name: agreement(bags, name, best).auc for name, best in untrained.items()}
    # In a field that the backbones mostly miss, even a class of the detector's looks different.
    is_there = bags.at_least[:, names] > 0
    is_found = (is_there & (frozen[..., names].max(axis=1) > 0)).sum(0) >= FOUND * is_there.sum(0)
    is_proven = np.array([each.auc >= CONVINCING and each.is_significant for each in found])
    is_strange = (is_proven & ~is_found).mean() > STRANGE
    solutions = {}
    for row, (name, after) in enumerate(zip(names, found, strict=True)):
        must_gain = is_known[name] and is_found[row] and not is_strange
        verdict = _verdict(fitter, name, before[name], after, must_gain)
        trust = _trust(before[name], after.auc) if verdict == "captions" else 0.0
        solutions[name] = Solution(np.zeros(0), trust, verdict, before[name], after.auc)
    if rows := [row for row, name in enumerate(names) if solutions[name].trust]:
        kept = [names[row] for row in rows]
        last = fitter.learn(kept, scores[rows], _speak_of(bags, kept), LAST_ROUNDS, is_raw=False)
        for name, classifier, logits in zip(kept, *last, strict=True):
            solutions[name].classifier, solutions[name].best = classifier, best_things(bags, logits)
    return solutions


def _held_out(
    fitter: Fitter, names: list[int], first: np.ndarray
) -> tuple[np.ndarray, list[Agreement]]:
    """Each half of the photos learns alone, and scores the other. The logits are (K, P, M)."""
    bags, scores = fitter.bags, np.empty_like(first)
    for half in bags.half == 0, bags.half == 1:
        photos = _speak_of(bags, names) & half
        scores[:, ~half] = fitter.learn(names, first, photos, ROUNDS, is_raw=True)[1][:, ~half]
    pairs = zip(names, scores, strict=True)
    return scores, [agreement(bags, name, best_things(bags, each)) for name, each in pairs]


def _speak_of(bags: Bags, names: list[int]) -> np.ndarray:
    """(K, P) whether a photo is known to hold the name, or to lack it."""
    return ((bags.at_least > 0) | (bags.at_most == 0) | bags.rejected.any(axis=1)).T[names]


def _verdict(fitter: Fitter, name: int, before: float, after: Agreement, must_gain: bool) -> str:
    is_usual = np.isnan(after.presence) and (fitter.bags.at_least[:, name] > 0).mean() > 0.5
    if np.isnan(after.auc):
        return "everywhere" if is_usual else "rare"
    gain, least = _gain(before, after.auc), fitter.settings.min_auc
    if before >= least and gain < (fitter.settings.min_gain if must_gain else -MAX_LOSS):
        return "known"
    if is_usual:  # counts alone must be beyond doubt
        return "captions" if after.auc >= CONVINCING and after.is_significant else "uncounted"
    return "unclear" if after.auc < least else "captions" if after.is_significant else "rare"


def _gain(before: float, after: float) -> float:
    """The share of the untrained model's mistakes that are mended, from the two AUCs."""
    return 1 - (1 - after + FLOOR) / (1 - before + FLOOR)


def _trust(before: float, after: float) -> float:
    """Narration ties a name to its frame loosely, and what it teaches is then best diluted."""
    return 1.0 if after >= CONVINCING else float(np.clip(2 * _gain(before, after), LEAST_TRUST, 1))


def _by_elimination(
    fitter: Fitter, name: int, first: np.ndarray, proven: list[int], solutions: dict[int, Solution]
) -> Solution:
    # How a box looks favours wide views of what fills every photo, and no caption corrects that.
    bags, first = fitter.bags, first - fitter.bags.hint[..., name]
    fitter = replace(fitter, settings=replace(fitter.settings, self_training=1.0))
    for logits in fitter.logits(proven, np.stack([solutions[x].classifier for x in proven])):
        peaks = find_peaks(bags.boxes, logits, 4)
        first -= 10 * ((peaks.iou > 0.1) & (peaks.scores > 0)[..., None]).any(axis=1)
    photos = _speak_of(bags, [name])
    classifiers, _ = fitter.learn([name], first[None], photos, ROUNDS, is_raw=True)
    return Solution(classifiers[0], GUESS_TRUST, "guessed")
