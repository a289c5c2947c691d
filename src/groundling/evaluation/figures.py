"""Averages trials, with confidence intervals."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from groundling.evaluation.detection import Search, average_precisions
from groundling.evaluation.outcomes import Outcome

RESAMPLES = 2000
RECALL_DEPTHS = (1, 5, 10)

Interval = tuple[float, float]
Recalls = dict[str, dict[int, float]]  # "any_box" or "merged" -> k -> Recall@k


@dataclass(frozen=True)
class ClassFigures:
    """One class's part of the trials. Shares are from 0 to 1."""

    trials: int
    accuracy: float
    average_precision: float | None
    recall_at: Recalls | None


@dataclass(frozen=True)
class Figures:
    """What some trials add up to. Shares are from 0 to 1, and None where they do not apply."""

    trials: int
    images: int  # photos or clips
    accuracy: float  # micro: every trial weighs the same
    interval: Interval | None  # 95%, over images; None for a single image
    macro: float | None  # every class weighs the same
    macro_interval: Interval | None
    mean_ap: float | None
    candidate_recall: float | None  # the accuracy of a perfect choice among the candidates
    mean_candidates: float | None
    recall_at: Recalls | None
    classes: dict[str, ClassFigures]
    mask_iou: float | None = None  # the mean, over the trials whose truth has outlines


def summarise(
    trials: Sequence[Outcome], searches: Sequence[Search], with_recalls: bool, resamples: int
) -> Figures | None:
    if not trials:
        return None
    by_class = defaultdict(list)
    for trial in trials:
        for label in _labels(trial):
            by_class[label].append(trial)
    precisions = average_precisions(searches)
    classes = {
        label: ClassFigures(
            len(its),
            fmean(trial.hit for trial in its),
            precisions.get(label),
            _recalls(its) if with_recalls else None,
        )
        for label, its in sorted(by_class.items())
    }
    labelled = [(t.image, label, t.hit) for label, its in by_class.items() for t in its]
    counts = [trial.candidates for trial in trials if trial.candidates is not None]
    # A missing file that counts as a miss has no candidates to speak of, and nor has a track.
    reachable = [trial.reachable for trial in trials if trial.candidates is not None]
    masks = [trial.mask_overlap for trial in trials if trial.mask_overlap is not None]
    return Figures(
        trials=len(trials),
        images=len({trial.image for trial in trials}),
        accuracy=fmean(trial.hit for trial in trials),
        interval=bootstrap([(trial.image, "", trial.hit) for trial in trials], resamples),
        macro=fmean(each.accuracy for each in classes.values()) if classes else None,
        macro_interval=bootstrap(labelled, resamples),
        mean_ap=fmean(precisions.values()) if precisions else None,
        candidate_recall=fmean(reachable) if reachable else None,
        mean_candidates=fmean(counts) if counts else None,
        recall_at=_recalls(trials) if with_recalls else None,
        classes=classes,
        mask_iou=fmean(masks) if masks else None,
    )


def bootstrap(trials: Sequence[tuple[str, str, bool]], resamples: int) -> Interval | None:
    """A 95% interval for the mean over classes of their accuracy, from (image, class, hit).

    Whole images are resampled, since texts about one image tend to fail together.
    """
    if not resamples or len({image for image, _, _ in trials}) < 2:
        return None
    names, labels, hits = map(np.array, zip(*trials, strict=True))
    image, label = (np.unique(each, return_inverse=True)[1] for each in (names, labels))
    images, random = image.max() + 1, np.random.default_rng(0)
    means = []
    for _ in range(resamples):
        weights = np.bincount(random.integers(images, size=images), minlength=images)[image]
        right, total = np.bincount(label, weights * hits), np.bincount(label, weights)
        means.append((right[total > 0] / total[total > 0]).mean())
    low, high = np.percentile(means, [2.5, 97.5]).tolist()
    return low, high


def _labels(trial: Outcome) -> tuple[str, ...]:
    """A Flickr30k phrase counts under each of its types."""
    target = trial.target
    return target.types or (() if target.label is None else (target.label,))


def _recalls(trials: Sequence[Outcome]) -> Recalls:
    positions = {
        "any_box": [trial.first_hit for trial in trials],
        "merged": [trial.first_merged_hit for trial in trials],
    }
    return {
        name: {k: fmean(at is not None and at < k for at in firsts) for k in RECALL_DEPTHS}
        for name, firsts in positions.items()
    }
