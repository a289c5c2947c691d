"""Relations: how well each box lies with respect to each box that could be its landmark."""

import numpy as np

from groundling.boxes import area, intersection, iou
from groundling.language import RelationKind
from groundling.methods.ranking import sigmoid


def pair_fit(kind: RelationKind, targets: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """(K, 4), (L, 4) -> (K, L) from 0 to 1."""
    t, m = targets.T[:, :, None], landmarks.T[:, None, :]
    shared = intersection(targets, landmarks)
    holds = shared / np.maximum(area(landmarks), 1e-9)  # how much of the landmark is in the target
    within = shared / np.maximum(area(targets), 1e-9)[:, None]
    # Offsets of the target's centre, where 1 is as far as the two boxes can be and still touch.
    across = (t[0] + t[2] - m[0] - m[2]) / np.maximum(t[2] - t[0] + m[2] - m[0], 1e-6)
    down = (t[1] + t[3] - m[1] - m[3]) / np.maximum(t[3] - t[1] + m[3] - m[1], 1e-6)
    near = 1 / (1 + (across**2 + down**2) / 2)
    in_line = 1 / (1 + across**4)
    nearer = sigmoid((t[3] - m[3]) / 0.04)  # the ground rises in the photo with distance
    fits = {
        "left": lambda: sigmoid(-8 * across - 2) * near**0.5,
        "right": lambda: sigmoid(8 * across - 2) * near**0.5,
        "above": lambda: sigmoid(-8 * down - 1) * near**0.5 * in_line,
        "below": lambda: sigmoid(8 * down - 1) * near**0.5 * in_line,
        "front": lambda: (0.1 + 0.9 * nearer) * near,
        "behind": lambda: (1 - 0.9 * nearer) * near,
        "inside": lambda: 0.9 * within + 0.1 * near,
        "on": lambda: np.maximum(within, sigmoid(-8 * down)) * in_line * near,
        "has": lambda: (0.8 * holds**2 + 0.2 * near) * near**2,
    }
    fits |= {"part": fits["has"], "farthest": lambda: 1 - near}
    fit = fits[kind]() if kind in fits else near
    # Nothing is its own landmark, though a coat may fill nearly all of its wearer's box.
    return fit if kind in ("has", "part") else fit * (iou(targets, landmarks) < 0.7)


def between_fit(targets: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(K, 4), (L, 4), (M, 4) -> (K, L, M): 1 where the landmarks lie in opposite directions."""

    def bearings(landmarks: np.ndarray) -> np.ndarray:
        offsets = (landmarks[:, :2] + landmarks[:, 2:]) - (targets[:, :2] + targets[:, 2:])[:, None]
        return offsets / np.maximum(np.linalg.norm(offsets, axis=-1, keepdims=True), 1e-6)

    opposed = -np.einsum("kld,kmd->klm", bearings(first), bearings(second))
    near = pair_fit("near", targets, first)[:, :, None] * pair_fit("near", targets, second)[:, None]
    return opposed.clip(0) ** 2 * near**0.25
