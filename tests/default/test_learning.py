"""The default method learns from captions, and from nothing else."""

import json
import random
from dataclasses import asdict

import numpy as np
import pytest
import torch

import groundling
from groundling.match import CUES
from groundling.methods.default.learned import offsets
from groundling.methods.default.settings import Settings
from groundling.storage import SHIPPED, read_model


def write_manifest(path, rows, folder):
    lines = [json.dumps(row | {"file_name": str(folder / row["file_name"])}) for row in rows]
    path.write_text("\n".join(lines))
    return path


def test_true_captions_teach_a_field_and_shuffled_ones_do_not(shared_data, real_model, tmp_path):
    aerial = shared_data / "aerial"
    rows, cases = (
        [json.loads(line) for line in (aerial / name).read_text().splitlines()]
        for name in ("train.jsonl", "test.jsonl")
    )
    rows, test = rows[:240], write_manifest(tmp_path / "test.jsonl", cases[::2], aerial)
    texts = random.Random(0).sample([row["text"] for row in rows], len(rows))
    shuffled = [row | {"text": text} for row, text in zip(rows, texts, strict=True)]

    def accuracy(model):
        return groundling.evaluate(test, model, mean_ap=False).accuracy

    def trained_on(name, rows):
        data = write_manifest(tmp_path / f"{name}.jsonl", rows, aerial)
        return groundling.train(data, tmp_path / name)

    before = accuracy(real_model)
    assert accuracy(trained_on("true", rows)) > before + 0.1
    assert trained_on("shuffled", shuffled).stored.facts["vocabulary"] == []


def test_the_shipped_model_is_small_current_and_saw_no_boxes():
    shipped = read_model()
    assert shipped.settings == asdict(Settings())
    assert shipped.training["candidates"] == "detected"
    assert shipped.training["checkpoint_chosen_by"] == "held-out loss"
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 10e6
    photos = (SHIPPED / "photos.txt").read_text().split()
    assert len(photos) == shipped.training["samples"] + shipped.training["held_out_samples"]


def test_the_shipped_model_saw_no_test_photo(shared_data):
    seen = set((SHIPPED / "photos.txt").read_text().split())
    for manifest in (shared_data / "refcoco").glob("test-*.jsonl"):
        rows = map(json.loads, manifest.read_text().splitlines())
        assert seen.isdisjoint(row["file_name"].rpartition("/")[2] for row in rows)


@pytest.mark.parametrize("convert", [np.array, torch.tensor], ids=["answering", "training"])
def test_learned_offsets_match_a_sum_worked_out_by_hand(convert):
    features = {"semantic": [[1.0, 0.0], [0.0, 1.0]], "geometry": [[2.0], [3.0]]}
    directions = {"semantic": [[0.5, -1.0]], "geometry": [[1.0]]}
    arrays = ({k: convert(v) for k, v in each.items()} for each in (features, directions))
    assert offsets(*arrays)[:, 0].tolist() == [8 * 0.5 + 2 * 2, 8 * -1 + 2 * 3]


def test_a_schedule_option_that_would_do_nothing_is_refused(captions, tiny, tmp_path):
    with pytest.raises(groundling.GroundlingError, match="optimiser"):
        groundling.train(captions, tmp_path / "model", settings={"optimiser": "nesterov"}, **tiny)


def test_a_weight_that_is_set_is_stored_with_all_the_others(captions, tiny, tmp_path):
    settings = {"weights": {"choice.size": 0}, "epochs": 1}
    groundling.train(captions, tmp_path / "model", settings=settings, **tiny)
    stored = read_model(tmp_path / "model").settings["weights"]
    assert stored == Settings().weights | {"choice.size": 0}
    with pytest.raises(groundling.GroundlingError, match=r"no 'size'.*choice\.size"):
        groundling.train(captions, tmp_path / "other", settings={"weights": {"size": 0}}, **tiny)


def test_there_are_at_most_forty_weights_and_each_choice_is_explained():
    weights = Settings().weights
    assert len(weights) <= 40
    assert {name[7:] for name in weights if name.startswith("choice.")} == set(CUES) - {"method"}
