import json
import os
import sys

import numpy as np
import pytest
import tifffile

from groundling.datasets import read_dataset
from groundling.datasets.frames import read_frames
from groundling.datasets.truth import read_benchmark
from groundling.errors import GroundlingError

EXPECTED = [("images/a.jpg", '" a mug'), ("images/a.jpg", "a cup, left"), ("images/b.jpg", "a bus")]
BY_PHOTO = {"images/a.jpg": ['" a mug', "a cup, left"], "images/b.jpg": ["a bus"]}


def pairs(data, **options):
    return [(e.source.name, e.text) for e in read_dataset(data, **options).examples]


def llava(name, texts):
    turns = [
        [{"from": "human", "value": "<image>\nWhat?"}, {"from": "gpt", "value": x}] for x in texts
    ]
    return {"id": "0", "image": name, "conversations": [turn for pair in turns for turn in pair]}


def chat(name, texts):
    answers = [{"role": "assistant", "content": [{"type": "text", "text": x}]} for x in texts]
    return {"images": [name], "messages": [{"role": "user", "content": "What?"}, *answers]}


def karpathy(name, texts):
    folder, _, file = name.partition("/")
    return {"filepath": folder, "filename": file, "sentences": [{"raw": x} for x in texts]}


TOKENS = "".join(f"{name}#{at}\t{text}\n" for at, (name, text) in enumerate(EXPECTED))
LAYOUTS = {
    "llava.json": json.dumps([llava(*pair) for pair in BY_PHOTO.items()]),
    "chat.jsonl": "\n".join(json.dumps(chat(*pair)) for pair in BY_PHOTO.items()),
    "dataset_coco.json": json.dumps({"images": [karpathy(*pair) for pair in BY_PHOTO.items()]}),
    "by-name.json": json.dumps(BY_PHOTO),
    "kohya.json": json.dumps({name: {"caption": texts} for name, texts in BY_PHOTO.items()}),
    "Flickr8k.token.txt": TOKENS,
    "results.token": TOKENS.replace("images/", ""),
}


@pytest.fixture
def two_photos(put):
    return [put(name) for name in BY_PHOTO]


@pytest.mark.parametrize("name", LAYOUTS)
def test_caption_layouts_as_a_file_or_by_their_folder(tmp_path, put, two_photos, name):
    put("README.txt", "Photos such as a.jpg, with captions.")
    put("settings.json", '{"size": 3}')
    assert pairs(put(name, LAYOUTS[name])) == EXPECTED
    assert pairs(tmp_path) == pairs(tmp_path, need_text=False) == EXPECTED


def test_parquet(tmp_path, two_photos, monkeypatch):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    rows = [{"file_name": name, "text": texts} for name, texts in BY_PHOTO.items()]
    parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "metadata.parquet")
    assert pairs(tmp_path) == EXPECTED
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(GroundlingError, match=r"groundling\[parquet\]"):
        read_dataset(tmp_path)


def test_a_repeated_coco_id_puts_no_caption_on_the_wrong_photo(put, two_photos):
    put("c.jpg")
    ids = [(1, "images/a.jpg"), (1, "images/b.jpg"), (2, "c.jpg"), (2, "c.jpg")]
    images = [{"id": number, "file_name": name} for number, name in ids]
    notes = [{"image_id": 1, "caption": "a mug"}, {"image_id": 2, "caption": "a dog"}]
    dataset = read_dataset(put("c.json", json.dumps({"images": images, "annotations": notes})))
    assert [(e.source.name, e.text) for e in dataset.examples] == [("c.jpg", "a dog")]
    assert "'images/a.jpg', 'images/b.jpg' share that id" in dataset.skipped[0].reason


def test_a_folders_table_and_caption_files_are_both_read(tmp_path, put, two_photos):
    put("captions.csv", "image,caption\na.jpg,a mug")
    put("images/a.txt", "0 0.5 0.5 0.1 0.1")
    assert pairs(tmp_path) == [("images/a.jpg", "a mug")]
    assert pairs(tmp_path, need_text=False) == [("images/a.jpg", "a mug"), ("images/b.jpg", "")]
    put("images/a.txt", "a mug\na cup")
    put("images/b.txt", "a café’s bus".encode("cp1252"))  # noqa: RUF001
    assert [text for _, text in pairs(tmp_path)] == ["a mug", "a cup", "a café’s bus"]  # noqa: RUF001


def test_class_labels_beside_captions_are_not_read(tmp_path, put, two_photos):
    put("images/a.txt", "a mug")
    put("labels.csv", "image,label,x1\nimages/a.jpg,cup,3\nimages/b.jpg,bus,4")
    put("train.txt", "images/a.jpg,3\nimages/b.jpg,4")
    assert pairs(tmp_path) == [("images/a.jpg", "a mug")]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_latin_1_file_name_is_read_under_a_printable_name(tmp_path, put):
    stem = os.fsdecode("café".encode("latin-1"))
    put(f"a/{stem}.jpg"), put(f"a/{stem}.txt", "a mug")
    for data in (tmp_path, put("elsewhere/a.csv", "file,text\n../a/café.jpg,a mug")):
        (example,) = read_dataset(data).examples
        assert example.source.name.endswith("a/caf%E9.jpg")
        assert read_frames(example.source, 1)[0].photo.size == (40, 30)


@pytest.fixture
def stack(tmp_path):
    """Three pages, 10, 20 and 30 pixels wide."""
    for width in (10, 20, 30):
        tifffile.imwrite(tmp_path / "scan.tif", np.zeros((8, width), np.uint8), append=True)


def width_of(example):
    return read_frames(example.source, 5)[0].photo.size[0]


def test_each_page_of_a_stack_is_an_example(tmp_path, put, stack):
    put("scan.txt", "a cell")
    examples = read_dataset(tmp_path).examples
    assert [(e.source.name, e.group, width_of(e)) for e in examples] == [
        (f"scan.tif/page-{page}", "scan.tif", 10 * page) for page in (1, 2, 3)
    ]
    dataset = read_dataset(put("a.csv", "file,text,page\nscan.tif,a cell,2\nscan.tif,a cell,4"))
    assert (dataset.examples, dataset.skipped) == (
        examples[1:2],
        [("scan.tif", "it has no page 4")],
    )


def test_true_boxes_reach_their_pages(put, stack):
    def row(text, *frames, **more):
        truth = [{"boxes": [[0, 0, 5, 5]], "frame": frame} for frame in frames]
        return json.dumps({"file_name": "scan.tif", "text": text, "truth": truth, **more})

    rows = [row("every", None), row("by frame", 0, 2), row("by page", None, page=2), row("no", 3)]
    benchmark = read_benchmark(put("a.jsonl", "\n".join(rows)))
    assert [(c.example.text, width_of(c.example), len(c.targets)) for c in benchmark.cases] == [
        *[("every", width, 1) for width in (10, 20, 30)],
        *[("by frame", width, 1) for width in (10, 30)],
        ("by page", 20, 1),
    ]
    assert benchmark.skipped == [("scan.tif", "it has no frame 3")]
