"""The detectors' raw outputs into candidate boxes, as xyxy shares of the width and height."""

import numpy as np

from groundling.backbones.checkpoints import Checkpoint


def owl_square(checkpoint: Checkpoint) -> tuple[int, int]:
    """The sides, in pixels, of OWL-ViT's input square and of one patch."""
    config = checkpoint.read("config.json")["vision_config"]
    return config.get("image_size", 768), config.get("patch_size", 32)


def corners(boxes: np.ndarray) -> np.ndarray:
    """(N, 4) centre and size -> (N, 4) xyxy inside the image."""
    centre, half = boxes[:, :2], boxes[:, 2:] / 2
    return np.concatenate([centre - half, centre + half], axis=1).clip(0, 1).astype(np.float32)


def owl_boxes(offsets: np.ndarray, rows: int, columns: int, side: int) -> np.ndarray:
    """(rows * columns, 4) offsets from the patches of a `side`-patch square -> (N, 4) xyxy."""
    x, y = np.meshgrid(np.arange(1, columns + 1), np.arange(1, rows + 1))
    anchors = np.stack([x, y, np.ones_like(x), np.ones_like(x)], axis=-1).reshape(-1, 4) / side
    logits = offsets + np.log(anchors + 1e-4) - np.log1p(1e-4 - anchors)
    in_square = 1 / (1 + np.exp(-logits))
    return corners(in_square * side / [columns, rows, columns, rows])
