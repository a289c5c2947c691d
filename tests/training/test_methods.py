"""Each paper method, from captions to every command, on the tiny backbones."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from media.numbered_clips import write_clip
from PIL import Image
from typer.testing import CliRunner

import groundling
from groundling import GroundlingError, methods
from groundling.backbones.encoder import Encoder
from groundling.backbones.runtime import choose_runtime
from groundling.cli import app
from groundling.datasets import read_dataset
from groundling.storage import read_model
from groundling.trainer import train
from groundling.training import distillation
from groundling.training.run import begin
from groundling.training.samples import gather_items, prepare_samples

BOXES = [[10.0, 10.0, 90.0, 120.0], [100.0, 40.0, 200.0, 150.0]]
QUICK = {"epochs": 2}


@pytest.fixture(scope="module")
def data(tmp_path_factory, photos):
    """Six photos and a clip, with train.jsonl, and test.jsonl for the photos."""
    folder, rows = tmp_path_factory.mktemp("data"), []
    texts = ["the dog on the left", "a man holding a cup", "the red pizza on a table"]
    for number, path in enumerate(sorted(photos.glob("*.jpg"))[:6]):
        Image.open(path).resize((240, 160)).save(folder / path.name)
        rows.append({"file_name": path.name, "text": texts[number % 3]})
    picture = np.asarray(Image.open(folder / rows[0]["file_name"]))
    write_clip(folder / "clip.mp4", [np.roll(picture, 2 * n, axis=1) for n in range(6)])
    truth = [{"phrase": "dog", "boxes": BOXES[:1]}, {"phrase": "cup", "boxes": BOXES[1:]}]
    for name, lines in (
        ("train", [*rows, {"file_name": "clip.mp4", "text": "a dog licks it"}]),
        ("test", [row | {"truth": truth} for row in rows]),
    ):
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return folder


def same_weights(first, second):
    pairs = zip(first.stored.weights.values(), second.stored.weights.values(), strict=True)
    return all(np.array_equal(a, b) for a, b in pairs)


@pytest.mark.parametrize("method", ["dtmr", "dtmr-kd", "icr", "grounder", "dvsa"])
def test_a_method_works_in_every_command(method, data, tiny, tmp_path):
    trained = train(data, tmp_path / "m", method=method, settings=QUICK, **tiny)
    model, photo = groundling.load(tmp_path / "m", runtime="torch"), data / "burger.jpg"
    assert len(model.find(photo, "the dog")) == 1
    assert model.find(photo, "the dog", explain=True) == trained.find(
        photo, "the dog", explain=True
    )
    chosen = model.find(photo, "the dog", candidates=BOXES, top_k=5)
    assert sorted(list(match.box) for match in chosen) == BOXES
    caption = "A man with a dog."
    said = [caption[slice(*match.span)].split()[-1] for match in model.ground(photo, caption)]
    assert said == ["man", "dog"]
    assert {match.frame for match in model.track(data / "clip.mp4", "the dog")} == set(range(6))
    report = groundling.evaluate(data, model, candidates="truth")
    assert (report.method, report.overall.trials, report.overall.candidate_recall) == (
        method,
        12,
        1,
    )
    groundling.label(
        data / "test.jsonl", tmp_path / "labels", model=tmp_path / "m", runtime="torch"
    )
    assert json.loads((tmp_path / "labels" / "annotations.json").read_text())["annotations"]


def test_icr_grounds_pronouns_and_no_unknown_word(data, tiny, tmp_path):
    model = train(data, tmp_path / "m", method="icr", settings=QUICK, **tiny)
    photo = data / "burger.jpg"
    assert model.find(photo, "the zebra", threshold=0) == []
    assert all(model.find(photo, word) for word in ("it", "them", "that", "they"))
    found = model.ground(photo, "Give them the zebra and that dog.")
    assert [match.text for match in found] == ["them", "that", "dog"]
    found = model.ground(photo, "zebra, dog", spans=[(0, 5), (7, 10)])
    assert {match.text for match in found} == {"dog"}


def test_a_loaded_teacher_and_a_killed_run_give_the_same_student(data, tiny, tmp_path, monkeypatch):
    options = {"method": "dtmr-kd", "settings": QUICK, **tiny}
    teacher = train(data, tmp_path / "teacher", **options | {"method": "dtmr"})
    whole = train(data, tmp_path / "whole", **options)
    assert same_weights(whole, train(data, tmp_path / "b", teacher=tmp_path / "teacher", **options))
    assert not same_weights(whole, teacher)

    real, calls = distillation.distilled_loss, []

    def dying(*arguments, **named):
        calls.append(1)
        if len(calls) == 4:  # the student's second epoch
            raise KeyboardInterrupt
        return real(*arguments, **named)

    monkeypatch.setattr(distillation, "distilled_loss", dying)
    with pytest.raises(KeyboardInterrupt):
        train(data, tmp_path / "killed", **options)
    assert same_weights(whole, train(data, tmp_path / "killed", **options))
    assert len(calls) == 6

    with pytest.raises(GroundlingError, match="cannot teach icr"):
        train(data, tmp_path / "c", method="icr", teacher=tmp_path / "teacher", settings={"eta": 1})


def test_the_default_method_can_be_distilled(data, tiny, tmp_path, monkeypatch):
    real, added = distillation.distilled_loss, []

    def watched(student, batch, **settings):
        loss = real(student, batch, **settings)
        added.append((loss - student.loss(batch)).item())
        return loss

    monkeypatch.setattr(distillation, "distilled_loss", watched)
    train(data, tmp_path / "plain", settings={"epochs": 1}, **tiny)
    assert not added
    for teacher in (None, tmp_path / "plain"):
        settings = {"epochs": 1, "eta": 5.0, "phi": 1.0}
        student = train(data, tmp_path / "m", teacher=teacher, settings=settings, **tiny)
        assert student.find(data / "burger.jpg", "the dog", threshold=0)
    assert len(added) == 6 and min(added) > 0 and added[:3] == added[3:]


def test_true_boxes_are_named_in_the_record_and_the_reports(data, tiny_backbones, tmp_path):
    command = ["train", data / "test.jsonl", "--out", tmp_path / "m", "--method", "icr"]
    command += ["--candidates", "truth", "--choose-by-accuracy", data, "--runtime", "torch"]
    command += ["--set", "epochs=1", "--set", "eta=1", "--preset", "paper"]
    command += [f"--backbone={role}={path}" for role, path in tiny_backbones.items()]
    assert CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False).exit_code == 0
    record = read_model(tmp_path / "m").training
    assert (record["candidates"], record["preset"]) == ("truth", "paper")
    page = (tmp_path / "m" / "report.html").read_text()
    assert "<b>truth</b>" in page and "box accuracy on" in page
    assert (
        len(groundling.evaluate(data, tmp_path / "m", runtime="torch").true_boxes_in_training) == 2
    )


def test_the_training_package_cannot_see_true_boxes():
    check = "import sys, groundling.training.run, groundling.methods as m; m.method_names(); "
    check += "sys.exit('groundling.datasets.truth' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_batched_encoding_gives_the_same_samples(data, tiny_model, tmp_path):
    shutil.copytree(data, tmp_path / "data")
    damaged = tmp_path / "data" / "bakery.jpg"
    damaged.write_bytes(damaged.read_bytes()[:900])
    items, results, batches = gather_items(read_dataset(tmp_path / "data")), [], []
    initial = type(tiny_model.stored)("dvsa", tiny_model.stored.backbones)
    for size in (1, 6):
        encoder = Encoder(initial.backbones, choose_runtime("torch"))
        encoder.runtime.batch_size, prefetch = size, encoder.prefetch
        encoder.prefetch = lambda photos, go=prefetch: (batches.append(len(photos)), go(photos))
        results.append(
            prepare_samples(items, begin(initial, items, encoder, 0), 2, tmp_path / f"{size}")
        )
    (one, skipped, content), (many, also_skipped, same_content) = results
    assert batches == [2, 3, 2] and [each.name for each in skipped] == ["bakery.jpg"]
    assert (skipped, content) == (also_skipped, same_content)
    for a, b in zip(one, many, strict=True):
        np.testing.assert_allclose(a["boxes"], b["boxes"], atol=1e-3)


def test_a_cluster_encodes_before_samples_are_prepared(data, tiny, tmp_path, monkeypatch):
    def encode(sources, frames, backbones, runtime, address):
        raise GroundlingError(f"{len(sources)} {frames} {runtime} {address}")

    monkeypatch.setattr("groundling.cluster.encode_sources", encode)
    with pytest.raises(GroundlingError, match="7 5 torch local"):
        train(data, tmp_path / "m", method="icr", ray="local", **tiny)


def test_the_docs_example_is_a_new_method(data, tiny, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "papers.md").read_text(encoding="utf-8")
    (source,) = re.findall(r"```python\n(.*?METHOD = .*?)```", page, re.S)
    (tmp_path / "contrast.py").write_text(source)
    monkeypatch.setattr(methods, "__path__", [*methods.__path__, str(tmp_path)])
    train(data, tmp_path / "m", method="contrast", settings={"epochs": 2, "eta": 1}, **tiny)
    model = groundling.load(tmp_path / "m", runtime="torch")
    assert model.stored.method == "contrast" and model.find(data / "burger.jpg", "the dog")
