"""`find(photo, like=...)` with one example at a time, and the fitting of its weights.

    python benchmarks/by_example.py DATA [--fit]

DATA holds blood/, aerial/ and refcoco/, whose photos have COCO's boxes. Each class gets a few
examples, by lot from its boxes of at least the median size in a photo. Each is sought in some other
photos of the same half. Figures are means over the classes.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from label_quality import count_right, true_boxes
from scipy.optimize import minimize

import groundling
from groundling.boxes import area, iou
from groundling.media.photos import open_photo
from groundling.methods.default import instances, like
from groundling.methods.default.weights import logits
from groundling.methods.ranking import sigmoid
from groundling.model import Model

EXAMPLES = {"blood": 8, "aerial": 3, "refcoco": 2}  # of each class
WITH, WITHOUT = 8, 3  # photos that each example is sought in
Truth = dict[Path, dict[str, set]]


class Trial(NamedTuple):
    name: str
    example: tuple[Path, np.ndarray]
    photo: Path
    truth: np.ndarray  # (N, 4)


def read_truth(folder: Path) -> Truth:
    if folder.name != "refcoco":
        return {folder / x: of for x, of in true_boxes(folder / "test.jsonl", False).items()}
    photos = {Path(x).name: folder / x for x in true_boxes(folder / "test-refcoco.jsonl", True)}
    coco = json.loads((folder / "refcoco/instances.json").read_text())
    paths = {image["id"]: photos.get(image["file_name"]) for image in coco["images"]}
    truth: Truth = {path: defaultdict(set) for path in photos.values()}
    for note in coco["annotations"]:
        if (path := paths[note["image_id"]]) and not note["iscrowd"]:
            x, y, width, height = note["bbox"]
            truth[path][str(note["category_id"])].add((x, y, x + width, y + height))
    return truth


def trials(folder: Path, half: int, own_photo: bool = False) -> Iterator[Trial]:
    truth, lots = read_truth(folder), np.random.default_rng(0)
    photos = sorted(truth, key=str)[half::2]
    for name in sorted({name for photo in photos for name in truth[photo]}):
        having = [photo for photo in photos if name in truth[photo]]
        lacking = [photo for photo in photos if name not in truth[photo]]
        for source in lots.permutation(having)[: EXAMPLES[folder.name] * (len(having) > 2)]:
            boxes = np.array(sorted(truth[source][name]))
            box = lots.choice(boxes[area(boxes) >= np.median(area(boxes))])
            others = [photo for photo in lots.permutation(having) if photo != source]
            for photo in [
                *[source] * own_photo,
                *others[:WITH],
                *lots.permutation(lacking)[:WITHOUT],
            ]:
                true = np.reshape(sorted(truth[photo].get(name, ())), (-1, 4))
                yield Trial(name, (source, box), photo, true)


def measure(model: Model, folder: Path, half: int) -> None:
    hits, counts, scored = defaultdict(list), defaultdict(lambda: np.zeros(3)), []
    for trial in trials(folder, half):
        matches = model.find(trial.photo, like=[trial.example], threshold=0)
        overlaps = iou(np.array([match.box for match in matches]), trial.truth)
        if len(trial.truth):
            hits[trial.name].append(overlaps[0].max() >= 0.5)
        found = [{"class": "", **x.as_dict()} for x in matches if x.score >= model.threshold]
        right = count_right(found, {"": set(map(tuple, trial.truth))})
        counts[trial.name] += right, len(found), len(trial.truth)
        scored += zip([x.score for x in matches], overlaps.max(1, initial=0) >= 0.5, strict=True)
    right, found, true = np.array(list(counts.values())).T
    scores, is_right = np.array(scored).T
    bands = [(scores >= low) & (scores < high) for low, high in ((0.2, 0.5), (0.5, 0.8), (0.8, 1))]
    print(
        f"{folder.name}, {('development', 'other')[half]} half: "
        f"accuracy {np.mean([np.mean(each) for each in hits.values()]):.1%}, "
        f"F1 {np.mean(2 * right / (found + true)):.1%}; of scores from 0.2, 0.5 and 0.8, "
        f"{', '.join(f'{is_right[band].mean():.0%}' for band in bands)} are right"
    )
    if len(hits) < 5:
        print("   ", ", ".join(f"{name} {np.mean(each):.1%}" for name, each in hits.items()))


def logistic(cues: np.ndarray, is_right: np.ndarray, weights: np.ndarray) -> np.ndarray:
    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        z = cues @ values
        gradient = cues.T @ (weights * (sigmoid(z) - is_right))
        return weights @ (np.logaddexp(0, z) - is_right * z), gradient

    return minimize(loss, np.zeros(cues.shape[1]), jac=True).x


def fit(model: Model, folders: list[Path]) -> None:
    """First which boxes are on the thing, and then the chance that the best box on a thing is."""
    rows = []
    for folder in folders:
        # People also box one thing to find the others in the same photo.
        chosen = list(trials(folder, 0, own_photo=True))
        for trial in chosen:
            photo = open_photo(trial.photo)
            if trial.photo == trial.example[0]:  # which is each example's first trial
                example = like.describe(model.encoder, photo, trial.example[1] / (photo.size * 2))
            regions = model.encoder.regions(photo).widened()
            cues = like.likeness_cues(photo, regions, example)
            best = np.argsort(-logits(cues, like.WEIGHTS))[:100]
            boxes, table = regions.boxes[best], np.stack([cues[x] for x in like.WEIGHTS], 1)[best]
            is_right = iou(boxes * (photo.size * 2), trial.truth).max(1, initial=0) >= 0.5
            rows.append((table, is_right, np.full(len(best), 1 / len(chosen)), boxes))
    values = logistic(*(np.concatenate(column) for column in list(zip(*rows, strict=True))[:3]))
    things = []
    for table, is_right, weights, boxes in rows:
        z = table @ values
        is_best = instances.find_instances(boxes, z, np.zeros(len(z), bool)).is_best
        weights = weights / max(is_right[is_best].sum(), 1) ** 0.5  # so that crowds do not rule
        things.append(np.column_stack([z, np.ones(len(z)), is_right, weights])[is_best])
    table = np.concatenate(things)
    scale, bias = logistic(table[:, :2], table[:, 2], table[:, 3])
    fitted = scale * values + bias * (np.array(list(like.WEIGHTS)) == "bias")
    print(json.dumps(dict(zip(like.WEIGHTS, fitted.round(2).tolist(), strict=True)), indent=4))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fit", action="store_true", help="on the development halves")
    arguments = parser.parse_args()
    model, folders = groundling.load(cache_features=True), [arguments.data / x for x in EXAMPLES]
    if arguments.fit:
        return fit(model, folders)
    for folder in folders:
        measure(model, folder, 1)
    return measure(model, folders[0], 0)


if __name__ == "__main__":
    main()
