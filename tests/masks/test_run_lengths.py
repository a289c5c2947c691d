import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco

from groundling import GroundlingError, Match, to_detections
from groundling.mask import Mask

PIXELS = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9))


@given(PIXELS, st.lists(st.sampled_from([0, 0, 1, 70]), min_size=4, max_size=4))
def test_a_part_of_a_photo_is_coded_as_pycocotools_codes_the_whole(part, margins):
    top, bottom, left, right = margins
    whole = np.pad(part, [(top, bottom), (left, right)])
    mask = Mask.from_array(part, (left, top), whole.shape)
    assert mask.counts == coco.encode(np.asfortranarray(whole, np.uint8))["counts"].decode()
    assert mask == Mask.from_array(whole) and mask.area == whole.sum()
    assert np.array_equal(mask.array(), whole)
    assert np.array_equal(mask.array((left, top, left + part.shape[1], top + len(part))), part)
    assert mask.array(mask.box).sum() == whole.sum()


def test_polygons_are_filled_and_joined():
    mask = Mask.from_polygons([[1, 1, 4, 1, 4, 3, 1, 3], [6, 0, 8, 0, 8, 2, 6, 2], [0, 0]], (5, 9))
    assert (mask.area, mask.box) == (10, (1, 0, 8, 3))
    assert mask.iou(Mask.from_array(np.ones((5, 9), bool))) == pytest.approx(10 / 45)
    assert Mask.from_polygons([], (5, 9)).area == 0


def test_a_match_carries_its_mask_into_json_and_detections():
    pixels = np.triu(np.ones((4, 7), bool))
    match, bare = (
        Match((0, 0, 7, 4), 1, "sail", rle=Mask.from_array(pixels)),
        Match((0,) * 4, 1, ""),
    )
    assert match.mask.dtype == bool and np.array_equal(match.mask, pixels)
    assert np.array_equal(coco.decode(json.loads(json.dumps(match.as_dict()))["mask"]), pixels)
    assert np.array_equal(to_detections([match, match]).mask, [pixels, pixels])
    assert bare.mask is None and set(bare.as_dict()) == {"box", "score", "text"}
    assert set(match.as_dict()) == {"box", "score", "text", "mask"}
    with pytest.raises(GroundlingError, match="has a mask"):
        to_detections([match, bare])
