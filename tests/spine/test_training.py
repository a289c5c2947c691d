"""Training is repeatable, survives a kill, and never sees a box."""

import csv
import json
import shutil
import signal
from types import SimpleNamespace

import numpy as np
import pytest
from spine.processes import COMMAND, run_command, run_python

import groundling
from groundling import GroundlingError

EPOCHS = 6

# The worst moment: the third epoch's checkpoint is written, and about to take its place.
DIE_AT_THIRD_CHECKPOINT = """
saved = []

def die(event, arguments):
    if event == "os.rename" and ".model.training" in str(arguments[1]):
        saved.append(arguments[1])
        if len(saved) == 3:
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(die)
"""


@pytest.fixture(scope="module", autouse=True)
def own_features(tmp_path_factory):
    """So that the order of the tests decides nothing."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GROUNDLING_FEATURES", str(tmp_path_factory.mktemp("features")))
        yield


@pytest.fixture(scope="module")
def train(tiny, tmp_path_factory):
    def run(data, **options):
        out = tmp_path_factory.mktemp("run") / "model"
        groundling.train(data, out, **{"settings": {"epochs": EPOCHS}} | tiny | options)
        return out

    return run


@pytest.fixture(scope="module")
def unbroken(train, blocks):
    out = train(blocks)
    # Equal weights would prove nothing if the untrained ones had been kept.
    assert record(out)["epoch"] > 2
    return out


@pytest.fixture
def rows(blocks, tmp_path):
    """The manifest's rows, with their photos copied to `tmp_path`."""
    for photo in blocks.parent.glob("*.png"):
        shutil.copy(photo, tmp_path)
    return [json.loads(line) for line in blocks.read_text().splitlines()]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def record(folder):
    return json.loads((folder / "config.json").read_text())["training"]


def test_one_seed_gives_the_same_bytes_from_a_cold_or_a_warm_cache(
    unbroken, train, blocks, features
):
    assert files(train(blocks)) == files(unbroken)  # cold
    assert files(train(blocks)) == files(unbroken)  # warm


def test_a_cache_that_other_work_half_filled_changes_no_weight(
    unbroken, train, tiny, blocks, features
):
    # These are embedded one by one here, and beside other texts in training.
    encoder = groundling.load(cache_features=True, **tiny).encoder
    for name in ("ship", "dog", "mug"):
        for text in (name, f"{name}s", f"two {name}s", f"the {name} on the left"):
            encoder.semantic_text([text])
            encoder.appearance_text([text])
    assert files(train(blocks)) == files(unbroken)


def test_another_seed_gives_other_weights(unbroken, train, blocks):
    assert weights(train(blocks, seed=1)) != weights(unbroken)


@pytest.fixture(scope="module")
def runs(blocks, tiny_backbones, tmp_path_factory):
    """One command, killed midway and then run again."""
    out = tmp_path_factory.mktemp("killed") / "model"
    arguments = ["train", blocks, "--out", out, "--runtime", "torch", "--set", f"epochs={EPOCHS}"]
    arguments += [f"--backbone={role}={name}" for role, name in tiny_backbones.items()]
    killed = run_python(DIE_AT_THIRD_CHECKPOINT + COMMAND, *arguments)
    assert (killed.status, out.exists()) == (-signal.SIGKILL, False)
    return SimpleNamespace(out=out, resumed=run_command(*arguments))


def test_after_a_kill_the_same_command_ends_as_an_unbroken_run(unbroken, runs):
    assert (runs.resumed.status, runs.resumed.stdout, runs.resumed.requests) == (0, "", [])
    assert "Resuming after epoch 2" in runs.resumed.stderr
    assert files(runs.out) == files(unbroken)
    assert list(runs.out.parent.iterdir()) == [runs.out]


def test_training_never_loads_the_code_that_reads_true_boxes(runs):
    assert "groundling.training.loop" in runs.resumed.modules
    assert "groundling.datasets.truth" not in runs.resumed.modules


def test_scrambled_boxes_change_no_weight(unbroken, train, rows, tmp_path):
    random = np.random.default_rng(0)
    for row in rows:
        box = np.sort(random.integers(0, 96, 4)).tolist()
        row["truth"] = [{"phrase": row["text"], "class": str(box[0]), "boxes": [box]}]
        row["objects"] = {"bbox": [box], "category": [box[1]]}
    assert weights(train(write_rows(tmp_path / "train.jsonl", rows))) == weights(unbroken)


@pytest.mark.parametrize("form", ["csv", "image folder", "text files"])
def test_every_form_of_the_same_data_gives_the_same_weights(unbroken, train, rows, tmp_path, form):
    data = tmp_path
    if form == "csv":
        with (data := tmp_path / "captions.csv").open("w", newline="") as file:
            csv.writer(file).writerows([["Image", "Caption"], *(row.values() for row in rows)])
    elif form == "image folder":
        write_rows(tmp_path / "metadata.jsonl", rows)
    else:
        for row in rows:
            (tmp_path / row["file_name"]).with_suffix(".txt").write_text(row["text"])
    assert weights(train(data)) == weights(unbroken)


def test_plurals_teach_the_singular(train, blocks, tiny_backbones):
    out = train(blocks, backbones=tiny_backbones | {"detr": None})  # so that every name is new
    vocabulary = json.loads((out / "config.json").read_text())["facts"]["vocabulary"]
    photos = {each["name"]: each["photos"] for each in record(out)["names"]}
    assert photos == {"ship": 6, "dog": 6, "mug": 6}
    # On random backbones, six photos need not prove every name.
    assert vocabulary
    assert set(vocabulary) <= set(photos)


def test_bad_files_are_listed_and_the_rest_goes_on(train, rows, tmp_path, capsys):
    (tmp_path / "00.png").unlink()
    (tmp_path / "01.png").write_text("not a photo")
    (tmp_path / "02.png").write_bytes((tmp_path / "02.png").read_bytes()[:3000])
    rows[3]["text"] = " "
    out = train(write_rows(tmp_path / "train.jsonl", rows))
    assert record(out)["samples"] + record(out)["held_out_samples"] == len(rows) - 4
    for listing in (capsys.readouterr().err, (out / "report.html").read_text()):
        assert all(name in listing for name in ("00.png", "01.png", "02.png", "line 4"))
        assert "04.png" not in listing


def test_the_report_shows_its_parts_and_keeps_text_as_text(train, rows, tmp_path):
    markup = "<img src=x onerror=alert(1)>"
    rows = [row | {"text": f"{row['text']} {markup}"} for row in rows[:6]]
    rows.append({"file_name": f"{markup}.png", "text": "a ship"})
    page = (train(write_rows(tmp_path / f"{markup}.jsonl", rows)) / "report.html").read_text()
    assert markup not in page
    assert page.count("&lt;img src=x") >= 3
    assert page.count("<polyline") == 2
    assert page.count("data:image/jpeg") >= 2


def test_two_photos_are_enough(train, rows, tmp_path):
    model = groundling.load(train(write_rows(tmp_path / "two.jsonl", rows[:2])), runtime="torch")
    assert all(np.isfinite(array).all() for array in model.stored.weights.values())
    assert model.find(tmp_path / "00.png", "a ship", threshold=0)


def test_one_photo_is_refused_and_leaves_nothing_behind(tiny, rows, tmp_path):
    data = write_rows(tmp_path / "one.jsonl", rows[:1])
    before = set(tmp_path.iterdir())
    with pytest.raises(GroundlingError, match="at least two"):
        groundling.train(data, tmp_path / "model", **tiny)
    assert set(tmp_path.iterdir()) == before
