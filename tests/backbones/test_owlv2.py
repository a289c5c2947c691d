"""OWLv2, on a tiny random checkpoint, against transformers' own processor and model."""

import numpy as np
import pytest
import torch
import transformers as hf
from PIL import Image
from tiny_backbones import OWL, calm_heads, save_backbone

import groundling
from groundling.backbones.sources import owlv2
from groundling.backbones.views import WHOLE
from groundling.media.photos import open_photo

TEXTS = ["dog", "a red cup"]
SIDE, PATCHES = 128, 8


@pytest.fixture(scope="module")
def backbones(tiny_backbones, tmp_path_factory):
    torch.manual_seed(0)
    model = hf.Owlv2ForObjectDetection(hf.Owlv2Config(**OWL))
    calm_heads(model)
    folder = save_backbone(model, tmp_path_factory.mktemp("owlv2"))
    hf.Owlv2ImageProcessor(size={"height": SIDE, "width": SIDE}).save_pretrained(folder)
    return tiny_backbones | {"owl": folder}


@pytest.fixture
def source(backbones):
    return groundling.load(backbones=backbones, runtime="torch").encoder.semantic


def from_transformers(folder, image):
    """Every patch's box, as shares of the image, its logits for TEXTS and its objectness."""
    processor = hf.Owlv2ImageProcessor.from_pretrained(folder)
    tokens = hf.AutoTokenizer.from_pretrained(folder)(TEXTS, padding=True, return_tensors="pt")
    model = hf.Owlv2ForObjectDetection.from_pretrained(folder).eval()
    pixels = processor(image, return_tensors="pt").pixel_values
    with torch.inference_mode():
        found = model(tokens.input_ids, pixels, tokens.attention_mask)
    (result,) = processor.post_process_object_detection(found, -1, [image.size[::-1]])
    boxes = (result["boxes"].numpy() / (image.size * 2)).clip(0, 1)
    return boxes, found.logits[0].numpy(), found.objectness_logits[0].numpy()


def patches_on(image):
    columns, rows = np.ceil(np.array(image.size) / max(image.size) * PATCHES).astype(int)
    return np.arange(PATCHES**2).reshape(PATCHES, PATCHES)[:rows, :columns].ravel()


# At the network's own size nothing is resampled, and only the fp16 embeddings differ.
@pytest.mark.parametrize(
    ("size", "tolerance"),
    [
        ((128, 75), 1e-3),
        ((50, 128), 1e-3),
        ((128, 128), 1e-3),
        ((400, 250), 0.05),
        ((60, 96), 0.05),
    ],
)
def test_boxes_and_logits_are_those_of_transformers(source, photos, size, tolerance):
    image = Image.open(photos / "jockey.jpg").resize(size)
    boxes, logits, _ = from_transformers(source.checkpoint.folder, image)
    offered = source.offer(source.see([(open_photo(image), WHOLE)])[0])
    np.testing.assert_allclose(offered["boxes"], boxes[patches_on(image)], atol=tolerance / 5)
    np.testing.assert_allclose(
        source.score(offered, TEXTS), logits[patches_on(image)], atol=tolerance * 2
    )


def test_a_view_is_seen_as_its_own_photo_would_be(source, photos):
    image = Image.open(photos / "jockey.jpg").resize((400, 200))
    views = (
        (open_photo(image), (0.5, 0.1, 0.75, 0.9)),
        (open_photo(image.crop((200, 20, 300, 180))), WHOLE),
    )
    view, cut_out = source.see(views)
    np.testing.assert_allclose(view["boxes"], cut_out["boxes"], atol=1e-6)


def test_only_the_most_object_like_boxes_are_offered(source, photos, monkeypatch):
    monkeypatch.setattr(owlv2, "MAX_BOXES", 5)
    image = Image.open(photos / "jockey.jpg").resize((128, 75))
    boxes, _, objectness = from_transformers(source.checkpoint.folder, image)
    best = sorted(sorted(patches_on(image), key=lambda patch: objectness[patch])[-5:])
    (scene,) = source.see([(open_photo(image), WHOLE)])
    np.testing.assert_allclose(source.offer(scene)["boxes"], boxes[best], atol=1e-4)


def test_openvino_runs_it_too(source, backbones, photo):
    quantised = groundling.load(backbones=backbones, runtime="openvino").encoder.semantic
    ours, expected = (each.see([(photo, WHOLE)])[0] for each in (quantised, source))
    np.testing.assert_allclose(ours["boxes"], expected["boxes"], atol=0.02)
    np.testing.assert_allclose(source.score(ours, TEXTS), source.score(expected, TEXTS), atol=0.2)


def test_find_answers_with_it(backbones, photos):
    model = groundling.load(backbones=backbones, runtime="torch")
    assert len(model.find(photos / "jockey.jpg", "the horse", threshold=0, top_k=3)) == 3
