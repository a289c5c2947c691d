"""Clips of coloured squares, and a model that finds them by colour, so that answers are exact."""

from types import SimpleNamespace

import numpy as np

from groundling.boxes import iou
from groundling.methods.ranking import Ranking
from groundling.model import Model
from groundling.tracking import track_texts

WIDTH, HEIGHT, SIDE = 320, 192, 40
COLOURS = {"red": (230, 20, 20), "green": (20, 230, 20), "blue": (20, 20, 230)}


def scene(*squares, grey=110):
    """An RGB array with each (colour, x, y) square on it, the last on top."""
    picture = np.full((HEIGHT, WIDTH, 3), grey, np.uint8)
    for colour, x, y in squares:
        x, y = round(x), round(y)
        picture[max(y, 0) : max(y + SIDE, 0), max(x, 0) : max(x + SIDE, 0)] = COLOURS[colour]
    return picture


def overlap(match, x, y):
    """A match's IoU with the square at (x, y)."""
    return iou(np.array([match.box]), np.array([[x, y, x + SIDE, y + SIDE]], float))[0, 0]


def track_clip(model, clip, text, **options):
    return track_texts(model, clip, [text], **options)


class SquareFinder:
    """Stands in for a `Model`. It knows colours and "left", and judges each frame on its own."""

    threshold, effort = 0.2, "normal"
    encoder = SimpleNamespace(runtime=SimpleNamespace(batch_size=1))
    track = Model.track

    def __init__(self):
        self.sizes_seen = []

    def squares(self, photo):
        """Boxes in shares, and the one-hot colour of each."""
        pixels = np.asarray(photo.pixels(), np.int16)
        boxes, looks = [(0, 0, 8, 8)], [3]  # a real model always has some candidate
        for channel in range(3):
            mask = pixels[..., channel] - np.delete(pixels, channel, 2).max(axis=2) > 120
            for top, bottom in _runs(mask.any(axis=1)):
                for left, right in _runs(mask[top:bottom].any(axis=0)):
                    boxes.append((left, top, right, bottom))
                    looks.append(channel)
        return np.array(boxes) / (photo.size * 2), np.eye(4)[looks]

    def rank(self, photo, phrases):
        (phrase,) = phrases
        self.sizes_seen.append(photo.size)
        shares, colours = self.squares(photo)
        named = [colour in phrase.text for colour in COLOURS]
        fits = colours @ [*(named if any(named) else [1, 1, 1]), 0]
        logits = 30 * fits - 15 * shares[:, 0] * bool(phrase.places)
        order = np.argsort(-logits, kind="stable")
        scores = 0.9 * fits[order] + 0.01
        boxes = shares[order] * (photo.size * 2)
        return [Ranking(boxes, scores, boxes, {"colour": logits[order]})]


def _runs(flags):
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
