"""Model folders of format 1, as the first release wrote them, keep what they learned."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from released.scenes import THINGS, draw_scene, ranked_boxes, write_captioned_scenes
from typer.testing import CliRunner

import groundling
from groundling.boxes import iou
from groundling.cli import app

MODELS = Path(__file__).parent / "v1"
# Scenes that training never saw. The small DVSA model learned only one of the names well.
SEEDS = [100, 101, 105]
LEARNED = {"default": list(THINGS), "dvsa": ["wumple"]}


def hits(model, names):
    """For each scene and name, whether the answer is one box, on the thing."""
    found = []
    for seed in SEEDS:
        photo, truth = draw_scene(seed, THINGS)
        for name in names:
            boxes = np.array([match.box for match in model.find(photo, f"the {name}")])
            found.append(len(boxes) == 1 and iou(boxes, np.array([truth[name]])).item() >= 0.5)
    return found


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_shipped_model_does_not_know_the_names():
    # With two things in a scene, a guess is right half the time.
    assert np.mean(hits(groundling.load(cache_features=True), THINGS)) <= 0.5


@pytest.mark.parametrize("method", LEARNED)
def test_a_model_finds_what_it_learned_and_is_left_as_it_was(method, tmp_path):
    folder = shutil.copytree(MODELS / method, tmp_path / method)
    assert all(hits(groundling.load(folder, cache_features=True), LEARNED[method]))
    assert contents(folder) == contents(MODELS / method)


def test_a_dtmr_model_ranks_boxes_as_it_did():
    model = groundling.load(MODELS / "dtmr")
    assert ranked_boxes(model) == json.loads((MODELS / "dtmr.json").read_text())


def test_the_default_model_still_refuses_and_knows_everyday_things(photos):
    model = groundling.load(MODELS / "default", cache_features=True)
    assert model.find(photos / "soccer.jpg", "the zorbit") == []
    (ball,) = model.find(photos / "soccer.jpg", "the ball")
    assert ball.box == pytest.approx((486, 355, 532, 395), abs=6)


@pytest.mark.parametrize("method", LEARNED)
def test_training_goes_on_from_a_model(method, tmp_path):
    """One step on four photos is too little to learn the names afresh."""
    data, out = write_captioned_scenes(tmp_path, 4), tmp_path / "model"
    options = ["--method", method, "--start", MODELS / method, "--set", "epochs=1", "--out", out]
    result = CliRunner().invoke(app, ["train", *map(str, [data, *options])], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert all(hits(groundling.load(out, cache_features=True), LEARNED[method]))


def test_what_the_user_had_set_is_carried_over(tmp_path):
    folder = shutil.copytree(MODELS / "default", tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    config["settings"] |= {"threshold": 0.5, "min_auc": 0.9, "crop": 0, "depth": 18.0, "doubt": 1}
    (folder / "config.json").write_text(json.dumps(config))
    model, usual = groundling.load(folder), groundling.load().ranker.settings.weights
    changed = {k: v for k, v in model.ranker.settings.weights.items() if v != usual[k]}
    assert changed.pop("choice.depth") == pytest.approx(2 * usual["choice.depth"])
    assert changed == {name: 0 for name in ("kind.crop", "choice.crop") if name in usual}
    assert (model.threshold, model.ranker.settings.min_auc) == (0.5, 0.9)
    assert model.stored.training["format_1_settings"]["doubt"] == 1
