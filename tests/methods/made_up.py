"""Methods and prepared samples made of random numbers, which need no backbone."""

import torch
from torch.nn.functional import normalize

from groundling.methods import method_class
from groundling.methods.parts.regions import FEATURE_LENGTH, WITHOUT_PRIORS

CLASSES = ["bowl", "pan", "egg", "oil", "salt", "it"]


def method_named(name, region_width=12, word_width=6, **settings):
    kind = method_class(name)
    facts = {
        "region_width": region_width,
        "word_width": word_width,
        "vocabulary": CLASSES,
        "forms": {word: number for number, word in enumerate(CLASSES)},
    }
    return kind(kind.settings_type(**WITHOUT_PRIORS | settings), facts, None).eval()


def sample(boxes, counts=(1,), classes=None, group=0, region_width=12, word_width=6):
    """`boxes` has each frame's number of them, and `counts` each phrase's number of triads."""
    shape, phrases = (len(boxes), max(boxes)), len(classes or counts)
    present = torch.arange(max(boxes)) < torch.tensor(boxes)[:, None]
    corner = torch.rand(*shape, 2) / 2
    return {
        "boxes": torch.cat([corner, corner + torch.rand(*shape, 2) / 2], dim=2),
        "regions": FEATURE_LENGTH * normalize(torch.randn(*shape, region_width), dim=2),
        "present": present,
        "hint_boxes": torch.randn(*shape, 3),
        "hint_words": torch.randn(phrases, 3),
        "position": torch.rand(*shape, 5),
        "triads": torch.randn(sum(counts), 3, word_width),
        "counts": torch.tensor(counts),
        "classes": torch.tensor(classes or [0] * phrases),
        "group": torch.tensor(group),
    }


def literal_inputs(sample):
    """A one-frame sample, as `LiteralDtmr` takes it."""
    return sample["regions"][0] / FEATURE_LENGTH, sample["position"][0], sample["triads"]
