"""Each source works by itself, and only backbones/ knows which ones there are."""

import io
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import sentencepiece
import torch
import transformers

import groundling
from groundling import GroundlingError
from groundling.backbones.sources import families
from groundling.backbones.views import WHOLE

PACKAGE = Path(groundling.__file__).parent
BOXES = np.array([[0.1, 0.1, 0.6, 0.9], [0.5, 0.2, 0.7, 0.4], [0, 0, 1, 1]], np.float32)


def test_nothing_outside_backbones_names_a_family():
    family = re.compile(r"(?<![a-z])(owl(-?vit|v2)?|detr|siglip)(?![a-z])", re.IGNORECASE)
    role = re.compile(r'"(owl|detr|siglip)"')  # as users write them in `backbones=`
    option = re.compile(r"\b(owl|detr|siglip|Detr)\b")  # --backbone ROLE= and --no-detr
    found = []
    for path in (p for suffix in ("py", "js", "html") for p in PACKAGE.rglob(f"*.{suffix}")):
        name = path.relative_to(PACKAGE).as_posix()
        if not name.startswith("backbones/"):
            text = (option if name.startswith("cli/") else role).sub("", path.read_text("utf-8"))
            words = {match[0] for match in family.finditer(text)}
            found += [(name, word) for word in words - ({"owl"} if "language/" in name else set())]
    assert found == []


def test_every_file_is_a_family_that_transformers_knows():
    assert {"owlvit", "detr", "siglip"} <= set(families())
    assert set(families()) <= {name.replace("-", "_") for name in transformers.CONFIG_MAPPING}


def test_a_model_is_refused_in_another_familys_role(tiny_backbones):
    with pytest.raises(GroundlingError, match="not a model of type siglip"):
        groundling.load(backbones={"siglip": tiny_backbones["owl"]})


@pytest.mark.parametrize("name", ["semantic", "detector", "appearance"])
def test_a_source_runs_without_the_others(encoder, photo, name):
    source, loaded, load = getattr(encoder, name), set(), encoder.runtime.load
    encoder.runtime.load = lambda network: loaded.add(network.checkpoint) or load(network)
    (scene,) = source.see([(photo, WHOLE)])
    offered, described = source.offer(scene), source.describe(scene, BOXES)
    assert set(offered) == {"boxes", *described}
    assert source.score(offered, ["dog", "a cup"]).shape == (len(offered["boxes"]), 2)
    assert source.score(described, ["dog", "a cup"]).shape == (3, 2)
    assert loaded == {source.checkpoint}


def test_regions_hold_what_each_source_says_of_the_callers_boxes(encoder, photo):
    regions = encoder.regions(photo, given=BOXES)[:3]
    for source in encoder.semantic, encoder.appearance:
        for name, array in source.describe(source.see([(photo, WHOLE)])[0], BOXES).items():
            np.testing.assert_allclose(getattr(regions, name), array, atol=1e-3)


def test_the_detector_scores_a_box_by_the_detection_that_it_overlaps(encoder):
    scene = {"boxes": BOXES[:2], "confidence": np.array([0.9, 0.4]), "label": np.array([1, 0])}
    described = encoder.detector.describe(scene, BOXES + 0.01)
    assert described["label"].tolist() == [1, 0, -1]
    scores = encoder.detector.score(described, ["Dog", "person", "cup", ""])
    assert scores.tolist() == [[0.9, 0, 0, 0], [0, 0.4, 0, 0], [0, 0, 0, 0]]


def test_a_crop_of_the_whole_photo_is_transformers_own_embedding(encoder, photo):
    tower = transformers.SiglipVisionModel.from_pretrained(encoder.backbones.siglip.folder)
    image = np.array(photo.pixels().resize((160, 160), 2, reducing_gap=2))
    pixels = torch.tensor(image).permute(2, 0, 1)[None] / 127.5 - 1
    with torch.inference_mode():
        (theirs,) = tower(pixels, interpolate_pos_encoding=True).pooler_output.numpy()
    ours = encoder.crops(photo, BOXES[2][None])[0]
    np.testing.assert_allclose(ours, theirs / np.linalg.norm(theirs), atol=1e-3)


def test_the_first_siglips_tokens_are_those_of_transformers(tiny, tiny_backbones, tmp_path):
    folder = shutil.copytree(tiny_backbones["siglip"], tmp_path / "naïve 猫")
    (folder / "tokenizer.json").unlink()
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["the red dog", "a man on the left", "the dog on a mat"]),
        model_writer=model,
        vocab_size=18,
        minloglevel=2,
    )
    (folder / "spiece.model").write_bytes(model.getvalue())
    theirs = transformers.SiglipTokenizer(str(folder / "spiece.model"))
    theirs.save_pretrained(folder)

    backbones = tiny_backbones | {"siglip": folder}
    encoder = groundling.load(backbones=backbones, runtime="torch").encoder
    texts = ["the red dog", "a man, on the  left!", "the dog " * 40]
    expected = theirs(texts, padding="max_length", max_length=32, truncation=True).input_ids
    assert [encoder.appearance.tokenize(text) for text in texts] == expected
    assert encoder.appearance_text(texts).shape == (3, 32)
