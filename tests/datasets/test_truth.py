import json

import pytest

from groundling.datasets import read_dataset
from groundling.datasets.truth import read_benchmark, true_candidates
from groundling.errors import GroundlingError

MUG = {"phrase": "mug", "span": [3, 6], "class": "cup", "boxes": [[9, 9, 20, 20], [1, 2, 3, 4]]}


def manifest(*rows):
    keys = ("file_name", "text", "truth")
    return "\n".join(json.dumps(dict(zip(keys, row, strict=False))) for row in rows)


def test_manifest_targets_and_coverage(tmp_path, put):
    put("a.jpg")
    put("a.mp4", b"")
    dog = {"phrase": "dog", "frame": 0, "boxes": [[0, 0, 5, 5]]}
    rows = [("a.jpg", "a  mug", [MUG]), ("gone.jpg", "a  mug", [MUG]), ("a.mp4", "dog", [dog])]
    put("test.jsonl", manifest(*rows))
    benchmark = read_benchmark(tmp_path)
    assert (benchmark.split, benchmark.protocol, benchmark.has_truth) == ("test", "manifest", True)
    photo, clip = benchmark.cases
    (target,) = photo.targets
    assert photo.example.text[slice(*target.span)] == "mug"
    assert (target.label, target.boxes.tolist()) == ("cup", MUG["boxes"])
    assert clip.targets[0].frame == 0
    assert (len(benchmark.missing), benchmark.skipped) == (1, [("gone.jpg", "no such file")])


@pytest.mark.parametrize(
    "fault",
    [
        {"boxes": [[1, 2, 3]]},
        {"boxes": [[9, 9, 2, 2]]},
        {"boxes": None},
        {"span": [3, 99]},
        {"frame": -1},
        {"phrase": 7},
    ],
)
def test_unsound_truth_is_listed(put, fault):
    put("a.jpg")
    table = put("a.jsonl", manifest(("a.jpg", "my mug", [MUG]), ("a.jpg", "my mug", [MUG | fault])))
    benchmark = read_benchmark(table)
    assert (len(benchmark.cases), len(benchmark.skipped)) == (1, 1)


def test_candidates_are_a_sorted_union_under_the_datasets_names(put):
    put("a.jpg")
    other = {"phrase": "bus", "boxes": [[5, 5, 8, 8], [1, 2, 3, 4]]}
    table = put("a.jsonl", manifest(("./a.jpg", "my mug", [MUG]), ("a.jpg", "bus", [other])))
    name = read_dataset(table).examples[0].source.name
    assert true_candidates(table)[name].tolist() == [[1, 2, 3, 4], [5, 5, 8, 8], [9, 9, 20, 20]]


def test_a_manifest_without_truth_is_refused(put):
    put("a.jpg")
    for read in (read_benchmark, true_candidates):
        with pytest.raises(GroundlingError, match="true boxes"):
            read(put("a.jsonl", manifest(("a.jpg", "a mug"))))
