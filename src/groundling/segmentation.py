"""Gives a box its mask, which depends on the photo and the box and on nothing else."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from groundling.backbones.cache import digest
from groundling.backbones.encoder import Encoder
from groundling.backbones.mask_source import MaskSource
from groundling.backbones.memory import Memory
from groundling.backbones.source import Scene
from groundling.backbones.views import WHOLE, Size, View, square_view
from groundling.boxes import Box, area, centres
from groundling.mask import Mask, PixelBox
from groundling.match import Match
from groundling.media.photos import Photo

# A box is small when the root of its area is below this share of the photo's. It then gets a
# close-up, at half the input size and so a quarter of the cost.
SMALL = 0.15
CLOSE_UP_SCALE = 0.5
CLOSE_UP_WINDOW = 1.5  # times the box's longer side
MIN_WINDOW = 32  # pixels
SURE = 2.0  # a piece of a mask, or a hole in it, is noise unless a logit in it passes this
MIN_CLICK_QUALITY = 0.35  # SAM's own guess at a mask's IoU; below it, most are background
SCENE_BYTES = 32 * 2**20  # for eight whole photos


class Segmenter:
    """The mask model is fetched and loaded on first use. Threads may share one."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder, self._scenes = encoder, Memory(SCENE_BYTES)

    def add_masks(self, photo: Photo, matches: Iterable[Match]) -> list[Match]:
        return [replace(match, rle=self.mask(photo, match.box)) for match in matches]

    def mask(self, photo: Photo, box: Box) -> Mask:
        """The thing in an xyxy pixel box. Where the model sees none, it is the whole box."""
        pixels = pixel_box(box, photo.size)
        view = _view_of(np.array(pixels), photo.size)
        corner, extent = np.array(view[:2] * 2), np.subtract(view[2:] * 2, view[:2] * 2)
        in_view = ((np.divide(pixels, photo.size * 2) - corner) / extent).clip(0, 1)
        source, scene = self._see(photo, view)
        (logits,) = source.describe(scene, in_view[None])["logits"]
        part = _enlarged(_denoised(logits), in_view, (pixels[2] - pixels[0], pixels[3] - pixels[1]))
        return Mask.from_array(part if part.any() else ~part, pixels[:2], photo.size[::-1])

    def box_at(self, photo: Photo, point: Sequence[float]) -> Box | None:
        """The thing under an xy pixel. SAM is surest of parts, so the largest credible one wins."""
        boxes, qualities = self._boxes_at(photo, point)
        if not len(boxes):
            return None
        is_credible = qualities >= min(MIN_CLICK_QUALITY, qualities.max())
        return tuple(boxes[(area(boxes) * is_credible).argmax()].tolist())

    def _boxes_at(self, photo: Photo, point: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
        """(N, 4) pixel boxes of the things that an xy pixel could mean, and (N,) qualities."""
        from scipy import ndimage

        size, boxes, qualities = np.array(photo.size), [], []
        for view in WHOLE, _close_up(np.array(point), SMALL * math.sqrt(size.prod()), photo.size):
            corner, extent = np.array(view[:2]), np.subtract(view[2:], view[:2])
            in_view = (point / size - corner) / extent
            source, scene = self._see(photo, view)
            found = source.describe_point(scene, in_view)
            for logits, quality in zip(found["logits"], found["quality"], strict=True):
                cells = len(logits)
                pieces, _ = ndimage.label(_denoised(logits) > 0)
                column, row = (in_view * cells).astype(int).clip(0, cells - 1)
                ys, xs = np.nonzero(pieces == (pieces[row, column] or -1))
                if not len(xs):
                    continue
                shares = np.array([[xs.min(), ys.min()], [xs.max() + 1, ys.max() + 1]]) / cells
                in_photo = corner + shares * extent
                # What runs out of a close-up is seen better in the whole photo.
                if not (np.isin(shares, (0, 1)) & (abs(in_photo - shares) > 1e-6)).any():
                    boxes.append((in_photo * size).ravel())
                    qualities.append(quality)
        return np.array(boxes).reshape(-1, 4), np.array(qualities)

    def _see(self, photo: Photo, view: View) -> tuple[MaskSource, Scene]:
        source = self.encoder.masker.scaled(1 if view == WHOLE else CLOSE_UP_SCALE)
        key = digest(photo.digest, view)
        return source, self._scenes.results({key: (photo, view)}, source.see)[key]

    def prepare(self) -> None:
        """Download, convert and load the mask model now."""
        for scale in 1, CLOSE_UP_SCALE:
            self.encoder.masker.scaled(scale).prepare()


def pixel_box(box: Box, size: Size) -> PixelBox:
    """The nearest whole pixels within a photo of (W, H) `size`, and at least one."""
    start = np.round(box[:2]).clip(0, np.subtract(size, 1))
    x1, y1, x2, y2 = map(int, (*start, *np.round(box[2:]).clip(start + 1, size)))
    return x1, y1, x2, y2


def _view_of(box: np.ndarray, size: Size) -> View:
    sides = box[2:] - box[:2]
    if sides.prod() >= SMALL**2 * math.prod(size):
        return WHOLE
    return _close_up(centres(box), sides.max(), size)


def _close_up(centre: np.ndarray, side: float, size: Size) -> View:
    """The view of a thing with this centre (2,) and longer side, both in pixels."""
    return square_view(centre / size, max(CLOSE_UP_WINDOW * side, MIN_WINDOW), size)


def _denoised(logits: np.ndarray) -> np.ndarray:
    """(H, W) without the specks and pinholes that the model is unsure of."""
    from scipy import ndimage

    for sign in 1, -1:
        pieces, count = ndimage.label(sign * logits > 0)
        is_kept = np.zeros(count + 1, bool)
        is_kept[pieces[sign * logits >= min(SURE, (sign * logits).max())]] = is_kept[0] = True
        logits = np.where(is_kept[pieces], logits, -logits)
    return logits


def _enlarged(logits: np.ndarray, part: np.ndarray, size: Size) -> np.ndarray:
    """The xyxy shares `part` of (H, W) logits -> a bool array of (w, h) `size`."""
    # In bytes, a photo's worth takes a quarter of the memory. A step is an eighth of a logit.
    image = Image.fromarray((8 * logits + 128).clip(0, 255).astype(np.uint8))
    x1, y1, x2, y2 = (part * (image.size * 2)).tolist()
    return np.asarray(image.resize(size, Image.Resampling.BICUBIC, (x1, y1, x2, y2))) >= 128
