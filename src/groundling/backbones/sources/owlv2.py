"""OWLv2: OWL-ViT's towers and heads on smaller patches, with an objectness head of its own.

A view keeps its shape, and is padded to a square as transformers pads it. Logits are OWL-ViT's
kind: the log-odds, from a sigmoid loss, that a box shows the text.
"""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image, ImageFilter

from groundling.backbones.networks import ImageNetwork
from groundling.backbones.source import Scene
from groundling.backbones.sources.owlvit import OwlVit
from groundling.backbones.views import Size, View, aspect_ratio, corners
from groundling.media.photos import Photo

if TYPE_CHECKING:
    from torch import Tensor

MAX_BOXES = 512  # of 3,600 or more; each one that is kept must be described and compared


class Owlv2(OwlVit):
    architecture = "Owlv2ForObjectDetection"
    vision_defaults = OwlVit.vision_defaults | {"patch_size": 16}

    def grid(self, photo: Photo, view: View) -> Size:
        return self.side, self.side

    def pixels(self, photo: Photo, view: View) -> np.ndarray:
        longer = max(view[2] - view[0], view[3] - view[1])
        image = photo.pixels(min_side=math.ceil(self.vision["image_size"] / longer))
        x1, y1, x2, y2 = (np.clip(view, 0, 1) * (image.size * 2)).round().tolist()
        return np.asarray(self._squared(image.crop((x1, y1, max(x2, x1 + 1), max(y2, y1 + 1)))))

    def decode(self, outputs: list[np.ndarray], photo: Photo, view: View) -> Scene:
        offsets, semantic, shift, scale, objectness = outputs
        aspect = aspect_ratio(photo, view)
        across, down = min(aspect, 1), min(1 / aspect, 1)  # the view's shares of the square
        in_square = self.boxes_in_square(offsets, self.grid(photo, view))
        row, column = np.divmod(np.arange(self.side**2), self.side)
        on_view = np.flatnonzero((column < across * self.side) & (row < down * self.side))
        kept = np.sort(on_view[np.argsort(-objectness[on_view], kind="stable")[:MAX_BOXES]])
        return {
            "boxes": corners(in_square[kept] / [across, down, across, down]),
            "semantic": semantic[kept].astype(np.float16),
            "shift": shift[kept],
            "scale": scale[kept],
        }

    @property
    def image_network(self) -> ImageNetwork:
        network = super().image_network
        kept_in_float = (*network.kept_in_float, "objectness_head")
        return replace(network, kept_in_float=kept_in_float, pad=self._squared)

    def heads(self, model: Any, patches: "Tensor") -> tuple["Tensor", ...]:
        return *super().heads(model, patches), model.objectness_head(patches)[..., 0]

    def _squared(self, image: Image.Image) -> Image.Image:
        """Black is added to the right or below, and the square is blurred, then sampled."""
        side, longer = self.vision["image_size"], max(image.size)
        # Only a patch's width of padding is made, since a panorama's whole square would be huge.
        width, height = (min(n + math.ceil(longer / self.side), longer) for n in image.size)
        padded = image.crop((0, 0, width, height))
        blurred = padded.filter(ImageFilter.GaussianBlur(max(longer / side - 1, 0) / 2))
        square = 0, 0, longer, longer  # the part that lies outside the image comes out black
        return blurred.transform(
            (side, side), Image.Transform.EXTENT, square, Image.Resampling.BILINEAR
        )


SOURCE = Owlv2
