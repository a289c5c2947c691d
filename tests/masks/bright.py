"""A stand-in for the mask model that takes whatever is bright, so the right masks are known."""

from types import SimpleNamespace

import numpy as np
from PIL import Image, ImageDraw

from groundling.backbones.views import view_pixels
from groundling.segmentation import Segmenter


class Bright:
    def __init__(self):
        self.views = []

    def scaled(self, scale):
        return self

    def see(self, views):
        self.views += [view for _, view in views]
        return [{"logits": view_pixels(*view, (128, 128)).max(2) / 16 - 8} for view in views]

    def describe(self, scene, boxes):
        return {"logits": np.array([scene["logits"]] * len(boxes))}

    def describe_point(self, scene, point):
        return {"logits": scene["logits"][None], "quality": np.ones(1)}


def with_bright_masks(model):
    model.segmenter = Segmenter(SimpleNamespace(masker=Bright()))
    return model


def rings(size, *boxes, colour="red"):
    """A black picture with a thick ring in each box."""
    picture = Image.new("RGB", size)
    for x1, y1, x2, y2 in boxes:
        ImageDraw.Draw(picture).ellipse((x1, y1, x2 - 1, y2 - 1), None, colour, (y2 - y1) // 3)
    return picture


def lit(picture):
    return np.asarray(picture).max(axis=2) > 127


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()
