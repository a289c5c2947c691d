"""From supervised photos to the weights of each name, and an account of what became of it."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from groundling.backbones.cache import Arrays
from groundling.boxes import iou
from groundling.classes import class_request
from groundling.methods.default.instances import voted
from groundling.methods.default.names.bags import Bags
from groundling.methods.default.names.fitting import FROZEN_SHARE, Fitter
from groundling.methods.default.names.judging import MAX_COUNT
from groundling.methods.default.names.making import BagMaker
from groundling.methods.default.names.solving import Solution, solve
from groundling.methods.default.ranker import DefaultRanker
from groundling.progress import track
from groundling.streams import batched
from groundling.supervision import NameOutcome, SupervisedPhoto

NAMES_AT_ONCE, MAX_PHOTOS = 40, 1_500  # which keeps memory flat, at about 1 GB
NEAR_IOU = 0.2  # from which a candidate is an attempt at a true box
SLOPE_PENALTY, SHIFT_PENALTY = 0.4, 2.0  # a few boxes say little of how people draw them
MIN_EXPECTED = 6.0  # captions that chance would give two names together, for none to mean much
SAME_RATE = 0.75  # of a name's own rate of right counts, in the photos of its synonym


def teach_names(
    ranker: DefaultRanker, photos: Sequence[SupervisedPhoto], seed: int
) -> tuple[dict[str, Arrays], list[NameOutcome]]:
    """New rows of learned weights by name, for the model behind `ranker` to take."""
    settings, random = ranker.settings, np.random.default_rng(seed)
    seen = Counter(
        name for x in photos for name in dict.fromkeys(k.name for k in x.known if k.is_present)
    )
    boxes: Counter[str] = Counter()
    for known in (known for photo in photos for known in photo.known):
        boxes[known.name] += len(known.boxes)
    enough = min(settings.min_mentions, max(len(photos) // 20, 2))  # a small set has few of any
    common = [name for name, count in seen.most_common(settings.max_vocabulary) if count >= enough]
    # "Person without a helmet" is checked by its conditions, which a caption cannot improve on.
    names = [*+boxes, *(x for x in common if not boxes[x] and not class_request(x).relations)]

    rows: dict[str, Arrays] = {}
    outcomes = {}
    for name, count in seen.items():
        verdict = "conditions" if name in common else "rare" if count < enough else "surplus"
        outcomes[name] = NameOutcome(name, verdict, count)
    for some in track(list(batched(names, NAMES_AT_ONCE)), "Learning names"):
        maker = BagMaker(ranker, some)
        bags = maker.make(chosen := _photos_for(some, photos, random), random)
        fitter = Fitter(bags, settings, random)
        solutions = solve(fitter, maker.classes.max(axis=1) > 0.5)
        for column, (name, each) in enumerate(zip(some, solutions, strict=True)):
            same_as = _synonym(bags, column, solutions, maker.words.appearance)
            verdict = each.verdict if same_as is None else "synonym"
            old, new = (None if np.isnan(x) else round(x, 3) for x in (each.before, each.after))
            other = None if same_as is None else some[same_as]
            outcomes[name] = NameOutcome(name, verdict, seen[name], boxes[name], old, new, other)
            if each.trust and same_as is None:
                share = 1 - each.trust * (1 - FROZEN_SHARE)
                rows[name] = maker.as_weights(name, each.trust * each.classifier, share)
            if each.verdict == "boxes":
                (scores,) = fitter.logits([column], each.classifier[None])
                rows[name]["size"] = size_line(name, chosen, bags.boxes, scores)
    return rows, sorted(outcomes.values(), key=lambda each: (-each.photos, each.name))


def _photos_for(
    names: Sequence[str], photos: Sequence[SupervisedPhoto], random: np.random.Generator
) -> Sequence[SupervisedPhoto]:
    """All of them, or else the boxed ones, a fair share of each name's, and some of any."""
    if len(photos) <= MAX_PHOTOS:
        return photos
    turns: dict[str, int] = defaultdict(int)
    order = {}
    for place, index in enumerate(random.permutation(len(photos)).tolist()):
        known = [each for each in photos[index].known if each.name in names and each.is_present]
        for each in known:
            turns[each.name] += 1
        turn = min([place / len(names), *(turns[each.name] for each in known)])
        order[index] = not any(each.boxes for each in known), turn
    return [photos[index] for index in sorted(sorted(order, key=order.__getitem__)[:MAX_PHOTOS])]


def size_line(
    name: str, photos: Sequence[SupervisedPhoto], boxes: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """Box regression: how the sides of people's boxes differ from those of the best candidates."""
    pairs = []
    for photo, offered, logits in zip(photos, boxes, scores, strict=True):
        if drawn := [box for each in photo.known if each.name == name for box in each.boxes]:
            true = np.array(drawn) / (photo.read()[0][0].size * 2)
            is_near = iou(true, offered) > NEAR_IOU
            best = voted(offered, logits, np.where(is_near, logits, -np.inf).argmax(axis=1))
            pairs += list(np.stack([best, true], axis=1)[is_near.any(axis=1)])
    corners = np.reshape(pairs, (-1, 2, 4))
    found, wanted = np.log(corners[..., 2:] - corners[..., :2] + 1e-4).swapaxes(0, 1).reshape(2, -1)
    middle = found.sum() / max(len(found), 1)
    slope = (found - middle) @ (wanted - found) / (((found - middle) ** 2).sum() + SLOPE_PENALTY)
    shift = (wanted - found).sum() / (len(found) + SHIFT_PENALTY)
    return np.array([slope, shift - slope * middle])


def _synonym(bags: Bags, name: int, solutions: list[Solution], words: np.ndarray) -> int | None:
    """The commoner, proven name that this one stands in for, as "leukocyte" does.

    Captions never use both, yet that name's things are in this one's photos, in the stated number.
    """
    least, most = bags.at_least, bags.at_most
    is_here = least[:, name] > 0

    def rate(best: np.ndarray, column: int) -> float:
        rows, found = least[:, column] > 0, (best > 0).sum(axis=1)
        is_right = (found >= least[:, column].clip(max=MAX_COUNT)) & (found <= most[:, column])
        return is_right[rows].mean()

    # Only the name that is nearest in meaning is tried.
    other = int(np.argmax(words @ words[name] - 2 * (np.arange(len(words)) == name)))
    best, is_there = solutions[other].best, least[:, other] > 0
    if best is None or solutions[name].verdict == "boxes" or is_there.sum() <= is_here.sum():
        return None
    is_both = is_here & is_there & (bags.boxed[:, other] == 0)
    is_apart = not is_both.any() and is_here.sum() * is_there.mean() >= MIN_EXPECTED
    return (
        other if is_apart and rate(best, name) > SAME_RATE * max(rate(best, other), 0.7) else None
    )
