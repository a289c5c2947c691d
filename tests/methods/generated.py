"""Generated scenes in which a noun alone cannot pick the answer, and a short way to learn them.

A scene has 8 boxes. A box's features are the sum of a fixed random vector for each of its traits,
plus noise. Each question names a kind of which there are three, so chance is 1/8, and a model that
knows the nouns and nothing else scores 1/3. Training never sees which box is meant.
"""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import torch

from groundling.methods import method_class
from groundling.methods.base import Sample, as_inputs
from groundling.methods.parts.regions import WITHOUT_PRIORS, SuppliedFrame
from groundling.training.loop import fit
from groundling.training.plan import make_plan

BOXES, WIDTH, NOISE, SIDE = 8, 32, 0.3, 100
TEXTS = 6  # of a shelf; RefCOCO has about as many for a photo
FOODS = ["egg", "onion", "potato", "carrot", "tomato", "apple", "lemon", "pepper"]
VESSELS = ["pan", "bowl", "pot", "oven", "blender", "wok", "sink", "jar"]
THINGS = ["cup", "plate", "book", "lamp", "clock", "vase", "bottle", "basket"]
COLOURS = ["red", "green", "blue", "yellow"]
# For an axis and a side: the words for a place, and for a relation.
SIDES = {
    (0, -1): ("on the left", "to the left of"),
    (0, 1): ("on the right", "to the right of"),
    (1, -1): ("at the top", "above"),
    (1, 1): ("at the bottom", "below"),
}
CUES = ["left", "right", "top", "bottom", "above", "below"]
WORDS = [*FOODS, *VESSELS, *THINGS, *COLOURS, *CUES]
LOOKS = dict(zip(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), WIDTH)), strict=True))


class Scene(NamedTuple):
    frame: SuppliedFrame
    texts: list[str]  # to learn from
    questions: list[tuple[str, str, int]]  # what it needs, the text, and its first noun's box


def kitchen(random):
    """Each box is a food in a vessel. Only "pan" tells which egg "the egg in the pan" means."""
    foods, vessels = random.choice(FOODS, BOXES), random.choice(VESSELS, BOXES)
    frame = _frame(zip(foods, vessels, strict=True), random.random((BOXES, 2)), random)
    texts = [f"the {food} in the {vessel}" for food, vessel in zip(foods, vessels, strict=True)]
    questions = [
        ("context", text, box)
        for box, text in enumerate(texts)
        if texts.count(text) == 1 and sum(foods == foods[box]) == 3
    ]
    return Scene(frame, [random.choice(texts)], questions)


def shelf(random):
    """Things with colours and places: "the red cup", "the cup on the left", "above the plate"."""
    things = random.permutation(random.permutation(THINGS)[[0, 0, 0, 1, 1, 2, 3, 4]]).tolist()
    colours, centres = random.choice(COLOURS, BOXES), random.random((BOXES, 2))
    landmarks = [box for box, thing in enumerate(things) if things.count(thing) == 1]
    # Each cue, with how well it fits each box: above 0 where it holds.
    cues = [("colour", f"the {colour} {{}}", (colours == colour) - 0.5) for colour in COLOURS]
    for (axis, side), (place, relation) in SIDES.items():
        along = side * (centres[:, axis] - 0.5)
        cues.append(("place", f"the {{}} {place}", along.tolist()))
        for box in landmarks:
            cues.append(
                (
                    "relation",
                    f"the {{}} {relation} the {things[box]}",
                    (along - along[box]).tolist(),
                )
            )
    said = []  # every text that is clearly true of one box, and of no other
    for thing in dict.fromkeys(things):
        boxes = [box for box in range(BOXES) if things[box] == thing]
        for needs, text, fits in cues:
            holds = [box for box in boxes if fits[box] > 0]
            if len(holds) == 1 and fits[holds[0]] > 0.2:
                said.append((needs, text.format(thing), holds[0]))
    texts = [said[number][1] for number in random.permutation(len(said))[:TEXTS]]
    questions = [(needs, text, box) for needs, text, box in said if things.count(things[box]) == 3]
    return Scene(_frame(zip(things, colours, strict=True), centres, random), texts, questions)


def _frame(traits, centres, random):
    features = np.array([sum(LOOKS[trait] for trait in each) for each in traits])
    features += random.normal(scale=NOISE, size=features.shape)
    boxes = SIDE * np.hstack([0.9 * centres, 0.9 * centres + 0.1])
    return SuppliedFrame((SIDE, SIDE), boxes, features, "")


@cache
def scenes(world, count, seed):
    random = np.random.default_rng(seed)
    return [world(random) for _ in range(count)]


def learn(name, scenes, seed=0, shuffled=False, **settings):
    """The method `name` with no priors, trained by the product's loop on the scenes' texts.

    `shuffled` gives each scene the texts of another.
    """
    texts = [scene.texts for scene in scenes]
    if shuffled:
        texts = texts[1:] + texts[:1]
    with TemporaryDirectory() as folder:
        if name.startswith("dtmr"):
            settings["glove"] = _write_word_vectors(Path(folder, "words.txt"))
        plan = make_plan(name, settings=WITHOUT_PRIORS | settings)
        start = replace(plan.initial, facts={"region_width": WIDTH, "supplied_features": True})
        torch.manual_seed(seed)
        distinct = sorted({text for said in texts for text in said})
        method = method_class(name).begin(start, [distinct], None)
        phrases, samples = cache(method.training_phrases), []
        for number, (scene, said) in enumerate(zip(scenes, texts, strict=True)):
            arrays = method.prepare(Sample([scene.frame], [phrases(text) for text in said]))
            samples.append(as_inputs(arrays | {"group": np.array(number)}))
        held_out = len(samples) // 20
        checkpoint = Path(folder, "checkpoint")
        fit(method, samples[held_out:], samples[:held_out], plan.schedule, seed, checkpoint)
    return method


def _write_word_vectors(path):
    """Random vectors, which have nothing to do with how the things look."""
    vectors = np.random.default_rng(1).normal(size=(len(WORDS), WIDTH))
    lines = [" ".join(map(str, [word, *row])) for word, row in zip(WORDS, vectors, strict=True)]
    path.write_text("\n".join(lines))
    return str(path)


def accuracy(method, scenes):
    """The share of questions whose top box is the right one, by what they need."""
    hits, phrases = defaultdict(list), cache(method.training_phrases)
    for scene in scenes:
        for needs, text, answer in scene.questions:
            top = method.rank(scene.frame, phrases(text), None)[0].boxes[0]
            hits[needs].append(np.allclose(top * SIDE, scene.frame.boxes[answer], atol=0.01))
    return {needs: float(np.mean(each)) for needs, each in sorted(hits.items())}
