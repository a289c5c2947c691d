"""Box geometry. A box is (x1, y1, x2, y2), and its width is x2 - x1.

Users' boxes are in pixels. Inside the model they are normalised to run from 0 to 1, and comments
call that "shares" of the photo.
"""

import numpy as np

Box = tuple[float, float, float, float]


def area(boxes: np.ndarray) -> np.ndarray:
    """(..., 4) -> (...)."""
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def centres(boxes: np.ndarray) -> np.ndarray:
    """(..., 4) -> (..., 2)."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def intersection(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The area that each pair shares: (M, 4), (N, 4) -> (M, N)."""
    a, b = first.T[:, :, None], second.T[:, None, :]
    width = np.minimum(a[2], b[2]) - np.maximum(a[0], b[0])
    height = np.minimum(a[3], b[3]) - np.maximum(a[1], b[1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of each pair: (M, 4), (N, 4) -> (M, N)."""
    shared = intersection(first, second)
    return shared / np.maximum(area(first)[:, None] + area(second) - shared, 1e-12)


def suppress_overlaps(
    boxes: np.ndarray, scores: np.ndarray, max_iou: float, limit: int | None = None
) -> list[int]:
    """Non-maximum suppression: the indices of up to `limit` boxes that remain, best first."""
    order = np.argsort(-scores, kind="stable")
    if max_iou >= 1:
        return order[:limit].tolist()
    repeats = iou(boxes[order], boxes[order]) > max_iou
    is_covered = np.zeros(len(order), bool)
    kept: list[int] = []
    for position, index in enumerate(order.tolist()):
        if not is_covered[position] and len(kept) != limit:
            kept.append(index)
            is_covered |= repeats[position]
    return kept
