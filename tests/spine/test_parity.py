"""The real backbones agree with transformers' own, and each runtime with PyTorch in fp32."""

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import groundling
from groundling.backbones.proposals import owl_boxes
from groundling.boxes import iou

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
@pytest.mark.parametrize(
    ("runtime", "least_iou", "score_tolerance"),
    [("openvino", 0.85, 0.08), ("openvino-unquantised", 0.95, 0.03)],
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
    corners = transformers.image_transforms.center_to_corners_format(theirs.pred_boxes[0])

    outputs = encoder.runtime.load("owl-image", checkpoint)(np.asarray(image)[None])
    offsets, embeddings, shift, scale = (output[0] for output in outputs)
    logits = (embeddings @ encoder.semantic_text(texts).T + shift[:, None]) * scale[:, None]
    np.testing.assert_allclose(owl_boxes(offsets, 24, 24, 24), corners.clip(0, 1), atol=1e-4)
    np.testing.assert_allclose(logits, theirs.logits[0], atol=2e-3)
