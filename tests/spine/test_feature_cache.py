"""The cache never changes an answer, whatever happens to it or to the files."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import save_file
from spine.processes import run_python
from tiny_backbones import make_tiny_backbones

import groundling
from groundling.backbones.cache import FeatureCache
from groundling.backbones.torch_runtime import TorchRuntime
from groundling.media.photos import open_photo

pytestmark = pytest.mark.usefixtures("features")


@pytest.fixture
def ask(tiny):
    """Asks a newly loaded model, so that only the disk can remember anything."""

    def answer(photo, cached=True, **changes):
        model = groundling.load(cache_features=cached, **tiny | changes)
        return model.find(photo, "the dog on the left", threshold=0, top_k=3)

    return answer


def entries(folder):
    return sorted(folder.rglob("*.safetensors"))


def test_the_same_content_needs_no_backbone_under_any_name(ask, photos, tmp_path, monkeypatch):
    expected = ask(photos / "pizza.jpg", cached=False)
    assert ask(photos / "pizza.jpg") == expected
    monkeypatch.delattr(TorchRuntime, "load")
    assert ask(shutil.copy(photos / "pizza.jpg", tmp_path / "renamed.jpg")) == expected


def test_asking_leaves_nothing_on_disk_by_default(tiny_model, photos, features):
    tiny_model.find(photos / "pizza.jpg", "a pizza")
    assert not features.exists()


def test_a_file_replaced_under_the_same_name_and_date_is_seen_afresh(ask, tiny, photos, tmp_path):
    path, model = tmp_path / "photo.jpg", groundling.load(cache_features=True, **tiny)
    answers = []
    for name in ("pizza.jpg", "taxis.jpg"):
        path.write_bytes((photos / name).read_bytes().ljust(10**6, b"\0"))
        os.utime(path, (0, 0))
        answers.append(model.find(path, "the dog on the left", threshold=0, top_k=3))
    assert answers[0] != answers[1] == ask(photos / "taxis.jpg", cached=False)


@pytest.mark.parametrize("role", ["owl", "detr", "siglip"])
def test_a_backbone_replaced_in_its_folder_gives_fresh_features(
    tiny_backbones, photos, tmp_path, role
):
    def features_of(cached):
        model = groundling.load(backbones=names, runtime="torch", cache_features=cached)
        encoder, photo = model.encoder, open_photo(photos / "pizza.jpg")
        texts = encoder.semantic_text(["dog"]), encoder.appearance_text(["dog"])
        return [each.tobytes() for each in (*encoder.regions(photo).arrays().values(), *texts)]

    names = tiny_backbones | {role: shutil.copytree(tiny_backbones[role], tmp_path / role)}
    before = features_of(cached=True)
    other = make_tiny_backbones(tmp_path / "other", seed=1)[role]
    shutil.copy(f"{other}/model.safetensors", tmp_path / role)
    assert before != features_of(cached=True) == features_of(cached=False)


def test_another_precision_or_no_detr_shares_no_regions(tiny_model, tiny_backbones):
    photo = open_photo(np.zeros((8, 8, 3), np.uint8))
    keys = {
        groundling.load(backbones=tiny_backbones | change, runtime=runtime).encoder.key(photo)
        for change, runtime in [({}, "torch"), ({}, "openvino"), ({"detr": None}, "torch")]
    }
    assert len(keys) == 3
    assert tiny_model.encoder.key(photo) in keys


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"",
        lambda whole: whole[: len(whole) // 2],
        lambda whole: bytes(len(whole)),
        lambda whole: whole[:-64] + bytes(64),
    ],
    ids=["empty", "cut short", "zeros", "ends in zeros"],
)
def test_damaged_entries_are_made_again(ask, photos, features, damage):
    expected = ask(photos / "pizza.jpg")
    whole = {path: path.read_bytes() for path in entries(features)}
    for path, content in whole.items():
        path.write_bytes(damage(content))
    assert ask(photos / "pizza.jpg") == expected
    assert {path: path.read_bytes() for path in entries(features)} == whole


def test_an_entry_of_the_first_release_has_no_checksum_and_is_read(features):
    (features / "features-v1/ab").mkdir(parents=True)
    save_file({"values": np.arange(3)}, features / "features-v1/ab/abc.safetensors")
    assert FeatureCache().get("abc")["values"].tolist() == [0, 1, 2]


def test_parallel_processes_see_an_entry_whole_or_not_at_all(features):
    code = """
import numpy as np
from groundling.backbones.cache import FeatureCache

cache, mine = FeatureCache(), int(sys.argv[1])
for turn in range(300):
    key = f"key{turn % 3}"
    cache.put(key, {"values": np.full(20_000 * mine, mine)})
    values = cache.get(key)["values"]
    assert (values * 20_000 == len(values)).all()
"""
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda number: run_python(code, number), (1, 2, 3)))
    assert [(run.status, run.stderr) for run in runs] == [(0, "")] * 3
    assert len([path for path in features.rglob("*") if path.is_file()]) == 3


def test_the_command_counts_and_clears_only_entries(command, features):
    for key in ("abc", "def"):
        FeatureCache().put(key, {"values": np.zeros(125_000)})
    foreign = ["notes.txt", "model.safetensors", "ab/abc.safetensors", "features-v1/ab/notes.txt"]
    for name in foreign:
        (features / name).parent.mkdir(exist_ok=True)
        (features / name).write_text("mine")
    assert command("cache") == (0, f"{features}: 2 entries, 2.0 MB\n", "")
    assert command("cache", "--clear") == (0, f"{features}: 0 entries, 0.0 MB\n", "")
    assert [(features / name).read_text() for name in foreign] == ["mine"] * 4
