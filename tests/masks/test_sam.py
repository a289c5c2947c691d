import numpy as np
import pytest
import torch
import transformers
from masks.bright import lit, overlap, rings

import groundling
from groundling.backbones.roles import Backbones
from groundling.backbones.views import WHOLE
from groundling.media.photos import open_photo


@pytest.mark.parametrize("scale", [1, 0.5])
def test_boxes_points_and_hints_give_transformers_own_logits(tiny_model, photos, scale):
    source, photo = tiny_model.encoder.masker.scaled(scale), open_photo(photos / "soccer.jpg")
    side, (scene,) = source.side, source.see([(photo, WHOLE)])
    config = transformers.Sam2Config.from_pretrained(source.checkpoint.folder)
    config.prompt_encoder_config.image_size = side
    config.vision_config.backbone_feature_sizes = [[side // step] * 2 for step in (4, 8, 16)]
    config.mask_decoder_config.dynamic_multimask_via_stability = False
    model = transformers.Sam2Model.from_pretrained(source.checkpoint.folder, config=config)
    pixels = torch.tensor(source.pixels(photo, WHOLE)).permute(2, 0, 1)[None] / 127.5 - 1

    def stock(**prompt):
        with torch.no_grad():
            found = model(pixels, **prompt)
        return found.pred_masks[0, 0].numpy(), found.iou_scores[0, 0].numpy()

    box = np.float32([0.1, 0.3, 0.5, 0.9])
    boxed = {"input_boxes": torch.tensor(box * side)[None, None], "multimask_output": False}
    first, _ = stock(**boxed)
    second, _ = stock(**boxed, input_masks=torch.tensor(2 * (first + scale))[None])
    assert np.abs(first - second).max() > 0.01
    assert source.describe(scene, box[None])["logits"] == pytest.approx(second + scale, abs=1e-4)

    logits, quality = stock(input_points=torch.tensor(box[:2] * side)[None, None, None])
    found = source.describe_point(scene, box[:2])
    assert np.allclose(found["logits"], logits, atol=1e-4)
    assert np.allclose(found["quality"], quality, atol=1e-4)


def test_the_mask_model_is_not_touched_until_a_mask_is_wanted(tiny, photos, monkeypatch):
    # Every model shares the default checkpoint, which remembers where an earlier test found it.
    monkeypatch.delitem(vars(Backbones().sam), "folder", raising=False)
    backbones = {role: name for role, name in tiny["backbones"].items() if role != "sam"}
    model = groundling.load(backbones=backbones, runtime="torch")
    assert model.encoder.identity == groundling.load(**tiny).encoder.identity
    (match,) = model.find(photos / "soccer.jpg", "the ball", threshold=0)
    assert match.mask is None and "folder" not in vars(model.stored.backbones.sam)


def test_the_real_model_outlines_a_large_and_a_small_ring_with_their_holes(real_model):
    boxes = (100, 150, 700, 650), (1000, 100, 1060, 160)
    picture = rings((1200, 800), *boxes)
    for box in boxes:
        mask = real_model.segmenter.mask(open_photo(picture), box)
        assert overlap(mask.array(), lit(rings(picture.size, box))) > 0.9


def test_a_click_on_a_shirt_gives_its_wearer(real_model, photos):
    _, top, _, bottom = real_model.segmenter.box_at(open_photo(photos / "soccer.jpg"), (250, 200))
    assert 80 < top < 110 and 260 < bottom < 400  # the shirt runs from 137 to 232
