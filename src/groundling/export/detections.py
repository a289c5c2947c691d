"""Matches as supervision's `Detections`, for its annotators, trackers and datasets."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from groundling.errors import GroundlingError
from groundling.match import Match

if TYPE_CHECKING:
    from supervision import Detections


def to_detections(matches: Iterable[Match], classes: Sequence[str] | None = None) -> "Detections":
    """Each match's text is its class name.

    Class ids are places in `classes`, which keeps them the same from photo to photo. Without it
    they follow the order in which texts first appear.
    """
    try:
        from supervision import Detections
    except ImportError:
        raise GroundlingError("Detections need supervision: pip install supervision") from None
    matches = list(matches)
    names = [match.text for match in matches]
    ids = {name: number for number, name in enumerate(classes or dict.fromkeys(names))}
    if unknown := [name for name in names if name not in ids]:
        raise GroundlingError(f"'{unknown[0]}' is not among the classes.")
    tracks = [match.track_id for match in matches]
    masks = [match.rle for match in matches if match.rle]
    if masks and (len(masks) < len(matches) or len({mask.size for mask in masks}) > 1):
        raise GroundlingError("Either none of the matches has a mask, or all do, of one size.")
    pixels = np.empty((len(masks), *masks[0].size), bool) if masks else None
    for index, mask in enumerate(masks):
        pixels[index] = mask.array()  # type: ignore[index]
    return Detections(
        xyxy=np.array([match.box for match in matches], float).reshape(-1, 4),
        mask=pixels,
        confidence=np.array([match.score for match in matches], float),
        class_id=np.array([ids[name] for name in names], int),
        tracker_id=np.array(tracks, int) if tracks and None not in tracks else None,
        data={"class_name": np.array(names, str)},
    )
