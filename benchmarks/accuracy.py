"""The default method's figures: accuracy, ablations, "not here" and calibration.

    python benchmarks/accuracy.py DATA [accuracy] [ablations] [absent] [quantisation]

DATA is the folder of sample sets that docs/accuracy.md describes. Tables are printed as Markdown.
"""

import json
import random
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import groundling
from groundling.boxes import iou
from groundling.datasets.truth import read_benchmark
from groundling.model import Model

DATA = Path(sys.argv[1])
MODELS = tempfile.TemporaryDirectory()
EXPRESSIONS = {
    "RefCOCO": DATA / "refcoco/test-refcoco.jsonl",
    "RefCOCO+": DATA / "refcoco/test-refcoco+.jsonl",
    "RefCOCOg": DATA / "refcoco/test-refcocog.jsonl",
}
FLICKR = DATA / "flickr30k_entities/test.jsonl"
FIELDS = ["aerial", "aquarium", "youcook2", "flickr30k_entities"]
NOT_IN_COCO = """lantern violin pineapple tractor penguin ladder telescope drum anchor cactus
    helicopter lobster hammer candle tent wheelchair guitar pumpkin camel microscope""".split()  # noqa: SIM905


def row(*cells):
    print("|" + "|".join(map(str, cells)) + "|", flush=True)


def table(*titles):
    print()
    row(*titles)
    row(*"-" * len(titles))


def percent(figures):
    mean_ap = f" / {100 * figures.mean_ap:.1f}" if figures.mean_ap is not None else ""
    return f"{100 * figures.accuracy:.1f}{mean_ap}"


@cache
def shipped():
    return groundling.load(cache_features=True)


@cache
def trained(field, runtime=None, **settings):
    out = tempfile.mkdtemp(dir=MODELS.name)
    return groundling.train(DATA / field / "train.jsonl", out, settings=settings, runtime=runtime)


def accuracy():
    table("Case", "All", "95% interval", "Development half", "Other half")

    def report(name, data, model):
        result = groundling.evaluate(data, model)
        low, high = result.overall.interval
        interval = f"{100 * low:.1f} to {100 * high:.1f}"
        halves = percent(result.development), percent(result.other_half)
        row(name, percent(result.overall), interval, *halves)

    for name, data in EXPRESSIONS.items():
        report(name, data, shipped())
    without_detr = groundling.load(backbones={"detr": None})
    report("RefCOCO, DETR off", EXPRESSIONS["RefCOCO"], without_detr)
    for field in FIELDS:
        report(f"{field}, shipped", DATA / field / "test.jsonl", shipped())
        report(f"{field}, trained", DATA / field / "test.jsonl", trained(field))
        report(f"RefCOCO, after {field}", EXPRESSIONS["RefCOCO"], trained(field))


def ablations():
    stored = shipped().stored
    variants = {
        "All parts": {},
        "No adapter": None,
        "No crops": {"crop": 0},
        "No pooled SigLIP": {"look": 0},
        "No position words": dict.fromkeys(
            ["across", "down", "depth", "scale", "middle", "flanked", "ordinal"], 0
        ),
        "No relations": dict.fromkeys(["spatial", "contact", "negation", "landmark"], 0),
        "No preferences": {"preferences": 0},
    }
    table("Shipped model", *EXPRESSIONS, "Flickr30k")
    for name, changes in variants.items():
        variant = replace(stored, settings=stored.settings | (changes or {}))
        model = Model(
            variant if changes is not None else replace(variant, weights={}), shipped().encoder
        )
        sets = [*EXPRESSIONS.values(), FLICKR]
        row(name, *(percent(groundling.evaluate(data, model).overall) for data in sets))

    table("Training", *FIELDS[:2])
    for name, changes in {
        "All parts": {},
        "No other photos as negatives": {"negatives": 0},
        "No loss on the box's extent": {"extent": 0},
        "No student in the teacher": {"self_training": 0},
    }.items():
        results = [
            groundling.evaluate(DATA / field / "test.jsonl", trained(field, **changes))
            for field in FIELDS[:2]
        ]
        row(name, *(percent(result.overall) for result in results))


def absent():
    """COCO's own labels say which classes a photo lacks. Nothing trains on them."""
    coco = json.loads((DATA / "refcoco/refcoco/instances.json").read_text())
    classes = {category["id"]: category["name"] for category in coco["categories"]}
    files = {image["id"]: image["file_name"] for image in coco["images"]}
    present = defaultdict(set)
    for annotation in coco["annotations"]:
        present[files[annotation["image_id"]]].add(classes[annotation["category_id"]])

    answers = defaultdict(list)  # each request's top score, and whether its box is right

    def ask(kind, photo, text, boxes=None):
        match = shipped().find(photo, text, threshold=0)[0]
        is_right = boxes is not None and iou(np.array([match.box]), boxes).max() >= 0.5
        answers[kind].append((match.score, is_right))

    for name, data in {**EXPRESSIONS, "Flickr30k phrases, by themselves": FLICKR}.items():
        for case in read_benchmark(data).cases:
            for target in case.targets:
                ask(f"True: {name}", case.example.source.path, target.phrase, target.boxes)

    chance = random.Random(0)
    cases = read_benchmark(DATA / "refcoco/refcoco", split="val").cases
    for photo in sorted({case.example.source.path for case in cases}):
        lacking = sorted(set(classes.values()) - present[photo.name])
        for kind, names in ("COCO's classes", lacking), ("other classes", NOT_IN_COCO):
            for name in chance.sample(names, 4):
                ask(f"Absent: {kind}", photo, chance.choice(["", "a ", "the "]) + name)
        others = [case.targets[0] for case in cases if case.targets[0].label in lacking]
        for target in chance.sample(others, 4):
            ask("Absent: other photos' expressions", photo, target.phrase)

    table("Requests", "Count", "Get a match")
    for kind, found in answers.items():
        scores = np.array(found)[:, 0]
        row(kind, len(found), f"{np.mean(scores >= shipped().threshold):.1%}")
    scores, is_right = np.concatenate(list(answers.values())).T
    table("Score", "Requests", "Box is right")
    edges = [0, 0.2, shipped().threshold, 0.5, 0.7, 0.9, 1]
    bands = np.digitize(scores, edges[1:-1])
    for band, low in enumerate(edges[:-1]):
        inside = is_right[bands == band]
        row(f"{low} to {edges[band + 1]}", len(inside), f"{inside.mean():.0%}")


def quantisation():
    table("Runtime", "RefCOCO", "aerial, trained on int8")
    for runtime in "openvino", "openvino-unquantised":
        results = [
            groundling.evaluate(EXPRESSIONS["RefCOCO"], runtime=runtime),
            groundling.evaluate(
                DATA / "aerial/test.jsonl", trained("aerial").stored.folder, runtime=runtime
            ),
        ]
        row(runtime, *(percent(result.overall) for result in results))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, ablations, absent, quantisation)}
    for name in sys.argv[2:] or parts:
        parts[name]()
