"""Runs that the first release wrote. version1/make.py says what the one here holds."""

import json
import shutil
from pathlib import Path

import pytest
from labelling.painted import PaintModel, contents

from groundling import GroundlingError
from groundling.labelling.review import Review
from groundling.labelling.run import label


@pytest.fixture
def run(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "version1/run.zip", tmp_path)
    return tmp_path / "run"


def annotations(folder):
    return json.loads((folder / "annotations.json").read_text())["annotations"]


def verdicts(review):
    return {x.id: x.decision.verdict for x in review.page() if x.decision}


def test_it_opens_with_every_decision_and_exports_what_it_did(run, tmp_path):
    made = json.loads((run / ".groundling/decisions.json").read_text())["decisions"]
    before = contents(run)
    review = Review(run)
    assert (len(review), review.classes) == (7, ["dog", "ship"])
    assert verdicts(review) == {id: verdict for id, (verdict, _) in made.items()}
    assert all(each.open().size == (200, 100) for each in review.pictures())
    for format in "coco", "yolo":
        review.export(format, tmp_path / "again")
    assert annotations(tmp_path / "again") == annotations(run)
    sides = {name: x for name, x in before.items() if name.startswith(("train", "val", "data."))}
    assert sides.items() <= contents(tmp_path / "again").items()
    assert (run / ".groundling/version-1/run.jsonl").read_bytes() == before[".groundling/run.jsonl"]


@pytest.mark.parametrize("shift", [0, 3])
def test_labelling_it_again_keeps_its_decisions_names_and_splits(run, tmp_path, shift):
    before = set(contents(run / "train")), set(contents(run / "val")), annotations(run)
    assert label(tmp_path / "data/captions.csv", run, model=PaintModel(shift=shift)).pictures == 7
    assert (set(contents(run / "train")), set(contents(run / "val"))) == before[:2]
    assert annotations(run)[:2] == before[2][:2] and len(annotations(run)) == len(before[2])
    assert {path.suffix for path in run.glob("JPEGImages/*")} == {".jpg"}


def test_its_edited_yolo_file_is_taken_in(run):
    (run / "val/labels/a.txt").write_text("0 0.2 0.3 0.2 0.4\n")
    Review(run).export("coco")
    assert [annotations(run)[0][key] for key in ("category_id", "bbox")] == [1, [20, 10, 40, 40]]


def test_pictures_come_from_the_originals_if_the_exports_are_gone(run, tmp_path):
    for folder in "images", "train", "val", "JPEGImages":
        shutil.rmtree(run / folder)
    stored = run / ".groundling/run.jsonl"
    stored.write_text(stored.read_text().replace("/moved", tmp_path.as_posix()))
    photos = [each for each in Review(run).pictures() if each.frame is None]
    assert [each.open().size for each in photos] == [(200, 100)] * 4


@pytest.mark.parametrize(
    ("name", "said", "decisions"),
    [
        ("run.jsonl", "which were recovered", 4),
        ("decisions.json", "The 2 decisions that can be read are kept", 2),
        ("answers.jsonl", "", 4),
    ],
)
def test_what_a_cut_file_still_tells_is_kept(run, capsys, name, said, decisions):
    path = run / ".groundling" / name
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    review = Review(run)
    assert said in capsys.readouterr().err
    assert (review.progress().pictures, review.decided) == (7, decisions)
    review.export("coco")
    assert len(list(run.glob("images/*"))) == len(list(run.glob("*/labels/*"))) == 7


def test_a_cut_ledger_does_not_stop_an_export(run, capsys):
    path = run / ".groundling/files.jsonl"
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    before = annotations(run)
    review = Review(run)
    assert "files.jsonl is damaged" in capsys.readouterr().err
    assert all(each.open().size == (200, 100) for each in review.pictures())
    assert annotations(review.export("coco", run.with_name("again")).parent) == before


def test_a_format_from_the_future_is_refused(run):
    path = run / ".groundling/run.jsonl"
    path.write_text(path.read_text().replace('"format_version": 1', '"format_version": 7'))
    with pytest.raises(GroundlingError, match="Upgrade groundling"):
        Review(run)
