"""Masks in the forms that YOLO, VOC and Label Studio keep them in."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from groundling.mask import Mask

VOID = 255  # VOC's value for pixels that are not scored, so no index in 8 bits may reach it
LONGEST_BRUSH_RUN = 2**16


def as_polygon(mask: Mask) -> np.ndarray:
    """(P, 2) xy pixels: one closed path around all of a mask, for a format that allows only one.

    It goes out to each hole and each other part along a line of no width, and comes back.
    """
    from contourpy import contour_generator
    from scipy.spatial import KDTree

    # Outlines run halfway between the centres of pixels, and the other way round a hole.
    lines = contour_generator(z=np.pad(mask.array(mask.box), 1)).lines(0.5)
    path, *others = sorted((np.asarray(line)[:-1] for line in lines), key=len, reverse=True)
    for loop in others:
        distances, nearest = KDTree(loop).query(path)
        leaves = distances.argmin()
        loop = np.roll(loop, -nearest[leaves], axis=0)
        path = np.concatenate([path[: leaves + 1], loop, loop[:1], path[leaves:]])
    is_corner = (np.roll(path, 1, axis=0) + np.roll(path, -1, axis=0) != 2 * path).any(axis=1)
    return path[is_corner] + mask.box[:2] - 0.5


def as_index_png(masks: Sequence[Mask], indices: Sequence[int], size: tuple[int, int]) -> bytes:
    """A picture of (H, W) `size` that holds each mask's index, and 0 elsewhere.

    Where masks overlap the smaller wins, so that a helmet is not lost in its wearer.
    """
    is_deep = max(indices, default=0) >= VOID
    pixels = np.zeros(size, np.uint16 if is_deep else np.uint8)
    for mask, index in sorted(zip(masks, indices, strict=True), key=lambda pair: -pair[0].area):
        x1, y1, x2, y2 = mask.box
        pixels[y1:y2, x1:x2][mask.array(mask.box)] = index
    image, encoded = Image.fromarray(pixels), io.BytesIO()
    if not is_deep:
        # VOC's colours: an index's bits go to red, green and blue in turn, from the top down.
        bits = np.arange(256)[:, None, None] >> np.arange(9).reshape(3, 3) & 1
        image.putpalette(((128, 64, 32) @ bits).astype(np.uint8).tobytes())
    image.save(encoded, "PNG")
    return encoded.getvalue()


def as_brush(mask: Mask) -> list[int]:
    """Label Studio's own run lengths, which go along the rows of an RGBA picture."""
    (height, width), (x1, y1, _, _) = mask.size, mask.box
    along_rows = Mask.from_array(mask.array(mask.box).T, (y1, x1), (width, height))
    # The header has the number of values, their width in bits, and the four widths that a run's
    # length may have. Widths and lengths are stored less one.
    fields = [f"{4 * height * width:032b}{8 - 1:05b}", *(f"{n - 1:04b}" for n in (3, 4, 8, 16))]
    for number, run in enumerate((4 * along_rows.runs).tolist()):
        for left in range(run, 0, -LONGEST_BRUSH_RUN):
            # "1" says that a value repeats, and "11" that its length has the fourth width.
            fields.append(f"111{min(left, LONGEST_BRUSH_RUN) - 1:016b}{number % 2 * 255:08b}")
    return np.packbits(np.frombuffer("".join(fields).encode(), np.uint8) == ord("1")).tolist()
