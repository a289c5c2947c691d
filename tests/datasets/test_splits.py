import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundling.datasets import read_dataset
from groundling.datasets.splits import splits_by_path
from groundling.datasets.truth import read_benchmark, true_candidates
from groundling.errors import GroundlingError

NAMES = [
    ("train", "test"),
    ("data/train", "data/test"),
    ("Training", "Testing"),
    ("train/images", "valid/images"),
    ("images/train2017", "images/val2017"),
    ("seg_train", "seg_test"),
    ("train/test", "test/train"),
    ("photos", "test_set"),
]
TRUTH = [{"boxes": [[0, 0, 5, 5]]}]


def texts(data, **options):
    return sorted(example.text for example in read_dataset(data, **options).examples)


def asked(data, **options):
    return sorted(case.example.text for case in read_benchmark(data, **options).cases)


def manifest(*rows):
    return "\n".join(json.dumps({"file_name": x, "text": y, **more}) for x, y, more in rows)


@pytest.mark.parametrize("form", ["caption files", "one table", "a table each"])
@pytest.mark.parametrize(("training", "held_out"), NAMES)
def test_split_folders(tmp_path, put, capsys, form, training, held_out):
    rows = [(f"{training}/a.jpg", "seen", {}), (f"{held_out}/a.jpg", "unseen", {"truth": TRUTH})]
    for name, text, more in rows:
        put(name)
        if form == "caption files":
            put(name.replace(".jpg", ".txt"), text)
        elif form == "a table each":
            put(name.replace("a.jpg", "metadata.jsonl"), manifest(("a.jpg", text, more)))
    if form == "one table":
        put("captions.jsonl", manifest(*rows))

    assert texts(tmp_path) == ["seen"]
    (line,) = capsys.readouterr().err.splitlines()
    assert "--split" in line
    assert texts(tmp_path, split="all") == ["seen", "unseen"]
    parts = {e.text: e.split for e in read_dataset(tmp_path, every_split=True).examples}
    assert parts["seen"] == (None if training == "photos" else "train")
    assert parts["unseen"] == ("val" if "val" in held_out else "test")
    assert texts(tmp_path, split=parts["unseen"]) == ["unseen"]
    assert capsys.readouterr().err == ""
    if form != "caption files":
        benchmark = read_benchmark(tmp_path)
        assert (benchmark.split, benchmark.skipped) == (parts["unseen"], [])
        assert [case.example.text for case in benchmark.cases] == ["unseen"]
        assert f"the {parts['unseen']} part" in capsys.readouterr().err


@pytest.mark.parametrize("pattern", ["{}.jsonl", "captions_{}.jsonl", "{}-00000-of-00001.json"])
def test_tables_named_for_their_splits(tmp_path, put, pattern):
    for split in ("train", "valid", "test"):
        put(f"{split}.jpg")
        put(pattern.format(split), manifest((f"{split}.jpg", split, {"truth": TRUTH})))
    assert (texts(tmp_path), asked(tmp_path)) == (["train"], ["valid"])
    assert texts(tmp_path, every_split=True) == ["test", "train", "valid"]
    assert texts(tmp_path / pattern.format("test")) == asked(tmp_path, split="test") == ["test"]
    assert len(true_candidates(tmp_path)) == 3


def test_several_test_tables_are_one_part(tmp_path, put):
    for name in ("train", "test-day", "test-night"):
        put(f"{name}.jpg"), put(f"{name}.jsonl", manifest((f"{name}.jpg", name, {"truth": TRUTH})))
    assert (texts(tmp_path), asked(tmp_path)) == (["train"], ["test-day", "test-night"])


def test_a_split_column_outranks_folders(put):
    splits = ["Train", "restval", "testA", "testB", None]
    rows = [(f"val/{x}.jpg", str(x), {"split": x, "truth": TRUTH}) for x in splits]
    for name, _, _ in rows:
        put(name)
    table = put("a.jsonl", manifest(*rows))
    assert (texts(table), read_dataset(table).split) == (["Train", "restval"], "train")
    assert (asked(table), asked(table, split="testb")) == (["testA", "testB"], ["testB"])
    assert sorted(true_candidates(table, "test")) == ["val/testA.jpg", "val/testB.jpg"]


@pytest.mark.parametrize(
    "folders", [("bus", "train"), ("bullet_train", "test_tube"), ("dev", "ops")]
)
def test_class_folders_are_not_splits(tmp_path, put, capsys, folders):
    for folder in folders:
        put(f"{folder}/a.jpg"), put(f"{folder}/a.txt", folder)
    assert (texts(tmp_path), capsys.readouterr().err) == (list(folders), "")


def test_held_out_parts_alone_are_not_trained_on_unasked(tmp_path, put):
    for split in ("val", "test"):
        put(f"{split}/a.jpg"), put(f"{split}/a.txt", split)
    with pytest.raises(GroundlingError, match=r"no train part\. Choose among test, val"):
        read_dataset(tmp_path)
    assert texts(tmp_path / "test") == ["test"]


def test_a_part_that_is_left_out_is_not_opened(tmp_path, put):
    put("a.jpg"), put("train.csv", "file,text\na.jpg,a mug"), put("test.csv", "id\n7")
    assert read_dataset(tmp_path).skipped == []
    assert [name for name, _ in read_dataset(tmp_path, every_split=True).skipped] == ["test.csv"]


def test_an_export_in_the_folder_is_not_its_training_part(tmp_path, put):
    put("a.jpg"), put("a.txt", "a mug"), put("labels/.groundling/run.jsonl", "")
    put("labels/images/train/a.jpg"), put("labels/images/val/b.jpg")
    assert (texts(tmp_path), read_dataset(tmp_path).skipped) == (["a mug"], [])


@given(st.lists(st.lists(st.sampled_from(["cats", "2024", "raw_images"]), max_size=2), min_size=1))
def test_a_split_folder_claims_all_that_is_under_it(routes):
    splits = {
        "/".join([*route, split, *route, "a.jpg"]): split
        for route in routes
        for split in ("train", "val", "test")
    }
    assert splits_by_path(splits) == splits
