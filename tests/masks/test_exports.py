import json
import tempfile
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from export.test_formats import export, picture
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays
from masks.bright import lit, rings
from PIL import Image
from pycocotools import mask as coco
from pycocotools.coco import COCO

from groundling.export.masks import as_brush, as_index_png
from groundling.export.pictures import Label
from groundling.mask import Mask


def masked(*pixels, names=("ship", "no")):
    masks = map(Mask.from_array, pixels)
    labels = [Label(x.box, 0.9, name, rle=x) for name, x in zip(names, masks, strict=False)]
    return replace(picture(1, "a", pixels[0].shape[::-1], *labels), has_masks=True)


def read_coco(path, size):
    dataset = COCO(path)
    assert dataset.anns[1]["area"] == dataset.annToMask(dataset.anns[1]).sum()
    return dataset.annToMask(dataset.anns[1])


def read_yolo(path, size):
    """The pixels whose centres lie in the polygon, by the even-odd rule."""
    (line,) = (path.parent / "train/labels/a.txt").read_text().splitlines()
    starts = np.array(line.split()[1:], float).reshape(-1, 2) * size[::-1]
    (x1, y1), (x2, y2) = starts.T, np.roll(starts, 1, axis=0).T
    y, x = np.indices(size)[..., None] + np.reshape([0.5123, 0.5071], (2, 1, 1, 1))
    crosses = ((y1 > y) != (y2 > y)) & (((x - x1) * (y2 - y1) < (y - y1) * (x2 - x1)) == (y2 > y1))
    return crosses.sum(axis=2) % 2


def read_voc(path, size):
    return np.asarray(Image.open(path.with_name("SegmentationObject") / "a.png"))


def read_label_studio(path, size):
    from label_studio_sdk.converter.brush import decode_rle

    _, brush = json.loads(path.read_text())[0]["predictions"][0]["result"]
    labels = ElementTree.parse(path.with_suffix(".xml")).find("BrushLabels")
    assert labels.get("name") == brush["from_name"] and brush["value"]["brushlabels"] == ["ship"]
    return decode_rle(brush["value"]["rle"]).reshape(*size, 4)[..., 3] / 255


READERS = {
    "coco": read_coco,
    "yolo": read_yolo,
    "voc": read_voc,
    "label-studio": read_label_studio,
    "jsonl": lambda path, _: coco.decode(json.loads(path.read_text())["objects"][0]["mask"]),
}


@pytest.mark.parametrize("format", READERS)
@settings(max_examples=25)
@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12)).filter(np.any))
def test_every_pixel_of_a_mask_with_holes_and_parts_reads_back(format, pixels):
    with tempfile.TemporaryDirectory() as folder:
        main = export([masked(pixels)], format, Path(folder))
        assert np.array_equal(READERS[format](main, pixels.shape), pixels)


def test_long_runs_are_split_for_label_studio():
    from label_studio_sdk.converter.brush import decode_rle

    pixels = np.zeros((400, 300), bool)
    pixels[150:300] = True
    assert np.array_equal(decode_rle(as_brush(Mask.from_array(pixels)))[::4] > 0, pixels.ravel())


def test_torchvision_reads_vocs_classes_and_the_smaller_mask_is_on_top(tmp_path):
    from torchvision.datasets import VOCSegmentation

    ring, wearer = lit(rings((60, 40), (10, 10, 30, 30))), np.ones((40, 60), bool)
    root = export(
        [masked(ring, wearer, names=["no", "ship"])], "voc", tmp_path / "VOCdevkit/VOC2012"
    )
    ((_, classes),) = VOCSegmentation(tmp_path, image_set="train")
    assert np.array_equal(classes, np.where(ring, 2, 1))
    assert np.array_equal(read_voc(root, None), np.where(ring, 1, 2))
    assert classes.getpalette()[:12] == [0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0]
    names = (root.parent / "ImageSets/Segmentation/classes.txt").read_text("utf-8").splitlines()
    assert names[:3] == ["background", "ship", "no"]


def test_voc_holds_more_objects_than_a_byte_can_count(tmp_path):
    masks = [Mask.from_array(np.ones((1, 1)), (x, 0), (1, 300)) for x in range(300)]
    (tmp_path / "a.png").write_bytes(as_index_png(masks, range(1, 301), (1, 300)))
    assert np.asarray(Image.open(tmp_path / "a.png"))[0].tolist() == list(range(1, 301))
