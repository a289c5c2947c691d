import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from labelling.painted import PaintModel, write_table
from masks.bright import lit, overlap, rings, with_bright_masks
from pycocotools.coco import COCO

import groundling
from groundling import GroundlingError
from groundling.labelling.review import Review

SIZE, SHIP, OTHER = (200, 100), (20, 10, 90, 70), (120, 30, 180, 90)


@pytest.fixture
def model():
    return with_bright_masks(PaintModel())


@pytest.fixture
def table(tmp_path):
    """The model finds the red ring, and not the blue one."""
    picture = rings(SIZE, SHIP)
    picture.paste(rings(SIZE, OTHER, colour="blue").crop(OTHER), OTHER)
    (tmp_path / "data").mkdir()
    picture.save(tmp_path / "data/a.png")
    return write_table(tmp_path / "data/captions.csv", [("a.png", "a ship")])


@pytest.fixture
def review(table, model, tmp_path):
    groundling.label(table, tmp_path / "run", model=model, classes=["ship"], masks=True)
    return Review(tmp_path / "run", model=model)


def exported(review):
    dataset = COCO(review.export("coco"))
    return [dataset.annToMask(each) > 0 for each in dataset.anns.values()]


def is_ring(mask, box):
    return overlap(mask, lit(rings(SIZE, box))) > 0.95


def test_a_labelled_run_exports_its_masks_without_a_model(review, monkeypatch):
    monkeypatch.delattr("groundling.model.load")
    (mask,) = exported(Review(review.folder))
    assert is_ring(mask, SHIP)
    for format in "yolo", "voc", "label-studio", "jsonl":
        assert Review(review.folder).export(format).exists()


def test_a_mask_follows_its_box_through_edit_undo_and_rerun(review, table, model):
    (item,) = review.page()
    moved = review.edit(item.id, box=OTHER)
    assert is_ring(review.masks(item.picture.id)[moved.box].array(), OTHER)
    review.undo()
    assert is_ring(*exported(review), SHIP)
    review.redo()
    groundling.label(table, review.folder, model=model)  # which remembers `masks`
    assert is_ring(exported(review)[0], OTHER)


def test_masks_can_be_added_to_a_run_and_left_out_again(table, model, tmp_path):
    for masks in None, True, False:
        found = groundling.label(
            table, tmp_path / "run", model=model, classes=["ship"], masks=masks
        )
        (annotation,) = json.loads(found.path.read_text())["annotations"]
        assert ("segmentation" in annotation) == bool(masks)


def test_a_click_adds_the_thing_under_it(review):
    item = review.click(1, "buoy", (125, 60))
    assert item.name == "buoy" and item.box == pytest.approx(OTHER, abs=2)
    assert is_ring(exported(review)[1], OTHER)
    for point, cause in [((105, 5), "Nothing stands out"), ((201, 5), "within"), ("x", "within")]:
        with pytest.raises(GroundlingError, match=cause):
            review.click(1, "buoy", point)


def test_outlines_edited_in_yolo_files_are_taken_in(review):
    (item,) = review.page()
    review.edit(item.id, box=(5, 5, 110, 95))  # far larger than its outline
    file = next(review.export("yolo").parent.glob("*/labels/a.txt"))
    file.write_text(file.read_text() + "0 0.6 0.1 0.9 0.1 0.6 0.9\n")
    ring, triangle = exported(review)
    assert is_ring(ring, SHIP) and review.item(item.id).box == (5, 5, 110, 95)
    assert triangle.sum() == pytest.approx(60 * 80 / 2, rel=0.03)

    file.write_text(file.read_text().splitlines()[1] + "\n")
    assert np.array_equal(*exported(review), triangle)


@pytest.mark.parametrize("counts", ["", "0", "é", "oooo", "0oooooooooooooooo1", b"12", "0N"])
def test_a_damaged_mask_is_made_again(review, counts):
    with closing(sqlite3.connect(review.folder / ".groundling/run.sqlite")) as db, db:
        db.execute("update masks set counts = ?", [counts])
    assert is_ring(*exported(review), SHIP)


def test_eval_scores_the_top_mask_where_the_truth_has_outlines(model, tmp_path):
    from groundling.datasets.truth import read_benchmark
    from groundling.evaluation.masks import judge_mask
    from groundling.evaluation.outcomes import Answer
    from groundling.evaluation.scoring import score

    rings(SIZE).save(tmp_path / "a.png")  # all black, so a mask is its box
    square, far = [0, 0, 40, 0, 40, 40, 0, 40], [100, 0, 110, 0, 110, 10]
    outlines = [
        [[square]],
        [[[0, 0, 20, 0, 20, 40, 0, 40]]],
        [[far]],
        None,
        [square],
        [[[1, 2, 3]]],
    ]
    rows = [
        {"file_name": "a.png", "text": "x", "truth": [{"boxes": [[0, 0, 40, 40]], "polygons": its}]}
        for its in outlines
    ]
    (tmp_path / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    report = score(
        read_benchmark(tmp_path / "test.jsonl"),
        lambda _: [Answer(np.array([[0, 0, 40, 40.0]]), np.ones(1))],
        judge_mask=lambda outcome: judge_mask(model, outcome),
    )
    assert [each.mask_overlap for each in report.outcomes] == [1, 0.5, 0, None]
    assert report.overall.mask_iou == 0.5 and "Mean mask IoU" in str(report)
    assert "polygons" in report.skipped[0].reason
