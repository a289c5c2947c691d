import json
import os
import pickle

import numpy as np
import pytest
from media.numbered_clips import numbered_clip

from groundling.datasets import read_dataset
from groundling.datasets.truth import read_benchmark, true_candidates
from groundling.errors import GroundlingError

PHOTO = "COCO_train2014_000000000009.jpg"


def texts(data, **options):
    return [example.text for example in read_dataset(data, **options).examples]


def references(*splits):
    return pickle.dumps(
        [
            {"ref_id": at, "ann_id": 5, "image_id": 9, "split": split, "file_name": "wrong_1.jpg"}
            | {"sentences": [{"sent_id": 10 + at, "sent": f"{split} mug", "raw": "MUG!"}]}
            for at, split in enumerate(splits)
        ],
        protocol=2,
    )


@pytest.fixture
def refcoco(tmp_path, put):
    put(f"images/mscoco/images/train2014/{PHOTO}")
    put("refcoco/refs(unc).p", references("train", "val", "testA", "testB"))
    put("refcoco/refs(google).p", references("val", "val"))
    annotations = [
        {"id": 5, "image_id": 9, "category_id": 47, "bbox": [10, 2, 20, 5.5]},
        {"id": 6, "image_id": 9, "category_id": 47, "bbox": [0, 0, 4, 4], "iscrowd": 1},
    ]
    instances = {"annotations": annotations, "categories": [{"id": 47, "name": "cup"}]}
    put("refcoco/instances.json", json.dumps(instances))
    return tmp_path / "refcoco"


def test_refcoco_splits_and_schemes_need_no_box_file(refcoco):
    (refcoco / "instances.json").unlink()
    assert texts(refcoco) == ["train mug"]
    assert texts(refcoco, split="testA") == ["testA mug"]
    assert texts(refcoco, split="test") == ["testA mug", "testB mug"]
    assert texts(refcoco, split="google:val") == ["val mug"] * 2
    with pytest.raises(GroundlingError, match="only unc, google"):
        read_dataset(refcoco, split="umd:val")


def test_refcoco_boxes(refcoco):
    benchmark = read_benchmark(refcoco)
    (case,) = benchmark.cases
    assert (benchmark.name, benchmark.split) == ("refcoco", "unc:val")
    assert case.ids == {"image_id": 9, "ref_id": 1, "ann_id": 5, "sent_id": 11}
    assert (case.targets[0].label, case.targets[0].boxes.tolist()) == ("cup", [[10, 2, 30, 7.5]])
    candidates = true_candidates(refcoco)[case.example.source.name]
    assert candidates.tolist() == [[0, 0, 4, 4], [10, 2, 30, 7.5]]


def test_a_pickle_cannot_run_code(refcoco, put, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    put("refcoco/refs(unc).p", pickle.dumps([MakesFolder()]))
    with pytest.raises(GroundlingError, match="mkdir, which is refused"):
        read_dataset(refcoco)
    assert not (tmp_path / "ran").exists()


def test_python_2_strings_are_read_as_latin_1(refcoco, put):
    old = references("train").replace(b"X\t\0\0\0train mug", b"U\x04caf\xe9")
    put("refcoco/refs(unc).p", old)
    assert texts(refcoco) == ["café"]


def test_flickr30k(tmp_path, put):
    put("flickr30k-images/1.jpg")
    put("train.txt", "1\n")
    put("test.txt", "1\n2\n")
    put("UNRELATED_CAPTIONS", "# image, sentence\n1 1\n")
    put(
        "Sentences/1.txt",
        "[/EN#0/notvisual Nothing] in [/EN#3/scene a kitchen] .\n"
        "[/EN#1/people A cook] in [/EN#3/scene a kitchen] rinses "
        "[/EN#2/other/animals two fish] .\n",
    )
    assert texts(tmp_path) == ["A cook in a kitchen rinses two fish ."]
    box = "<bndbox><xmin>{}</xmin><ymin>2</ymin><xmax>30</xmax><ymax>20</ymax></bndbox>".format
    put(
        "Annotations/1.xml",
        f"<annotation><object><name>1</name><name>2</name>{box(1)}</object>"
        f"<object><name>2</name>{box(11)}</object>"
        "<object><name>3</name><nobndbox>0</nobndbox><scene>1</scene></object></annotation>",
    )
    benchmark = read_benchmark(tmp_path)
    (case,) = benchmark.cases
    assert case.ids == {"image_id": "1", "sentence_id": 1}
    assert [(t.phrase, t.span, t.slot, t.types, t.boxes.tolist()) for t in case.targets] == [
        ("A cook", (0, 6), 0, ("people",), [[0, 1, 29, 19]]),
        ("two fish", (27, 35), 1, ("other", "animals"), [[0, 1, 29, 19], [10, 1, 29, 19]]),
    ]
    assert [name for name, _ in benchmark.skipped] == ["2.jpg"]
    assert true_candidates(tmp_path)["1.jpg"].tolist() == [[0, 1, 29, 19], [10, 1, 29, 19]]


@pytest.fixture
def youcook2(tmp_path, put):
    def video(subset, **sentence):
        return {"subset": subset, "annotations": [{"id": 1, "segment": [1, 3], **sentence}]}

    def boxed(*objects):
        segments = {"1": {"objects": objects}, "0": {"objects": []}}
        return {"recipe_type": "113", "rwidth": 720, "rheight": 216, "segments": segments}

    captions = {
        "a_b": video("training", sentence="heat oil"),
        "-v": video("validation", sentence="put pans on pans"),
        "gone": video("validation", sentence="pans"),
    }
    seen = {"xtl": 45, "ytl": 9, "xbr": 100, "ybr": 90, "outside": 0, "occluded": 0}
    pans = [
        {"label": "pans", "boxes": [seen, seen | {flag: 1}]} for flag in ("outside", "occluded")
    ]
    files = {
        "youcookii_annotations_trainval": captions,
        "youcookii_annotations_test_segments_only": {"t": video("testing")},
        "yc2_bb_val_annotations": {"-v": boxed(*pans), "gone": boxed(pans[0])},
        "yc2_bb_public_test_annotations": {"t": boxed({"label": "it", "boxes": [{}, {}]})},
    }
    for name, database in files.items():
        put(f"annotations/{name}.json", json.dumps({"database": database}))
    put("class_file.csv", "0,pan,,pans\r\n1,it,,")
    for name in ("training/113/a_b.mp4", "validation/113/-v.mkv", "testing/113/t.mp4"):
        numbered_clip(tmp_path / "raw_videos" / name, 4, rate=1)
    return tmp_path


def test_youcook2_captions_need_no_box_file(youcook2):
    for path in youcook2.glob("annotations/yc2_*"):
        path.write_text("not to be read")
    (example,) = read_dataset(youcook2).examples
    assert (example.text, example.group) == ("heat oil", "a_b")
    assert (example.source.path.name, example.source.start, example.source.end) == ("a_b.mp4", 1, 3)
    assert texts(youcook2, split="val", need_files=False) == ["put pans on pans", "pans"]


def test_youcook2_boxes_are_in_the_clips_own_pixels(youcook2):
    benchmark = read_benchmark(youcook2)
    (case,) = benchmark.cases
    assert case.ids == {"video": "-v", "segment": 1, "recipe_type": "113"}
    assert [(t.slot, t.step, t.time, t.span, t.label, len(t.boxes)) for t in case.targets] == [
        (0, 0, 1.5, (4, 8), "pan", 1),
        (0, 1, 2.5, (4, 8), "pan", 0),
        (1, 0, 1.5, (12, 16), "pan", 1),
        (1, 1, 2.5, (12, 16), "pan", 0),
    ]
    assert case.targets[0].boxes[0] == pytest.approx([10, 2, 100 / 4.5, 20])  # the clip is 160 wide
    assert case.to_official(case.targets[0].boxes).tolist() == [[45, 9, 100, 90]]
    assert [case.ids["video"] for case in benchmark.missing] == ["gone"]
    assert benchmark.skipped == [("gone", "no such file")]
    withheld = read_benchmark(youcook2, split="test")
    assert (withheld.has_truth, len(withheld.cases[0].targets)) == (False, 2)


@pytest.fixture
def activitynet(tmp_path, put):
    segment = {
        "timestamps": [1.0, 3.0],
        "tokens": ["Men", "", "wave", "their", "hats"],
        "process_bnd_box": [[0, 0, 90, 90], [45, 9, 90, 90], [9, 9, 18, 18]],
        "frame_ind": [2, 2, 9],
        "crowds": [0, 1, 0],
        "process_clss": [["man", "they"], ["person"], ["man"]],
        "process_idx": [[0, 3], [0], [0]],
    }
    bare = {key: [] for key in segment} | {"timestamps": [0, 1], "tokens": ["Titles"]}
    ids = [f"v_{number}" for number in range(9)]
    annotations = {video: {"segments": {"10": segment, "2": bare}} for video in ids}
    put(
        "anet_entities_cleaned_class_thresh50_trainval.json",
        json.dumps({"annotations": annotations}),
    )
    put("split_ids_anet_entities.json", json.dumps({"training": ids[:1], "validation": ids[1:]}))
    numbered_clip(tmp_path / "videos/v_0.mp4", 4, rate=1)
    numbered_clip(tmp_path / "videos/1.mkv", 4, rate=1)
    return tmp_path


def test_activitynet(activitynet):
    assert texts(activitynet) == ["Titles", "Men wave their hats"]
    benchmark = read_benchmark(activitynet)
    (case,) = benchmark.cases
    assert (case.ids, case.official_size) == ({"video": "v_1", "segment": 10}, (720, 216))
    assert (len(case.targets), len(benchmark.missing)) == (20, 7)
    assert [target.time for target in case.targets[:10]] == pytest.approx(np.arange(1.1, 3, 0.2))
    assert [
        (t.slot, t.step, case.example.text[slice(*t.span)], t.label, t.boxes.tolist())
        for t in case.targets
        if len(t.boxes)
    ] == [
        (0, 2, "Men", "man", [[0, 0, 20, 20], [10, 2, 20, 20]]),
        (0, 9, "Men", "man", [[2, 2, 4, 4]]),
        (3, 2, "their", "they", [[0, 0, 20, 20]]),
    ]


def test_activitynet_halves_share_no_video(activitynet):
    def videos(split):
        return {e.group for e in read_dataset(activitynet, split=split, need_files=False).examples}

    first, second = videos("val-half:0"), videos("test-half:0")
    assert (len(first), len(second), first | second) == (4, 4, videos("val"))
    assert videos("val-half:1") != first
    cases = read_benchmark(activitynet, split="test-half:0", need_files=False).cases
    assert {case.ids["video"] for case in cases} == second


@pytest.mark.parametrize(
    ("native", "manifest"),
    [
        ("refcoco/refcoco", "refcoco/test-refcoco.jsonl"),
        ("flickr30k_entities", "flickr30k_entities/test.jsonl"),
    ],
)
def test_real_native_files_agree_with_their_manifests(shared_data, native, manifest):
    def answers(data):
        return sorted(
            (case.example.source.path.name, t.phrase, t.span or (), sorted(t.boxes.tolist()))
            for case in read_benchmark(shared_data / data).cases
            for t in case.targets
        )

    for ours, theirs in zip(answers(native), answers(manifest), strict=True):
        assert ours[:3] == theirs[:3]
        assert np.allclose(ours[3], theirs[3], atol=0.11)


def test_real_video_annotations(shared_data):
    for case in read_benchmark(shared_data / "youcook2", need_files=False).cases:
        assert max(target.time for target in case.targets) == case.example.source.end - 0.5
    skeleton = read_benchmark(shared_data / "activitynet_entities", need_files=False)
    assert (skeleton.split, skeleton.has_truth) == ("test", False)
    for case in skeleton.cases:
        assert all(case.example.text[slice(*t.span)] == t.phrase for t in case.targets)
