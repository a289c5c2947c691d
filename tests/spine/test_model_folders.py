"""A model folder is whole or absent, and anything else is refused in one line."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from tiny_backbones import make_tiny_backbones

import groundling
from groundling import GroundlingError
from groundling.storage import read_model, write_model


@pytest.fixture(scope="module")
def trained(blocks, tiny, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained") / "model"
    return groundling.train(blocks, out, settings={"epochs": 2}, **tiny)


@pytest.fixture
def folder(trained, tmp_path):
    return shutil.copytree(trained.stored.folder, tmp_path / "model")


def answer(model, blocks):
    return model.find(blocks.with_name("00.png"), "the ship", threshold=0, top_k=3)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edit_config(folder, change):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | change))


def test_a_moved_folder_gives_the_same_answers(trained, folder, blocks):
    assert answer(groundling.load(folder, runtime="torch"), blocks) == answer(trained, blocks)
    assert {path.suffix for path in folder.iterdir()} == {".json", ".safetensors", ".html"}
    config = json.loads((folder / "config.json").read_text())
    assert (config["format_version"], config["training"]["schedule"]["epochs"]) == (2, 2)
    assert config["settings"]
    assert all(backbone["revision"] for backbone in config["backbones"].values())


def test_writing_over_a_model_keeps_the_users_own_files(trained, folder):
    (folder / "notes.txt").write_text("mine")
    write_model(replace(trained.stored, training={"data": "new"}), folder)
    assert read_model(folder).training == {"data": "new"}
    assert (folder / "notes.txt").read_text() == "mine"
    assert list(folder.parent.iterdir()) == [folder]


@pytest.mark.parametrize("step", ["write_bytes", "replace"])
def test_a_failed_write_leaves_the_earlier_model(trained, folder, monkeypatch, step):
    original = getattr(Path, step)

    def full_disk(path, argument):
        if "draft" in str(path):
            raise OSError("No space left on device")
        return original(path, argument)

    before = contents(folder.parent)
    monkeypatch.setattr(Path, step, full_disk)
    with pytest.raises(OSError, match="No space"):
        write_model(replace(trained.stored, training={}), folder)
    assert contents(folder.parent) == before


@pytest.mark.parametrize("name", ["out", "out/photo.jpg", "out/config.json", "out/.git/HEAD"])
def test_a_destination_that_is_not_a_model_is_refused(blocks, tiny, tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text('{"model_type": "bert"}')
    before = contents(tmp_path)
    with pytest.raises(GroundlingError, match="is not a model"):
        groundling.train(blocks, tmp_path / "out", **tiny)
    assert contents(tmp_path) == before


def change_weights(folder, change):
    path = folder / "model.safetensors"
    save_file(change({name: array.copy() for name, array in load_file(path).items()}), path)


DAMAGE = {
    "no config": lambda f: (f / "config.json").unlink(),
    "config cut short": lambda f: (f / "config.json").write_text('{"format": "groundl'),
    "no weights": lambda f: (f / "model.safetensors").unlink(),
    "weights cut short": lambda f: (f / "model.safetensors").write_bytes(b"\x40" + bytes(20)),
    "unknown method": lambda f: edit_config(f, {"method": "other"}),
    "unknown setting": lambda f: edit_config(f, {"settings": {"other": 1}}),
    "no backbones": lambda f: edit_config(f, {"backbones": None}),
    "another vocabulary": lambda f: edit_config(f, {"facts": {"vocabulary": list("abcdefg")}}),
    "narrower weights": lambda f: change_weights(
        f, lambda weights: {k: np.ascontiguousarray(v[..., :-1]) for k, v in weights.items()}
    ),
    "weights not numbers": lambda f: change_weights(
        f, lambda weights: {k: v * np.nan for k, v in weights.items()}
    ),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_folder_is_refused(folder, blocks, damage):
    DAMAGE[damage](folder)
    with pytest.raises(GroundlingError):
        answer(groundling.load(folder, runtime="torch"), blocks)


def test_a_newer_format_asks_for_an_upgrade(folder):
    edit_config(folder, {"format_version": 3})
    with pytest.raises(GroundlingError, match="Upgrade"):
        groundling.load(folder)


def test_a_backbones_folder_is_not_a_model(tiny_backbones):
    with pytest.raises(GroundlingError, match="not a groundling model"):
        groundling.load(tiny_backbones["owl"])


@pytest.mark.parametrize("name", ["my-modle", "./secret/modle", "../modle", "a/b/c", "~/modle"])
@pytest.mark.parametrize("role", ["model", "owl"])
def test_a_mistyped_path_is_not_sent_to_the_hub(hub_requests, tmp_path, monkeypatch, name, role):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(GroundlingError, match="folder"):
        groundling.load(name) if role == "model" else groundling.load(backbones={role: name})
    assert hub_requests == []


def test_trained_weights_refuse_another_backbone(folder, tmp_path):
    other = make_tiny_backbones(tmp_path / "other", seed=1)
    with pytest.raises(GroundlingError, match="trained on"):
        groundling.load(folder, backbones={"siglip": other["siglip"]}, runtime="torch")


def test_trained_weights_refuse_a_backbone_that_changed_in_its_folder(blocks, tmp_path):
    names = make_tiny_backbones(tmp_path / "backbones")
    options = {"backbones": names, "runtime": "torch", "settings": {"epochs": 1}}
    expected = answer(groundling.train(blocks, tmp_path / "model", **options), blocks)
    (tmp_path / "backbones/owl/model.safetensors").touch()  # as a copy or a restored backup does
    assert answer(groundling.load(tmp_path / "model", runtime="torch"), blocks) == expected
    make_tiny_backbones(tmp_path / "backbones", seed=1)
    with pytest.raises(GroundlingError, match="trained on"):
        groundling.load(tmp_path / "model", runtime="torch")


def test_detr_can_be_turned_off_after_training_or_before(folder, blocks, tiny_backbones, tmp_path):
    without = groundling.load(folder, backbones={"detr": None}, runtime="torch")
    assert without.stored.weights
    assert len(answer(without, blocks)) == 3
    names = tiny_backbones | {"detr": None}
    groundling.train(blocks, tmp_path / "new", backbones=names, runtime="torch")
    assert groundling.load(tmp_path / "new", runtime="torch").encoder.backbones.detr is None
