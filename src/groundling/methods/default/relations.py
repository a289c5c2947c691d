"""Relations: how well each box lies with respect to each box that could be its landmark."""

import numpy as np

from groundling.boxes import area, centres, intersection, iou
from groundling.language import RelationKind
from groundling.methods.default.instances import SAME_BOX_IOU, SAME_THING_IOU
from groundling.methods.ranking import sigmoid

SHARPNESS = 8.0  # how quickly "left of" turns from false to true as one box passes another
MIN_OWNER_CHANCE = 0.3


def pair_fit(kind: RelationKind, targets: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """(K, 4), (L, 4) -> (K, L) from 0 to 1."""
    if kind == "part":
        is_smaller = area(targets)[:, None] < SAME_BOX_IOU * area(landmarks)
        holds = pair_fit("has", landmarks, targets).T
        return holds * is_smaller
    t, m = targets.T[:, :, None], landmarks.T[:, None, :]
    shared = intersection(targets, landmarks)
    holds = shared / np.maximum(area(landmarks), 1e-9)  # how much of the landmark is in the target
    within = shared / np.maximum(area(targets), 1e-9)[:, None]
    # Offsets of the target's centre, where 1 is as far as the two boxes can be and still touch.
    across = (t[0] + t[2] - m[0] - m[2]) / np.maximum(t[2] - t[0] + m[2] - m[0], 1e-6)
    down = (t[1] + t[3] - m[1] - m[3]) / np.maximum(t[3] - t[1] + m[3] - m[1], 1e-6)
    near = 1 / (1 + (across**2 + down**2) / 2)
    in_line = 1 / (1 + across**4)
    nearer = sigmoid(3 * SHARPNESS * (t[3] - m[3]))  # the ground rises in the photo with distance
    touches = sigmoid(SHARPNESS * (1 - np.maximum(np.abs(across), np.abs(down))))
    fits = {
        "left": lambda: sigmoid(-SHARPNESS * across - 3) * near**0.25,
        "right": lambda: sigmoid(SHARPNESS * across - 3) * near**0.25,
        "above": lambda: sigmoid(-SHARPNESS * down - 1) * near**0.25 * in_line,
        "below": lambda: sigmoid(SHARPNESS * down - 1) * near**0.25 * in_line,
        "front": lambda: (0.1 + 0.9 * nearer) * near,
        "behind": lambda: (1 - 0.9 * nearer) * near,
        "inside": lambda: 0.9 * within + 0.1 * near * touches,
        "on": lambda: np.maximum(within, sigmoid(-SHARPNESS * down)) * in_line * touches,
        "has": lambda: (0.7 * holds + 0.3 * touches) * (1 - across**2 / 3).clip(0),
        "closest": lambda: np.ones_like(near),
        "farthest": lambda: np.ones_like(near),
    }
    fit = fits[kind]() if kind in fits else near
    # Nothing is its own landmark, though a coat may fill nearly all of its wearer's box.
    return fit * np.where(iou(targets, landmarks) < SAME_BOX_IOU, 1, 0.5 * (kind == "has"))


def between_fit(targets: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(K, 4), (L, 4), (M, 4) -> (K, L, M): 1 where the landmarks lie in opposite directions."""

    def bearings(landmarks: np.ndarray) -> np.ndarray:
        offsets = centres(landmarks) - centres(targets)[:, None]
        return offsets / np.maximum(np.linalg.norm(offsets, axis=-1, keepdims=True), 1e-6)

    opposed = -np.einsum("kld,kmd->klm", bearings(first), bearings(second))
    near = pair_fit("near", targets, first)[:, :, None] * pair_fit("near", targets, second)[:, None]
    return sigmoid(SHARPNESS * (opposed - 0.3)) * near**0.125


def sole_owner(holds: np.ndarray, owners: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """(K, L) from 0 to 1. A helmet has one wearer: the box that holds it best.

    `holds` (K, L) is how well each of the owners (K, 4) holds each thing, and `chances` (K,) that
    each is an owner at all.
    """
    claims = holds * chances[:, None] ** 0.1  # (K, L); the chance only breaks near ties
    is_another = (iou(owners, owners) < SAME_THING_IOU) & (chances > MIN_OWNER_CHANCE)  # (K, K)
    rivals = np.stack([claims[others].max(axis=0, initial=0) for others in is_another])
    return (claims / np.maximum(rivals, 1e-9)).clip(max=1) ** (3 * SHARPNESS)
