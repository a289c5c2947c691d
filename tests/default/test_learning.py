"""The default method learns from captions, and from nothing else."""

import json
import random
from dataclasses import asdict

import numpy as np
import pytest
import torch

import groundling
from groundling.methods.default import evidence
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
    assert accuracy(trained_on("shuffled", shuffled)) <= before + 0.02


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
def test_evidence_matches_a_sum_worked_out_by_hand(convert):
    features = {
        "semantic": [[1.0, 0.0], [0.0, 1.0]],
        "appearance": [[0.0, 1.0], [1.0, 0.0]],
        "shift": [-1.0, -2.0],
        "scale": [2.0, 3.0],
        "confidence": [0.5, 0.0],
        "label": [0, -1],
    }
    queries = {
        "subject": [[1.0, 0.0]],
        "description": [[0.0, 1.0]],
        "look": [[0.1, 0.2]],
        "classes": [[1.0, 0.0]],
        "expected": [1.0],
    }
    arrays = ({k: convert(v) for k, v in each.items()} for each in (features, queries))
    settings = Settings(name=1, words=2, look=10, detector=4, undetected=3)
    total = evidence.total(evidence.evidence(*arrays, settings))
    # name + words + look + detector
    assert total[:, 0].tolist() == pytest.approx([0 - 4 + 2 - 2, -6 - 6 + 1 - 3])
