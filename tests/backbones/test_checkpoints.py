"""Names find the right files: in a folder that changes or moves, or on a stand-in for the hub."""

import os
import shutil
from pathlib import Path

import huggingface_hub
import pytest

import groundling
from groundling import GroundlingError
from groundling.backbones.checkpoints import Checkpoint

OLD, NEW = "a" * 40, "b" * 40


class Hub:
    """Holds one model, owner/model, and fills the hub client's cache as a download would."""

    def __init__(self, cache, model):
        self.repository, self.model = cache / "models--owner--model", model
        self.latest, self.asked = OLD, []

    def download(self, name, revision=None, **_):
        self.asked.append(name)
        if name != "owner/model" or self.latest is None:
            raise ConnectionError("no answer")
        commit = revision or self.latest
        (self.repository / "refs").mkdir(parents=True, exist_ok=True)
        (self.repository / "refs/main").write_text(self.latest)
        folder = self.repository / "snapshots" / commit
        return str(shutil.copytree(self.model, folder, dirs_exist_ok=True))


@pytest.fixture
def hub(tiny_backbones, tmp_path, monkeypatch):
    hub = Hub(tmp_path / "hub", tiny_backbones["detr"])
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub, "snapshot_download", hub.download)
    monkeypatch.chdir(tmp_path)
    return hub


def test_a_hub_id_is_the_latest_and_offline_the_cached(hub):
    assert Checkpoint("owner/model").identity == OLD
    hub.latest = NEW
    assert Checkpoint("owner/model").identity == NEW
    hub.latest = None
    assert Checkpoint("owner/model").identity == NEW


def test_a_pinned_model_stays_and_needs_no_request(hub):
    pinned = Checkpoint("owner/model").pinned()
    hub.latest, hub.asked = NEW, []
    assert (pinned.folder.name, pinned.tokenizer_folder.name, hub.asked) == (OLD, OLD, [])


def test_a_folder_named_like_the_owner_does_not_block_a_hub_id(hub, tiny_backbones):
    shutil.copytree(tiny_backbones["detr"], "owner/another")
    assert Checkpoint("owner/model").identity == OLD


@pytest.mark.parametrize("name", ["runs/secert", "runs\\secret", "C:/secret", "runs/my secret"])
def test_a_mistyped_folder_is_not_sent_to_the_hub(hub, tiny_backbones, name):
    shutil.copytree(tiny_backbones["detr"], "runs/secret")
    with pytest.raises(GroundlingError, match="no model folder"):
        Checkpoint(name).pinned()
    assert hub.asked == []


@pytest.fixture
def folder(tiny_backbones, tmp_path):
    return Path(shutil.copytree(tiny_backbones["detr"], tmp_path / "detr"))


def test_a_rewritten_file_is_noticed_where_ctime_is_the_creation_time(folder, monkeypatch):
    stat = Path.stat

    def as_on_windows(path, **options):
        found = stat(path, **options)
        return os.stat_result(tuple(found), {"st_ctime_ns": 0, "st_mtime_ns": found.st_mtime_ns})

    monkeypatch.setattr(Path, "stat", as_on_windows)
    before, weights = Checkpoint(str(folder)).identity, folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + b"\1\2\3\4")
    os.utime(weights, (1, 1))
    assert Checkpoint(str(folder)).identity != before


@pytest.mark.parametrize("damaged", [b"", b"abc", b"\xff" * 32])
def test_a_damaged_note_of_a_folders_hash_is_made_again(folder, home, damaged):
    before = Checkpoint(str(folder)).identity
    (note,) = (home / "hashes").iterdir()
    note.write_bytes(damaged)
    assert Checkpoint(str(folder)).identity == before


def test_every_command_can_be_told_where_a_backbone_moved(tiny_backbones, captions, tmp_path):
    before = shutil.copytree(tiny_backbones["owl"], tmp_path / "before")
    options = {"runtime": "torch", "settings": {"epochs": 1}}
    model = tmp_path / "model"
    groundling.train(captions, model, backbones=tiny_backbones | {"owl": before}, **options)
    moved = {"owl": before.rename(tmp_path / "after")}
    with pytest.raises(GroundlingError, match="before"):
        groundling.load(model, runtime="torch")

    loaded = groundling.load(model, backbones=moved, runtime="torch")
    trained = groundling.train(captions, tmp_path / "next", start=model, backbones=moved, **options)
    assert trained.encoder.identity == loaded.encoder.identity
    groundling.label(captions, tmp_path / "run", model=model, backbones=moved, runtime="torch")
    assert any((tmp_path / "run").iterdir())
