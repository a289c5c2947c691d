import json

import pytest
from labelling.painted import PaintModel, painted

from groundling import GroundlingError
from groundling.labelling.review import Review
from groundling.labelling.run import label


@pytest.fixture
def review(table, out, model):
    label(table, out, model=model)
    return Review(out)


def exported(path):
    return [each["bbox"] for each in json.loads(path.read_text())["annotations"]]


def test_boxes_come_least_certain_first(review):
    assert (len(review), review.classes) == (3, ["dog", "ship"])
    assert [item.label.score for item in review.page()] == [0.6, 0.6, 1.0]
    (last,) = review.page(2, 10)
    assert (last.picture.source, last.label.name) == ("a.png", "ship")
    assert last.picture.open().size == (200, 100)
    assert last.label.runners_up == (((0, 0, 10, 10), 0.01),)


def test_decisions_survive_a_restart_and_a_rerun(review, table, out, tmp_path):
    dog, small_ship, ship = (item.id for item in review.page())
    review.reject(dog)
    review.pick(small_ship, 0)
    assert [item.id for item in review.page(undecided=True)] == [ship]
    review.accept(ship)
    left = [[20, 10, 40, 40], [0, 0, 10, 10]]
    assert exported(Review(out).export("coco", tmp_path / "copy")) == left

    assert exported(label(table, out, model=PaintModel(changed=True)).path) == left
    assert [item.decision.verdict for item in Review(out).page()] == ["reject", "pick", "accept"]
    review.undo(dog)
    assert review.decided == 2
    review.export("yolo")
    assert len(exported(out / "annotations.json")) == 3


def test_a_decision_does_not_pass_to_another_photo_of_that_name(review, table, out, model):
    review.reject(review.page()[-1].id)
    painted(ship=(20, 10, 60, 50), dog=(90, 10, 99, 50)).save(table.with_name("a.png"))
    with pytest.raises(GroundlingError, match="changed after it was labelled"):
        review.export("voc")
    assert len(exported(label(table, out, model=model).path)) == 3
    assert review.decided == 0


def test_two_reviewers_keep_each_others_decisions(review, out):
    other = Review(out)
    first, second, _ = review.page()
    review.accept(first.id)
    other.reject(second.id)
    assert Review(out).decided == 2


def test_mistakes_get_a_clear_refusal(review, tmp_path):
    with pytest.raises(GroundlingError, match="no finished run"):
        Review(tmp_path)
    with pytest.raises(GroundlingError, match="no such box"):
        review.accept("é")
    with pytest.raises(GroundlingError, match="no runner-up"):
        review.pick(review.page()[0].id, -1)
