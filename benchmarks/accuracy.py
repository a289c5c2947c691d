"""The default method's figures: accuracy, whole answers, ablations and "not here".

    python benchmarks/accuracy.py DATA [PART...]

DATA is the folder of sample sets that docs/accuracy.md describes. The parts are accuracy, whole,
best, no_detr, fields, ablations, absent and quantisation. Tables are printed as Markdown.
"""

import json
import random
import re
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
REQUESTS = Path(__file__).parent / "requests"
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


def report(name, data, model):
    result = groundling.evaluate(data, model, whole_answers=False)
    low, high = result.overall.interval
    interval = f"{100 * low:.1f} to {100 * high:.1f}"
    halves = percent(result.development), percent(result.other_half)
    row(name, percent(result.overall), interval, *halves)


def accuracy(model=None):
    table("Case", "All", "95% interval", "Development half", "Other half")
    for name, data in {**EXPRESSIONS, "Flickr30k": FLICKR}.items():
        report(name, data, model or shipped())


def best():
    accuracy(groundling.load(effort="best", cache_features=True))


def no_detr():
    accuracy(groundling.load(backbones={"detr": None}))


def fields():
    table("Case", "All", "95% interval", "Development half", "Other half")
    for field in FIELDS:
        report(f"{field}, shipped", DATA / field / "test.jsonl", shipped())
        report(f"{field}, trained", DATA / field / "test.jsonl", trained(field))
        report(f"RefCOCO, after {field}", EXPRESSIONS["RefCOCO"], trained(field))


def whole():
    def shares(figures):
        names = "wholly_right", "f1", "refused_when_absent", "answered_when_present"
        values = (getattr(figures, name) for name in names)
        return ["" if value is None else f"{100 * value:.1f}" for value in values]

    def answers(data):
        return groundling.evaluate(data, shipped(), whole_answers=True).whole_answers

    table("Set", "Wholly right", "F1", "Refused", "Answered", "F1, other half")
    # "The red helmet" in place of "red helmets". Only its last two columns mean anything.
    singular = Path(MODELS.name) / "singular.jsonl"
    lines = (
        (DATA / "colours/test.jsonl")
        .read_text()
        .replace("images/", f"{DATA.resolve()}/colours/images/")
    )
    singular.write_text(re.sub(r'"(\w+) helmets"', r'"the \1 helmet"', lines))
    sets = {name: DATA / name / "test.jsonl" for name in ("safety", "colours", "several")}
    for name, data in {
        **sets,
        "colours, singular": singular,
        **EXPRESSIONS,
        "Flickr30k": FLICKR,
    }.items():
        found = answers(data)
        row(name, *shares(found.overall), shares(found.other_half)[1])
        for kind, figures in found.overall.kinds.items():
            row(f"{name}: {kind}", *shares(figures), shares(found.other_half.kinds[kind])[1])

    halves = [answers(REQUESTS / f"{half}.jsonl").overall for half in ("development", "held-out")]
    table("Wholly right", "Development", "Held out")
    for kind in halves[0].kinds:
        row(kind, *(shares(half.kinds[kind])[0] for half in halves))
    row("All", *(shares(half)[0] for half in halves))


def ablations():
    stored = shipped().stored
    weights = stored.settings["weights"]
    variants = {
        "All parts": [],
        "No adapter": ["adapter"],
        "No crops": ["crop"],
        "No position words": ["position", "depth", "middle", "order"],
        "No conditions in the choice": ["fit"],
        "No prominence": ["detected", "size", "caption_size", "caption_centre"],
    }
    table("Shipped model", *EXPRESSIONS, "Flickr30k")
    for name, cues in variants.items():
        changed = weights | {f"choice.{cue}": 0 for cue in cues}
        model = Model(replace(stored, settings={"weights": changed}), shipped().encoder)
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
        match = (shipped().find(photo, text) or shipped().why_not(photo, text))[0]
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
    known = accuracy, whole, best, no_detr, fields, ablations, absent, quantisation
    parts = {part.__name__: part for part in known}
    for name in sys.argv[2:] or parts:
        parts[name]()
