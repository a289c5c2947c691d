"""Colour naming from the pixels. The backbones blur a small thing's colour with its neighbours'."""

from collections.abc import Sequence

import numpy as np
from PIL import ImageColor

from groundling.language.common import SWATCHES

# Where a box is sampled, as shares of its sides. Its middle is seldom background.
MIDDLE, THROUGHOUT = np.linspace(0.3, 0.7, 10), np.linspace(0.05, 0.95, 8)
# Ottosson's Oklab, where distance follows what people see: linear RGB to cones, and cones to Lab.
TO_CONES = np.array([[0.412, 0.212, 0.088], [0.536, 0.681, 0.282], [0.051, 0.107, 0.630]])
TO_LAB = np.array([[0.210, 1.978, 0.026], [0.794, -2.429, 0.783], [-0.004, 0.451, -0.809]])
TOLERANCE = np.array([0.12, 0.035, 0.035])  # shade changes the lightness most

_NAMES = np.array([name for name, tones in SWATCHES.items() for _ in tones.split()])
_TONES = np.array([ImageColor.getrgb(tone) for tone in " ".join(SWATCHES.values()).split()])


def sample_colours(pixels: np.ndarray, boxes: np.ndarray, grid: np.ndarray = MIDDLE) -> np.ndarray:
    """(H, W, 3) and (K, 4) shares -> (K, G, G, 3), in Oklab over its tolerances."""
    height, width, _ = pixels.shape
    points = boxes[:, :2, None] + grid * (boxes[:, 2:] - boxes[:, :2])[..., None]  # (K, 2, G)
    x, y = (points.clip(0, 1 - 1e-6) * [[width], [height]]).astype(int).swapaxes(0, 1)
    return _scaled_oklab(pixels[y[:, :, None], x[:, None]])


def colour_share(
    pixels: np.ndarray, boxes: np.ndarray, colours: Sequence[str], grid: np.ndarray = MIDDLE
) -> np.ndarray:
    """(H, W, 3) and (K, 4) shares -> (K,) how much of each box has any of the colours."""
    samples, tones = sample_colours(pixels, boxes, grid), _scaled_oklab(_TONES)
    closeness = samples @ tones.T - (tones**2).sum(axis=1) / 2  # a Gaussian's log, but for a term
    odds = np.exp(closeness - closeness.max(axis=-1, keepdims=True))
    return (odds[..., np.isin(_NAMES, colours)].sum(axis=-1) / odds.sum(axis=-1)).mean(axis=(1, 2))


def _scaled_oklab(rgb: np.ndarray) -> np.ndarray:
    return (np.cbrt((rgb / 255) ** 2.2 @ TO_CONES) @ TO_LAB / TOLERANCE).astype(np.float32)
