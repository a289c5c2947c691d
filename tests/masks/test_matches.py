import io
import json
import tracemalloc

import numpy as np
import pytest
from labelling.painted import PaintModel
from masks.bright import lit, overlap, rings, with_bright_masks
from PIL import ExifTags, Image
from pycocotools import mask as coco

import groundling
from groundling import Match
from groundling.backbones.views import WHOLE
from groundling.mask import Mask
from groundling.media.photos import open_photo

RING = (30, 20, 110, 80)


@pytest.fixture
def model():
    return with_bright_masks(PaintModel())


def test_find_ground_and_find_many_give_masks_of_the_photo_as_displayed(model):
    upright, file, exif = rings((200, 100), RING), io.BytesIO(), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    upright.rotate(90, expand=True).save(file, "PNG", exif=exif)
    photo = file.getvalue()
    (match,) = model.find(photo, "the ship", masks=True)
    assert match.mask.shape == (100, 200) and overlap(match.mask, lit(upright)) > 0.97
    assert model.ground(photo, "a ship", spans=[(0, 6)], masks=True)[0].rle == match.rle
    assert next(model.find_many([photo], "the ship", masks=True))[1] == [match]
    assert model.find(photo, "the ship")[0].mask is None


@pytest.mark.parametrize("box", [(0, 0, 24, 18), (1976, 282, 2000, 300), (900, 5, 1100, 20)])
def test_a_small_thing_gets_a_close_up_that_stays_in_the_photo(model, box):
    picture = rings((2000, 300), box)
    assert overlap(model.segmenter.mask(open_photo(picture), box).array(), lit(picture)) > 0.8
    (view,) = model.segmenter.encoder.masker.views
    assert view != WHOLE and min(view) >= 0 and max(view) <= 1


@pytest.mark.parametrize(
    ("size", "box", "pixels"),
    [
        ((50, 40), (10.4, 9.6, 30, 20), (10, 10, 30, 20)),
        ((50, 40), (-9, -9, 99, 99), (0, 0, 50, 40)),
        ((50, 40), (50, 40, 50, 40), (49, 39, 50, 40)),
        ((1, 1), (0, 0, 1, 1), (0, 0, 1, 1)),
    ],
)
def test_where_nothing_stands_out_the_mask_is_the_box(model, size, box, pixels):
    mask = model.segmenter.mask(open_photo(rings(size)), box)
    assert mask.box == pixels and mask.array(pixels).all()


def test_a_hundred_masks_on_twelve_megapixels_take_little_memory(model):
    boxes = [(x, y, x + 300, y + 200) for x in range(0, 4000, 400) for y in range(0, 3000, 300)]
    photo = open_photo(rings((4000, 3000), *boxes))
    model.segmenter.mask(photo, boxes[0])
    tracemalloc.start()
    matches = model.segmenter.add_masks(photo, [Match(box, 1, "ring") for box in boxes])
    lines = [json.dumps(match.as_dict()) for match in matches]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(lines) == 100 and peak < 40e6  # as arrays, they would take 1,200 MB


def test_each_tracked_box_has_the_mask_of_its_own_frame(model, monkeypatch):
    def lagging(model, frames, texts, threshold):
        """Reads five frames ahead of its matches, and misses some."""
        for frame in frames:
            if (index := frame.index - 5) >= 0 and index % 4:
                yield Match((0, 0, 200, 100), 1, "ship", frame=index)

    monkeypatch.setattr("groundling.tracking.track_texts", lagging)
    monkeypatch.setattr("groundling.tracking.masks.KEPT_FRAMES", 6)
    pictures = [rings((200, 100), (8 * i, 20, 8 * i + 60, 80), colour="white") for i in range(15)]
    buffer = np.zeros((100, 200, 3), np.uint8)  # which a camera fills again and again
    camera = (np.copyto(buffer, picture) or buffer for picture in pictures)
    matches = list(model.track(camera, "the ship", masks=True))
    assert [match.frame for match in matches] == [1, 2, 3, 5, 6, 7, 9]
    assert all(overlap(match.mask, lit(pictures[match.frame])) > 0.95 for match in matches)


def test_a_drawing_tints_the_mask_and_leaves_its_hole():
    pixels = lit(rings((400, 300), (100, 100, 300, 250)))
    match = Match((100, 100, 300, 250), 1, "ring", rle=Mask.from_array(pixels))
    for max_side, zoom in (None, 1), (200, 0.5):
        drawn = groundling.draw(Image.new("RGB", (400, 300), "blue"), [match], max_side=max_side)
        ring, hole, corner = (drawn.getpixel((x * zoom, y * zoom)) for x, y in SPOTS)
        assert hole == corner == (0, 0, 255) and 50 < ring[0] < 200 and ring[2] > 100


SPOTS = (124, 174), (200, 174), (110, 240)


def test_the_command_prints_cocos_form_and_cuts_crops_out(model, tmp_path, monkeypatch, capsys):
    from groundling.cli.find import find

    monkeypatch.setattr(groundling, "load", lambda *_, **__: model)
    (picture := rings((200, 100), RING)).save(tmp_path / "a.png")
    find([str(tmp_path / "a.png"), "the ship"], as_json=True, masks=True, crops=tmp_path / "crops")
    mask = coco.decode(json.loads(capsys.readouterr().out)["mask"]).astype(bool)
    assert overlap(mask, lit(picture)) > 0.97
    (crop,) = (tmp_path / "crops").rglob("*.png")
    assert np.array_equal(np.asarray(Image.open(crop))[..., 3] > 0, mask[20:80, 30:110])
