"""Every instance of a class, once: no duplicates, no parts and no boxes around groups."""

import numpy as np

from groundling.boxes import area, intersection, suppress_overlaps

MAX_IOU = 0.4
CONTAINED = 0.8  # the share of a box that must lie in another to count as inside it
PEER_MARGIN = 1.5  # logits below a box at which what it holds still makes it a group


def distinct_instances(boxes: np.ndarray, logits: np.ndarray, is_detected: np.ndarray) -> list[int]:
    """Indices into boxes (K, 4), best first. DETR boxes one thing at a time, so is trusted."""
    kept = np.array(suppress_overlaps(boxes, logits, MAX_IOU))
    boxes, logits, is_detected = boxes[kept], logits[kept], is_detected[kept]
    holds = intersection(boxes, boxes) > CONTAINED * area(boxes)  # row holds column
    np.fill_diagonal(holds, False)
    members = holds & (logits > logits[:, None] - PEER_MARGIN)
    is_group = (members.sum(axis=1) >= 2) & ~is_detected
    is_part = np.triu(holds & ~is_group[:, None]).any(axis=0) & ~is_detected
    return kept[~is_group & ~is_part].tolist()
