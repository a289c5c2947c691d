"""First guesses for names that the backbones cannot place: the kinds of thing that recur."""

import numpy as np

from groundling.boxes import area, suppress_overlaps
from groundling.methods.default.names.bags import SIZE_FEATURE, WHOLE_PHOTO, Bags

CLUSTERS, THINGS_A_PHOTO, COMPONENTS, ITERATIONS = 32, 20, 64, 12
SHARPNESS = 10.0  # logits for a cosine of 1 with a cluster's centre


def cluster_scores(bags: Bags, random: np.random.Generator) -> np.ndarray:
    """(H, P, M) for each cluster of the likeliest things, by spherical k-means."""
    points = bags.features[..., :SIZE_FEATURE][..., :COMPONENTS]
    points = points / np.sqrt(points.std(axis=(0, 1)) + 1e-9)  # halfway to white
    points /= np.linalg.norm(points, axis=2, keepdims=True) + 1e-9
    thingness = bags.thingness - SHARPNESS * (area(bags.boxes) > WHOLE_PHOTO)
    things = []
    for photo in random.permutation(len(points))[:300]:
        ids = np.argsort(-thingness[photo], kind="stable")[: 5 * THINGS_A_PHOTO]
        kept = suppress_overlaps(bags.boxes[photo, ids], thingness[photo, ids], 0.4, THINGS_A_PHOTO)
        things.append(points[photo, ids[kept]])
    sample = np.concatenate(things)
    centres = sample[random.permutation(len(sample))[:CLUSTERS]]
    for _ in range(ITERATIONS):
        members = np.eye(len(centres), dtype=np.float32)[(sample @ centres.T).argmax(axis=1)]
        centres = members.T @ sample + 1e-6 * centres
        centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-12
    return np.moveaxis(SHARPNESS * points @ centres.T, 2, 0) + thingness
