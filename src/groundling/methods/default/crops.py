"""A second look at close calls: the leading boxes, cut out and embedded alone."""

import numpy as np

from groundling.backbones.encoder import Encoder
from groundling.media.photos import Photo
from groundling.methods.default.query import Query
from groundling.methods.default.settings import Settings
from groundling.methods.ranking import wants_all

MAX_CROPS = 3


def crop_cue(
    encoder: Encoder,
    photo: Photo,
    boxes: np.ndarray,
    logits: np.ndarray,
    query: Query,
    settings: Settings,
) -> np.ndarray:
    """(K,) logits for boxes (K, 4); zero when the leader is clear or no one box is asked for."""
    cue = np.zeros(len(boxes))
    leaders = np.argsort(-logits, kind="stable")[:MAX_CROPS]
    close = leaders[logits[leaders] > logits.max() - settings.close_call]
    if len(close) > 1 and settings.crop and query.phrase.is_request and not wants_all(query.phrase):
        cosines = np.array([encoder.crop(photo, boxes[i]) @ query.look for i in close])
        # A box that was not looked at gains nothing on the worst that was.
        cue[close] = settings.crop * (cosines - cosines.min())
    return cue
