"""DETR: a few well-placed boxes, each with one class from a fixed list."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from groundling.backbones.cache import Arrays
from groundling.backbones.networks import ImageNetwork
from groundling.backbones.source import Scene, Source, transformer_multiply_adds
from groundling.backbones.views import Size, View, corners, nearest_grid, view_pixels
from groundling.boxes import iou, suppress_overlaps
from groundling.media.photos import Photo

if TYPE_CHECKING:
    from torch import Tensor

WIDE, SQUARE = (18, 14), (16, 16)  # input sizes, in the encoder's tokens
MAX_DETECTIONS = 32
MIN_CONFIDENCE = 0.1
NMS_IOU = 0.8
SAME_THING_IOU = 0.5  # another box takes the class of a detection that it overlaps by more
RESNET_50_MULTIPLY_ADDS = 81_500  # for each pixel
STRIDE = 32  # pixels for each of the encoder's tokens, across and down

# COCO names these ids, such as "hat" and "plate", but has no box of them, so none is ever found.
COCO_IDS, UNUSED_COCO_IDS = 91, (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)


class Detr(Source):
    role = "detr"
    units = "probability"

    def offer(self, scene: Scene) -> Arrays:
        return scene

    def describe(self, scene: Scene, boxes: np.ndarray) -> Arrays:
        # A first column at the least useful overlap stands for "no detection".
        overlaps = iou(boxes, scene["boxes"])
        best = np.pad(overlaps, [(0, 0), (1, 0)], constant_values=SAME_THING_IOU).argmax(axis=1)
        return {
            "confidence": np.pad(scene["confidence"], (1, 0))[best],
            "label": np.pad(scene["label"], (1, 0), constant_values=-1)[best],
        }

    def score(self, description: Arrays, texts: Sequence[str]) -> np.ndarray:
        """A box's confidence where the text is the name of its class, and otherwise 0."""
        names = np.array([*self.labels, ""])[description["label"]]
        return (names[:, None] == np.char.lower(texts)) * description["confidence"][:, None]

    @property
    def labels(self) -> list[str]:
        names = self.config["id2label"]
        unused = UNUSED_COCO_IDS if len(names) == COCO_IDS else ()
        return ["n/a" if i in unused else names[str(i)].lower() for i in range(len(names))]

    def pixels(self, photo: Photo, view: View) -> np.ndarray:
        return view_pixels(photo, view, self._size(photo, view))

    def decode(self, outputs: list[np.ndarray], photo: Photo, view: View) -> Scene:
        boxes, probabilities = corners(outputs[0]), outputs[1]
        confidence, label = probabilities.max(axis=1), probabilities.argmax(axis=1)
        distinct = suppress_overlaps(boxes, confidence, max_iou=NMS_IOU, limit=MAX_DETECTIONS)
        kept = [index for index in distinct if confidence[index] > MIN_CONFIDENCE]
        return {"boxes": boxes[kept], "confidence": confidence[kept], "label": label[kept]}

    def multiply_adds(self, photo: Photo, view: View) -> int:
        """Assumes the usual ResNet-50, and leaves out the decoder's small cross-attention."""
        width, height = self._size(photo, view)
        total = width * height * RESNET_50_MULTIPLY_ADDS
        tokens = {"encoder": width * height // STRIDE**2, "decoder": self.config["num_queries"]}
        for part, count in tokens.items():
            tower = {
                "hidden_size": self.config["d_model"],
                "intermediate_size": self.config[f"{part}_ffn_dim"],
                "num_hidden_layers": self.config[f"{part}_layers"],
            }
            total += transformer_multiply_adds(tower, count)
        return total

    @property
    def image_network(self) -> ImageNetwork:
        transformer = ("position_embedding", "encoder", "decoder")
        heads = ("bbox_predictor", "class_labels_classifier")
        return ImageNetwork(
            "detr-image",
            self.checkpoint,
            "DetrForObjectDetection",
            _forward,
            usual_width=640,
            kept_in_float=(*(f"model.model.{part}" for part in transformer), *heads),
            is_transformer=False,  # only the ResNet is quantised
        )

    def _size(self, photo: Photo, view: View) -> Size:
        columns, rows = nearest_grid(photo, view, WIDE, SQUARE, self.scale)
        return columns * STRIDE, rows * STRIDE


def _forward(model: Any, pixels: "Tensor") -> tuple["Tensor", "Tensor"]:
    """Boxes (B, N, 4), as centre and size, and class probabilities (B, N, C)."""
    found = model(pixels)
    return found.pred_boxes, found.logits.softmax(-1)[..., :-1]  # the last is "no object"


SOURCE = Detr
