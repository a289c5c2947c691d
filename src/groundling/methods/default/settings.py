"""The default method's settings. Cue weights are in logits; 0 turns a part off."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    # Evidence that a box holds the thing.
    name: float = 0.8  # OWL-ViT's logit for the target's own words
    words: float = 0.9  # and for all that is said about it
    look: float = 45.0  # SigLIP's cosine, pooled over the box
    detector: float = 4.5  # DETR saw something of this class there
    undetected: float = 1.5  # DETR knows this class, and did not
    crop: float = 75.0  # SigLIP's cosine on a crop, taken only on close calls
    close_call: float = 4.0  # how near the best a box must come to be cropped

    # What people tend to mean, of several things that fit.
    preferences: float = 1.0  # multiplies the weights in preferences.py
    unlike: float = 3.5  # no preference lets a box win that is clearly of another kind
    kind_margin: float = 2.5

    # Position words.
    across: float = 20.0
    down: float = 26.0
    depth: float = 9.0
    scale: float = 6.0
    middle: float = 16.0
    flanked: float = 1.0
    ordinal: float = 10.0
    relative: float = 0.5
    peer_margin: float = 3.0

    # Relations to a landmark.
    spatial: float = 4.0  # left of, under, between
    contact: float = 0.8  # with, holding, near
    negation: float = 3.0

    # Evidence into the chance that the thing is there.
    even_odds: float = -3.5
    confidence: float = 0.9
    threshold: float = 0.35

    # Learning.
    min_mentions: int = 5  # photos that must mention a name before it is learned
    max_vocabulary: int = 1_000
    negatives: float = 1.0  # the loss that other photos bring
    extent: float = 1.0  # the loss that sets the teacher's box above its parts and surroundings
    self_training: float = 0.4  # the student's share in its own teacher
    min_auc: float = 0.8  # how well a learned name must tell held-out photos apart to be kept
    adapter: bool = True  # learn from expressions, and not only from names
    rank: int = 32
