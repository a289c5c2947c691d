"""Position words, relations, instances and tiles, on boxes alone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundling.backbones.tiles import tile_views, view_around
from groundling.language import Place
from groundling.methods.default.instances import distinct_instances
from groundling.methods.default.places import place_cue
from groundling.methods.default.relations import between_fit, pair_fit
from groundling.methods.default.settings import Settings


def squares(*centres, side=0.1):
    centres = np.array(centres, float)
    return np.concatenate([centres - side / 2, centres + side / 2], axis=1)


@given(st.lists(st.integers(1, 9), min_size=1, max_size=6, unique=True), st.data())
def test_an_ordinal_picks_that_box_from_either_side(columns, data):
    boxes = squares(*[(column / 10, 0.5) for column in columns], side=0.08)
    rank = data.draw(st.integers(1, len(columns)))
    for side, ordered in ("left", sorted(columns)), ("right", sorted(columns, reverse=True)):
        cue = place_cue([Place(side, rank)], boxes, np.ones(len(boxes)), Settings())
        assert columns[cue.argmax()] == ordered[rank - 1]


def test_things_of_another_kind_are_not_counted():
    boxes, peers = squares((0.1, 0.5), (0.3, 0.5), (0.5, 0.5), (0.7, 0.5)), np.array([1, 0, 1, 1])
    cue = place_cue([Place("left", 3)], boxes, peers, Settings())
    assert cue.argmax() == 3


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
    assert fit[0] == fit[2] == 0


def test_instances_leave_out_groups_repeats_and_parts():
    group, repeat, part = [0.1, 0.4, 0.9, 0.6], [0.16, 0.45, 0.26, 0.55], [0.46, 0.46, 0.5, 0.5]
    boxes = np.concatenate([[group], squares((0.2, 0.5), (0.5, 0.5), (0.8, 0.5)), [repeat, part]])
    logits = np.array([3.0, 2.9, 2.8, 2.7, 2.6, 2.0])
    assert distinct_instances(boxes, logits, np.zeros(6, bool)) == [1, 2, 3]


@given(st.integers(1, 20_000), st.integers(1, 20_000), st.floats(0, 1), st.floats(0, 1))
def test_tiles_cover_the_photo_and_a_close_up_stays_inside(width, height, x, y):
    views = np.array(tile_views((width, height)))
    assert len(views) <= 16
    assert ((views[:, :2] <= (x, y)) & (views[:, 2:] + 1e-9 >= (x, y))).all(axis=1).any()
    x1, y1, x2, y2 = view_around(squares((x, y), side=0.01).clip(0, 1)[0], (width, height))
    assert 0 <= x1 <= x <= x2 + 1e-9 <= 1 + 2e-9
    assert 0 <= y1 <= y <= y2 + 1e-9 <= 1 + 2e-9
