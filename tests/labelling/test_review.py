import json
import random
from contextlib import suppress

import pytest
from labelling.painted import PaintModel, painted
from labelling.painted import exported as by_source

from groundling import GroundlingError
from groundling.labelling.review import Conflict, Review
from groundling.labelling.reviewed import read_reviewed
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
    painted(ship=(20, 10, 60, 50), storage_tank=(90, 10, 99, 50)).save(table.with_name("a.png"))
    assert len(exported(label(table, out, model=model).path)) == 3
    assert review.decided == 1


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
    for box in (5, 5, 5, 9), (1, 2, 3), (0, 0, float("nan"), 9), "abcd":
        with pytest.raises(GroundlingError, match="x1 < x2"):
            review.draw(1, "ship", box)
    with pytest.raises(GroundlingError, match="outside the picture"):
        review.draw(1, "ship", (300, 0, 400, 9))
    with pytest.raises(GroundlingError, match="no such picture"):
        review.draw(10**30, "ship", (0, 0, 9, 9))
    with pytest.raises(GroundlingError, match="needs a name"):
        review.rename_class("ship", " \n")
    with pytest.raises(GroundlingError, match="no class 'cat'"):
        review.merge_class("ship", "cat")
    assert not review.history() and review.classes == ["dog", "ship"]


def test_boxes_are_moved_renamed_drawn_and_removed(review, out):
    dog, small_ship, ship = review.page()
    review.edit(ship.id, box=(-5, 12.3, 70, 50))
    assert review.accept(ship.id).box == (0, 12.25, 70, 50)
    review.edit(dog.id, name="cat")
    review.reject(small_ship.id)
    drawn, slip = (review.draw(3, "dog", (1, 2, x2, 40)) for x2 in (30, 90))
    review.reject(slip.id)
    assert by_source(out) == {
        "a.png": [("ship", (0, 12.25, 70, 50))],
        "b.png": [("cat", (150, 60, 200, 100))],
        "empty.png": [("dog", (1, 2, 30, 40))],
    }
    assert review.classes == ["dog", "ship", "cat"] and not drawn.picture.unfound


def test_pictures_with_no_box_or_an_unfound_mention_are_reached(review):
    assert [each.source for each in review.pictures()] == ["empty.png", "b.png", "a.png"]
    for only in "empty", "unfound":
        assert [(x.source, x.unfound) for x in review.pictures(only=only)] == [
            ("empty.png", ("dog",))
        ]
    visited, picture = [], review.next_picture(2)
    while picture:
        visited.append(picture.source)
        review.accept_picture(picture.id)
        picture = review.next_picture(picture.id)
    assert visited == ["a.png", "empty.png", "b.png"]
    assert (review.progress().done, review.decided) == (3, 3)


def test_a_merged_class_is_listed_counted_and_exported_as_one(review, out):
    review.rename_class("dog", "ship")
    assert [item.name for item in review.page(name="ship")] == ["ship"] * 3
    assert [(x.name, x.number, x.undecided) for x in review.progress().classes] == [("ship", 1, 3)]
    assert {name for name, _ in by_source(out)["b.png"]} == {"ship"}


def test_undo_takes_back_the_last_action_and_not_an_older_decision(review):
    first, second, _ = (item.id for item in review.page())
    review.accept(first)
    review.accept(second)
    review.reject(first)
    assert review.undo().boxes == [first]
    assert [review.item(id).decision.verdict for id in (first, second)] == ["accept", "accept"]


def state(review):
    pictures = review.pictures()
    boxes = {(x.id, x.name, x.box, x.decision) for each in pictures for x in review.items(each.id)}
    return boxes, {(x.id, x.is_done) for x in pictures}, review.progress().classes


@pytest.mark.parametrize("seed", range(4))
def test_any_actions_undo_and_redo_exactly_and_the_counts_stay_true(review, seed):
    pick = random.Random(seed).choice
    names, states = ["dog", "ship", "cat", "cow"], [state(review)]
    actions = [
        lambda id: review.accept(id),
        lambda id: review.reject(id),
        lambda id: review.undo(id),
        lambda id: review.pick(id, 0),
        lambda id: review.edit(id, box=(1, 1, pick([20, 30]), 20), name=pick(names)),
        lambda id: review.draw(pick([1, 2, 3]), pick(names), (5, 5, 50, 50)),
        lambda id: review.decide(accept=[id], reject=[pick(review.page()).id]),
        lambda id: review.accept_picture(pick([1, 2, 3])),
        lambda id: review.rename_class(pick(names), pick(names)),
        lambda id: review.drop_class(review.item(id).name) if len(review.classes) > 1 else None,
    ]
    while len(states) < 20 and len(review):
        with suppress(GroundlingError):
            pick(actions)(pick(review.page()).id)
        if len(review.history()) == len(states):
            states.append(state(review))
        boxes = states[-1][0]
        assert (len(review), review.decided) == (len(boxes), sum(bool(x[3]) for x in boxes))
    for earlier in reversed(states[:-1]):
        assert review.undo() and state(review) == earlier
    assert review.undo() is None
    for later in states[1:]:
        assert review.redo() and state(review) == later
    assert review.redo() is None


def test_a_change_that_was_not_seen_is_a_conflict(review, out):
    first, second, _ = review.page()
    other = Review(out, author="other", seen=review.progress().revision)
    review.reject(first.id)
    for stale in lambda: other.accept(first.id), lambda: other.accept_picture(first.picture.id):
        with pytest.raises(Conflict):
            stale()
    other.accept(second.id)
    other.reject(second.id)
    Review(out, author="third").accept(first.id)
    with pytest.raises(Conflict, match="cannot be undone"):
        review.undo()
    assert [x.decision.verdict for x in review.page(0, 2)] == ["accept", "reject"]
    assert review.undo() is None


def test_training_gets_only_what_a_person_vouched_for(review, out):
    dog, small_ship, ship = review.page()
    assert not list(read_reviewed(out))
    review.edit(dog.id, name="ship")
    review.reject(ship.id)
    review.draw(ship.picture.id, "dog", (1, 2, 30, 40))
    review.accept_picture(ship.picture.id)
    whole, partial = read_reviewed(out)
    assert [(x.name, x.box) for x in whole.positives] == [("dog", (1, 2, 30, 40))]
    assert [(x.name, x.box) for x in whole.rejected] == [("ship", ship.box)]
    assert [(x.name, x.box) for x in partial.positives] == [("ship", dog.box)]
    assert [(x.name, x.box) for x in partial.rejected] == [("dog", dog.box)]
    assert whole.is_complete and not partial.is_complete and not partial.complete_for
    review.edit(small_ship.id, name="cat")
    whole, _ = read_reviewed(out)
    assert (whole.complete_for, whole.is_complete) == ({"dog", "ship"}, False)
