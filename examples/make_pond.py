"""Draw a small field that no model knows: slides of pond water, with three made-up algae.

    python examples/make_pond.py pond

This writes 30 captioned slides to pond/train.jsonl, and 10 more with true boxes to pond/test.jsonl.
"""

import json
import math
import random
import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter

WIDTH, HEIGHT, CELL = 640, 480, 160  # each alga has a cell of a grid to itself
SLIDES = {"train": 30, "test": 10}


def zorbit(draw, chance):
    """A ball with daughter colonies inside."""
    draw.ellipse((10, 10, 190, 190), "#a9cf8c", "#4d7d3a", 5)
    for turn in range(0, 360, chance.choice([72, 90, 120])):
        x, y = 100 + 45 * math.cos(math.radians(turn)), 100 + 45 * math.sin(math.radians(turn))
        draw.ellipse((x - 19, y - 19, x + 19, y + 19), "#35702f")


def quillet(draw, chance):
    """A ribbed boat."""
    draw.ellipse((5, 62, 195, 138), "#cfae62", "#6f5420", 4)
    for x in range(25, 180, chance.randint(10, 14)):
        half = 34 * math.sqrt(1 - ((x - 100) / 95) ** 2)
        draw.line((x, 100 - half, x, 100 + half), "#86672a", 3)


def wumple(draw, chance):
    """A toothed wheel."""
    tips = 2 * chance.randint(9, 13)
    spokes = [(95 - 35 * (tip % 2), 2 * math.pi * tip / tips) for tip in range(tips)]
    corners = [(100 + r * math.cos(turn), 100 + r * math.sin(turn)) for r, turn in spokes]
    draw.polygon(corners, "#7fb566", "#3f6b31", 4)
    draw.ellipse((70, 70, 130, 130), None, "#3f6b31", 4)


ALGAE = {"zorbit": zorbit, "quillet": quillet, "wumple": wumple}


def draw_slide(chance):
    """A slide with bubbles and grit, and the boxes of its algae by name."""
    slide = Image.new("RGB", (WIDTH, HEIGHT), tuple(chance.randint(205, 230) for _ in "rgb"))
    draw, boxes = ImageDraw.Draw(slide), {}
    for size in chance.choices([4, 6, 9, 30, 60], [8, 8, 4, 1, 1], k=30):
        x, y = chance.randrange(WIDTH), chance.randrange(HEIGHT)
        draw.ellipse((x, y, x + size, y + size), "#8d8a7c" if size < 10 else None, "#8d949b", 2)
    cells = [(x, y) for x in range(0, WIDTH, CELL) for y in range(0, HEIGHT, CELL)]
    chance.shuffle(cells)
    for name in chance.sample(list(ALGAE), chance.choice([1, 2, 2])):
        for _ in range(chance.choice([1, 1, 2])):
            alga, side = Image.new("RGBA", (200, 200)), chance.randint(80, 140)
            ALGAE[name](ImageDraw.Draw(alga), chance)
            alga = alga.rotate(chance.randrange(360)).resize((side, side))
            alga = alga.crop(alga.getbbox())
            x, y = (corner + chance.randint(0, CELL - side) for corner in cells.pop())
            slide.paste(alga, (x, y), alga)
            boxes.setdefault(name, []).append([x, y, x + alga.width, y + alga.height])
    return slide.filter(ImageFilter.GaussianBlur(0.8)), boxes


def caption(boxes, chance):
    said = [f"a {name}" if len(x) == 1 else f"two {name}s" for name, x in boxes.items()]
    missing = chance.choice([name for name in ALGAE if name not in boxes])
    return "A slide showing " + " and ".join(said) + chance.choice(["", f"; no {missing}"])


if __name__ == "__main__":
    folder, chance = Path(sys.argv[1]), random.Random(0)
    folder.mkdir(parents=True, exist_ok=True)
    for split, count in SLIDES.items():
        rows = []
        for number in range(count):
            slide, boxes = draw_slide(chance)
            slide.save(folder / f"{split}-{number}.jpg", quality=90)
            row = {"file_name": f"{split}-{number}.jpg", "text": caption(boxes, chance)}
            if split == "test":
                row["truth"] = [{"phrase": x, "class": x, "boxes": boxes[x]} for x in boxes]
            rows.append(json.dumps(row) + "\n")
        (folder / f"{split}.jsonl").write_text("".join(rows))
