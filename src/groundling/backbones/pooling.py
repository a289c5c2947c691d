"""Which of SigLIP's patches speak for a box."""

import numpy as np

PEAK_WIDTH = 0.25  # the standard deviation of a box's weights, as a share of its side


def patch_weights(boxes: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """(N, 4) shares of the image -> (N, rows * columns), peaked at each box's centre."""
    across = _profile(boxes[:, 0], boxes[:, 2], columns)
    down = _profile(boxes[:, 1], boxes[:, 3], rows)
    return (down[:, :, None] * across[:, None, :]).reshape(-1, rows * columns).astype(np.float32)


def _profile(start: np.ndarray, end: np.ndarray, cells: int) -> np.ndarray:
    """(N,), (N,) -> (N, cells): each cell's share of a bell that spans start to end."""
    start = np.minimum(start, 1 - 1e-4)[:, None]
    end = np.maximum(end[:, None], start + 1e-4)
    edges = np.clip(np.linspace(0, 1, cells + 1), start, end)  # (N, cells + 1)
    offsets = ((edges[:, 1:] + edges[:, :-1]) - (start + end)) / 2 / (end - start)
    weights = np.diff(edges) * np.exp(-0.5 * (offsets / PEAK_WIDTH) ** 2)
    return weights / weights.sum(axis=1, keepdims=True)
