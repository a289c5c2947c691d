"""The default method's settings. Cue weights are in logits; 0 turns a part off."""

import math
from dataclasses import dataclass

from groundling.methods.schedule import require


@dataclass(frozen=True)
class Settings:
    # Evidence that a box holds the thing.
    name: float = 1.1  # OWL-ViT's logit for the target's own words
    words: float = 0.4  # and for all that is said about it
    look: float = 45.0  # SigLIP's cosine, pooled over the box
    detector: float = 4.5  # DETR saw something of this class there
    undetected: float = 1.5  # DETR knows this class, and did not
    alone: float = 0.7  # how much more OWL-ViT counts in a request that DETR cannot help with
    blend: float = 0.5  # how far DETR's box moves towards OWL-ViT's on the same thing
    crop: float = 75.0  # SigLIP's cosine on a crop, taken only on close calls
    close_call: float = 3.0  # how near the best a box must come to be cropped

    # What people tend to mean, of several things that fit.
    preferences: float = 1.0  # multiplies the weights in preferences.py
    unlike: float = 3.5  # no preference lets a box win that is clearly of another kind
    kind_margin: float = 3.0  # how far behind the best of its kind is clearly

    # Position words.
    across: float = 24.0
    down: float = 30.0
    depth: float = 9.0
    scale: float = 9.0
    middle: float = 19.0
    flanked: float = 1.0  # for a middle box with peers on both sides
    ordinal: float = 10.0
    relative: float = 0.5  # 0 reads a position in the photo, and 1 among the box's peers
    doubt: float = 0.2  # how much less a position counts for a box that is hardly a peer
    peer_margin: float = 3.0  # how near the best a box must come to be a peer

    # Relations to a landmark.
    spatial: float = 4.0  # left of, under, between
    contact: float = 0.8  # with, holding, near
    negation: float = 3.0
    landmark: float = 2.0  # against a box that is the landmark itself

    # Evidence into the chance that the thing is there.
    even_odds: float = -2.5
    confidence: float = 0.9
    decisiveness: float = 0.4  # the log-odds that a lead of one logit over a rival is worth
    threshold: float = 0.35

    # Learning.
    min_mentions: int = 5  # photos that must mention a name before it is learned
    max_vocabulary: int = 1_000
    negatives: float = 1.0  # the loss that other photos bring
    extent: float = 1.0  # the loss that sets the teacher's box above its parts and surroundings
    self_training: float = 0.4  # the student's share in its own teacher
    min_auc: float = 0.8  # how well a learned name must tell held-out photos apart to be kept
    min_visible: float = 0.33  # the share of mentions that must be of such names
    min_gain: float = 0.35  # the share of the starting model's mistakes that they must mend
    adapter: bool = True  # learn from expressions, and not only from names
    rank: int = 32

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            least = -math.inf if name == "even_odds" else 1 if name == "rank" else 0
            require(least <= value < math.inf, f"{name} must be a number from {least} up")
