"""Two things with made-up names, drawn on the sample photos. No model knows them untrained."""

import json
import math
import random
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from groundling.methods.parts.regions import SuppliedFrame

PHOTOS = sorted((Path(__file__).parents[2] / "examples").glob("*.jpg"))
SIZE = (480, 360)


def draw_zorbit(canvas, box):
    """A purple star."""
    x1, y1, x2, y2 = box
    x, y, radius = (x1 + x2) / 2, (y1 + y2) / 2, (x2 - x1) / 2
    tips = [(radius / (1 + at % 2), at * math.pi / 8) for at in range(16)]
    corners = [(x + length * math.cos(turn), y + length * math.sin(turn)) for length, turn in tips]
    canvas.polygon(corners, fill="darkviolet", outline="white", width=3)


def draw_wumple(canvas, box):
    """A green and black target."""
    x1, y1, x2, y2 = box
    for ring in range(4):
        inset = ring * (x2 - x1) / 8
        colour = "black" if ring % 2 else "lime"
        canvas.ellipse((x1 + inset, y1 + inset, x2 - inset, y2 - inset), fill=colour)


THINGS = {"zorbit": draw_zorbit, "wumple": draw_wumple}


def draw_scene(seed, names):
    """A photo with each named thing in a half of its own, and their boxes by name."""
    chance = random.Random(seed)
    photo = Image.open(chance.choice(PHOTOS)).convert("RGB").resize(SIZE)
    half, boxes = SIZE[0] // 2, {}
    for name, left in zip(names, chance.sample([0, half], 2), strict=False):
        side = chance.randint(80, 140)
        x, y = left + chance.randint(0, half - side), chance.randint(0, SIZE[1] - side)
        boxes[name] = (x, y, x + side, y + side)
        THINGS[name](ImageDraw.Draw(photo), boxes[name])
    return photo, boxes


def write_captioned_scenes(folder, count):
    """A manifest of scenes with one thing each, from the seeds below `count`."""
    rows = []
    for seed in range(count):
        name = list(THINGS)[seed % 2]
        draw_scene(seed, [name])[0].save(folder / f"{seed}.png")
        rows.append({"file_name": f"{seed}.png", "text": f"a photo with a {name}"})
    manifest = folder / "scenes.jsonl"
    manifest.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return manifest


RELATIONS = ["the cup above the plate", "the plate below the cup"]


def random_regions(seed):
    """Eight boxes in a row, with precomputed features."""
    boxes = np.array([[10.0 * n, 0, 10 * n + 9, 9] for n in range(8)])
    features = np.random.default_rng(seed).normal(size=(8, 6))
    return {"size": (80, 10), "boxes": boxes, "features": features}


def ranked_boxes(model):
    """Each box's number, best first, for some frames of random regions."""
    frames = [SuppliedFrame(**random_regions(seed), digest=str(seed)) for seed in range(10)]
    found = [model.find(f, text, top_k=8, threshold=0) for f in frames for text in RELATIONS]
    return [[round(match.box[0] / 10) for match in matches] for matches in found]
