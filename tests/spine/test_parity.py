"""The real backbones agree with transformers' own, and each runtime with PyTorch in fp32."""

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

import groundling
from groundling.backbones.views import WHOLE, corners
from groundling.boxes import iou
from groundling.media.photos import open_photo

QUESTIONS = {
    "jockey.jpg": ["the horse", "the rider's helmet"],
    "baby-bear.jpg": ["the teddy bear on the right", "the child"],
    "dog-human.jpg": ["the dog", "the person next to the dog"],
}


def top_matches(model, photos):
    return [
        model.find(photos / name, text, threshold=0)[0]
        for name, texts in QUESTIONS.items()
        for text in texts
    ]


@pytest.fixture(scope="module")
def reference():
    return groundling.load(runtime="torch")


@pytest.fixture(scope="module")
def expected(reference, photos):
    return top_matches(reference, photos)


# Without quantisation, OpenVINO still computes in bf16 where the processor has it.
# In 8 bits, a near tie between a tighter and a looser box on one thing can go the other way.
@pytest.mark.parametrize(
    ("runtime", "least_iou", "score_tolerance"),
    [("openvino", 0.7, 0.08), ("openvino-unquantised", 0.95, 0.03)],
)
def test_openvino_gives_the_same_top_boxes(expected, photos, runtime, least_iou, score_tolerance):
    found = top_matches(groundling.load(runtime=runtime), photos)
    ours, theirs = (np.array([match.box for match in each]) for each in (found, expected))
    assert iou(ours, theirs).diagonal().min() >= least_iou
    scores = [match.score for match in expected]
    assert [match.score for match in found] == pytest.approx(scores, abs=score_tolerance)


def test_owl_boxes_and_logits_are_those_of_transformers(reference, photos):
    encoder, texts = reference.encoder, ["a horse", "the helmet of a rider"]
    checkpoint = encoder.backbones.owl
    image = Image.open(photos / "jockey.jpg").resize((768, 768))
    processor = transformers.OwlViTProcessor.from_pretrained(checkpoint.folder)
    model = transformers.OwlViTForObjectDetection.from_pretrained(checkpoint.folder).eval()
    with torch.inference_mode():
        theirs = model(**processor(text=[texts], images=image, return_tensors="pt"))
    boxes = transformers.image_transforms.center_to_corners_format(theirs.pred_boxes[0])

    source = encoder.semantic
    outputs = source.load(source.image_network)(np.asarray(image)[None])
    offsets, semantic, shift, scale = (output[0] for output in outputs)
    logits = source.score({"semantic": semantic, "shift": shift, "scale": scale}, texts)
    ours = corners(source.boxes_in_square(offsets, (24, 24)))
    np.testing.assert_allclose(ours, boxes.clip(0, 1), atol=1e-4)
    np.testing.assert_allclose(logits, theirs.logits[0], atol=2e-3)


def test_the_fast_tokenizer_agrees_with_transformers(real_model):
    source = real_model.encoder.appearance
    texts = ["the 2nd man, left!", "café  table", "猫 🐈", "very " * 90 + "long"]
    reference = transformers.AutoTokenizer.from_pretrained(source.checkpoint.folder)
    expected = reference(texts, padding="max_length", max_length=64, truncation=True).input_ids
    assert [source.tokenize(text) for text in texts] == expected


@pytest.mark.parametrize("tower", ["semantic", "appearance"])
def test_a_texts_embedding_does_not_depend_on_the_texts_beside_it(real_model, tower):
    source = getattr(real_model.encoder, tower)
    texts = ["dog", "cat", "a red helmet", "a blue vest", "the man on the left, " * 20]
    alone = [source.embed_texts([text])[0] for text in texts]
    np.testing.assert_array_equal(source.embed_texts(texts), alone)


@pytest.mark.parametrize("name", ["semantic", "detector", "appearance"])
def test_a_source_knows_its_cost(reference, photos, name):
    def counted(work):
        # PyTorch's counter sees attention only where it is not fused.
        with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
            work()
        return pytest.approx(counter.get_total_flops() / 2, rel=0.05)

    source, photo = getattr(reference.encoder, name), open_photo(photos / "soccer.jpg")
    assert source.multiply_adds(photo, WHOLE) == counted(lambda: source.see([(photo, WHOLE)]))
    if name != "detector":
        assert source.text_multiply_adds("a dog") == counted(lambda: source.embed_texts(["a dog"]))
