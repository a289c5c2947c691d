"""Fit the default method's global weights, and write them into the shipped model.

    python benchmarks/fit_weights.py DATA

DATA is the folder of sample sets. Only their development halves are read: see fitting_cases.py.
The fit is a product of logistic regressions, and the choice is a softmax regression. Some cues
depend on the weights, and are made with the shipped ones. After a large change, repeat this.
"""

import json
import sys
from collections import defaultdict
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from fitting_cases import development_cases
from scipy.optimize import minimize
from scipy.special import expit

import groundling
from groundling.boxes import iou
from groundling.media.photos import open_photo
from groundling.methods.default.choice import points_at_some
from groundling.methods.default.plan import Look
from groundling.methods.default.ranker import DefaultRanker
from groundling.progress import track
from groundling.storage import CONFIG, SHIPPED

MIN_IOU = 0.5
# Ridge, towards the weights that made the cues. Those of the kind also made the short lists, which
# hold only near them.
RIDGE, SHORTLIST_RIDGE = 1e-3, 0.3
NOISE = 0.02  # some labels are wrong, so none may cost more than -log(NOISE)
MAX_CHOICES = 40


def answers(model, weights, cases):
    """Each case, its answer, and whether each of its K boxes is on each true one (K, T)."""
    ranker = DefaultRanker(replace(model.stored, settings={"weights": weights}), model.encoder)
    by_photo = defaultdict(list)
    for case in cases:
        by_photo[case.photo].append(case)
    for path in track(by_photo, "Answering"):
        photo = open_photo(path)
        answerer = cache(partial(ranker.answerer, photo, None))
        for case in by_photo[path]:
            answer = answerer(Look(ranker.details(case.request)[-1])).answer(case.request)
            yield case, answer, iou(answer.boxes, case.boxes / (photo.size * 2)) >= MIN_IOU


def labelled_boxes(case, answer, is_on):
    """The indices of the boxes that the truth speaks of, and whether each fits."""
    fit = answer.fit * np.where(answer.instances.is_best, 1, 1e-3)
    best = sorted({int((fit * on).argmax()) for on in is_on.T if on.any()})
    if case.truth != "all":
        return np.array(best, int), np.full(len(best), case.truth == "some")
    is_plausible = answer.instances.is_best & (answer.verdicts[0].chances > 0.003)
    indices = np.union1d(np.flatnonzero(is_plausible), best).astype(int)
    return indices, np.isin(indices, best)


def matrix(cues, names, indices):
    columns = np.zeros((len(indices), len(names)))
    for name, cue in cues.items():
        columns[:, names.index(name)] = cue[indices]
    return columns


def minimise(loss, rows, names, start):
    """`loss` takes the rows' logits, and gives its value and its gradient by them."""
    scale = np.sqrt((rows**2).sum(axis=0) / (rows != 0).sum(axis=0).clip(1)).clip(1e-6)

    first = np.array([start.get(name, 0) for name in names])
    ridge = np.array([SHORTLIST_RIDGE if x.startswith("kind") else RIDGE for x in names])

    def objective(scaled):
        value, gradient = loss(rows @ (scaled / scale))
        moved = scaled / scale - first
        return value + ridge @ moved**2, (gradient @ rows + 2 * ridge * moved) / scale

    found = minimize(objective, first * scale, jac=True)
    return dict(zip(names, (found.x / scale).round(2).tolist(), strict=True)), found.fun


def fit_conditions(answered, start):
    """Binary cross-entropy on each box's fit, which is the product of its verdicts."""
    names = {name for _, answer, _ in answered for each in answer.verdicts for name in each.cues}
    names = sorted(names)
    rows, owners, limits, negated, geometry, fits, shares = ([] for _ in range(7))
    for case, answer, is_on in answered:
        if not case.fit_share:
            continue
        indices, labels = labelled_boxes(case, answer, is_on)
        for verdict in (each for each in answer.verdicts if each.cues):
            rows.append(matrix(verdict.cues, names, indices))
            owners += range(len(fits), len(fits) + len(indices))
            limits += np.broadcast_to(verdict.limit, len(answer.ids))[indices].tolist()
            negated += [verdict.negated] * len(indices)
        others = [each.chances[indices] for each in answer.verdicts if not each.cues]
        geometry += np.prod([np.ones(len(indices)), *others], axis=0).tolist()
        fits += labels.tolist()
        shares += [case.fit_share] * len(indices)
    owners, limits, negated, geometry, fits, shares = map(
        np.array, (owners, limits, negated, geometry, fits, shares)
    )
    shares = shares / shares[fits].sum()

    def loss(logits):
        held = expit(logits) * limits
        chances = np.where(negated, 1 - held, held) + 1e-12
        fit = geometry * np.exp(np.bincount(owners, np.log(chances), len(fits)))
        right = np.where(fits, fit, 1 - fit) + NOISE
        by_log_fit = -shares * np.where(fits, fit, -fit) / right
        by_logit = np.where(negated, -1, 1) * held * expit(-logits) / chances
        return -shares @ np.log(right), by_log_fit[owners] * by_logit

    return minimise(loss, np.concatenate(rows), names, start)


def fit_choice(answered, start):
    """Cross-entropy on which box is meant. Any that is on the true one will do."""
    names = sorted({name for _, answer, _ in answered for name in answer.cues})
    rows, owners, is_right, shares = [], [], [], []
    for case, answer, is_on in answered:
        indices = np.arange(len(answer.ids))[:MAX_CHOICES]
        if case.choice_share and points_at_some(case.request) and is_on[indices].any():
            cues = matrix(answer.cues, names, indices)
            rows.append(cues - cues[0])  # a softmax is the same, and its exponents stay small
            owners += [len(shares)] * len(indices)
            is_right += is_on[indices].any(axis=1).tolist()
            shares.append(case.choice_share)
    owners, is_right, shares = np.array(owners), np.array(is_right), np.array(shares) / sum(shares)

    def loss(logits):
        odds = np.exp(logits.clip(max=50))
        chances = odds / np.bincount(owners, odds)[owners]
        right = np.bincount(owners, chances * is_right)
        gradient = -(shares / (right + NOISE))[owners] * chances * (is_right - right[owners])
        return -shares @ np.log(right + NOISE), gradient

    return minimise(loss, np.concatenate(rows), names, start)


def main(data):
    model, cases = groundling.load(cache_features=True), development_cases(data)
    config = json.loads((SHIPPED / CONFIG).read_bytes())
    weights = config["settings"]["weights"]
    answered = list(answers(model, weights, cases))
    weights = fit_conditions(answered, weights)[0] | fit_choice(answered, weights)[0]
    config["settings"]["weights"] = weights
    (SHIPPED / CONFIG).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
    true_boxes = {(case.photo, *box) for case in cases for box in case.boxes.tolist()}
    photos = {case.photo for case in cases}
    print(json.dumps(weights, indent=2))
    print(f"{len(weights)} weights, from {len(cases):,} requests", end=" ")
    print(f"about {len(true_boxes):,} true boxes in {len(photos)} photos.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
