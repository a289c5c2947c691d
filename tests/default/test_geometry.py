"""Position words, relations, instances and tiles, on boxes alone."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundling.backbones.tiles import tile_views, view_around
from groundling.methods.default.instances import find_instances
from groundling.methods.default.places import along, chance_of_rank, lies_towards
from groundling.methods.default.relations import between_fit, pair_fit, sole_owner


def squares(*centres, side=0.1):
    centres = np.array(centres, float)
    return np.concatenate([centres - side / 2, centres + side / 2], axis=1)


@given(st.lists(st.integers(1, 9), min_size=1, max_size=6, unique=True), st.data())
def test_an_ordinal_picks_that_box_from_either_side(columns, data):
    boxes = squares(*[(column / 10, 0.5) for column in columns], side=0.08)
    rank = data.draw(st.integers(1, len(columns)))
    for side, ordered in ("left", sorted(columns)), ("right", sorted(columns, reverse=True)):
        chances = chance_of_rank(rank, 1, along(side, boxes), boxes, np.ones(len(boxes)))
        assert [columns[i] for i in np.flatnonzero(chances > 0.5)] == [ordered[rank - 1]]


@given(st.lists(st.floats(0, 1), min_size=1, max_size=6))
def test_the_chance_of_a_rank_is_a_sum_over_which_peers_are_real(peers):
    boxes = squares(*[(0.1 + 0.15 * i, 0.5) for i in range(len(peers) + 1)], side=0.08)
    expected = np.zeros(len(boxes))
    for are_real in product([0, 1], repeat=len(peers)):
        expected[sum(are_real)] += np.prod(np.where(are_real, peers, 1 - np.array(peers)))
    row = along("left", boxes), boxes, np.array([*peers, 1])
    found = [chance_of_rank(rank + 1, 1, *row)[-1] for rank in range(len(boxes))]
    assert found == pytest.approx(expected, abs=0.01)
    assert chance_of_rank(1, 2, *row)[-1] == pytest.approx(expected[:2].sum(), abs=0.01)


def test_no_box_has_a_rank_past_the_last():
    boxes = squares((0.1, 0.5), (0.5, 0.5))
    assert chance_of_rank(999, 1, along("left", boxes), boxes, np.ones(2)).max() == 0


@pytest.mark.parametrize(
    ("columns", "expected"),
    [([0.1, 0.3, 0.8], [1, 1, 0]), ([0.6, 0.9], [1, 0]), ([0.8], [0]), ([0.1, 0.4], [1, 1])],
)
def test_those_on_the_left(columns, expected):
    boxes = squares(*[(column, 0.5) for column in columns])
    assert lies_towards("left", boxes, np.ones(len(boxes))).round().tolist() == expected


def test_a_helmet_has_one_wearer():
    people = np.array([[0.1, 0.2, 0.4, 0.9], [0.28, 0.1, 0.7, 0.9]])
    holds = pair_fit("has", people, np.array([[0.42, 0.1, 0.54, 0.2], [0.2, 0.2, 0.32, 0.3]]))
    assert (holds * sole_owner(holds, people, np.ones(2))).round().tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(("kind", "index"), [("left", 0), ("right", 1), ("above", 2), ("below", 3)])
def test_a_relation_favours_its_side_and_never_the_landmark(kind, index):
    boxes = squares((0.3, 0.5), (0.7, 0.5), (0.5, 0.3), (0.5, 0.7), (0.5, 0.5))
    fit = pair_fit(kind, boxes, boxes[4:])[:, 0]
    assert fit.argmax() == index
    assert fit[4] == 0


def test_between_needs_a_landmark_on_each_side():
    boxes = squares((0.1, 0.5), (0.5, 0.5), (0.9, 0.5))
    fit = between_fit(boxes, squares((0.3, 0.5)), squares((0.7, 0.5)))[:, 0, 0]
    assert fit[1] > 0.5
    assert max(fit[0], fit[2]) < 0.001


def test_instances_leave_out_groups_repeats_and_parts():
    group, repeat, part = [0.14, 0.45, 0.56, 0.55], [0.16, 0.45, 0.26, 0.55], [0.46, 0.46, 0.5, 0.5]
    boxes = np.concatenate([[group], squares((0.2, 0.5), (0.5, 0.5), (0.8, 0.5)), [repeat, part]])
    logits = np.array([3.0, 2.9, 2.8, 2.7, 2.6, 2.0])
    found = find_instances(boxes, logits, np.zeros(6, bool))
    assert np.flatnonzero(found.is_best).tolist() == [1, 2, 3]
    assert found.best[4:].tolist() == [1, 2]
    assert np.flatnonzero(found.is_group).tolist() == [0]


def test_two_detections_are_two_things_even_when_one_holds_the_other():
    boxes, logits = np.array([[0.1, 0.1, 0.9, 0.9], [0.4, 0.4, 0.7, 0.8]]), np.array([3.0, 2.5])
    assert find_instances(boxes, logits, np.ones(2, bool)).is_best.all()


@given(st.integers(1, 20_000), st.integers(1, 20_000), st.floats(0, 1), st.floats(0, 1))
def test_tiles_cover_the_photo_and_a_close_up_stays_inside(width, height, x, y):
    views = np.array(tile_views((width, height)))
    assert len(views) <= 16
    assert ((views[:, :2] <= (x, y)) & (views[:, 2:] + 1e-9 >= (x, y))).all(axis=1).any()
    x1, y1, x2, y2 = view_around(squares((x, y), side=0.01).clip(0, 1)[0], (width, height))
    assert 0 <= x1 <= x <= x2 + 1e-9 <= 1 + 2e-9
    assert 0 <= y1 <= y <= y2 + 1e-9 <= 1 + 2e-9


def test_a_thing_is_not_split_into_slices_that_score_less():
    boxes, logits = np.array([[0, 0, 9, 6], [0, 0, 3, 6], [6, 0, 9, 6.0]]), np.array([2, 0.5, 0.3])
    assert find_instances(boxes, logits, np.zeros(3, bool)).best.tolist() == [0, 0, 0]
    assert find_instances(boxes, logits, np.arange(3) > 0).is_group[0]
