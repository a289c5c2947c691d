"""Properties of box geometry and of pooling, against pixels counted one by one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundling.backbones.pooling import patch_weights
from groundling.boxes import area, iou, suppress_overlaps

SIDE = 12


def box_arrays(edge, most):
    pair = st.tuples(edge, edge).map(sorted)
    box = st.tuples(pair, pair).map(lambda sides: np.array(sides).T.ravel())
    return st.lists(box, max_size=most).map(lambda rows: np.array(rows, float).reshape(-1, 4))


whole_boxes = box_arrays(st.integers(0, SIDE), 8)
shares = box_arrays(st.floats(0, 1, width=32), 4).filter(len).map(lambda b: b.astype(np.float32))
cells = st.integers(1, 20)


def pixels(box):
    x1, y1, x2, y2 = map(int, box)
    return {(x, y) for x in range(x1, x2) for y in range(y1, y2)}


@given(whole_boxes, whole_boxes)
def test_area_and_iou_count_pixels(first, second):
    assert area(first).tolist() == [len(pixels(box)) for box in first]
    expected = [
        len(pixels(a) & pixels(b)) / max(len(pixels(a) | pixels(b)), 1)
        for a in first
        for b in second
    ]
    assert iou(first, second).shape == (len(first), len(second))
    assert iou(first, second).ravel() == pytest.approx(expected)


@given(whole_boxes, whole_boxes)
def test_iou_is_the_same_in_shares_as_in_pixels(first, second):
    size = np.array([4000, 300, 4000, 300])
    assert iou(first / size, second / size) == pytest.approx(iou(first, second))


@given(whole_boxes, st.floats(0, 1), st.integers(0, 8), st.data())
def test_suppression_drops_exactly_the_repeats_of_a_better_box(boxes, max_iou, limit, data):
    scores = np.array([data.draw(st.integers(0, 3)) for _ in boxes], float)
    expected = []
    for index in sorted(range(len(boxes)), key=lambda at: -scores[at]):
        if all(iou(boxes, boxes)[index, better] <= max_iou for better in expected):
            expected.append(index)
    assert suppress_overlaps(boxes, scores, max_iou) == expected
    assert suppress_overlaps(boxes, scores, max_iou, limit) == expected[:limit]


@given(shares, cells, cells)
def test_patch_weights_are_a_distribution_over_the_boxs_own_patches(boxes, rows, columns):
    weights = patch_weights(boxes, rows, columns).reshape(-1, rows, columns)
    assert (weights >= 0).all()
    assert weights.sum(axis=(1, 2)) == pytest.approx(1, abs=1e-5)
    slack = 2e-4  # a box of no size is widened a little
    for (x1, y1, x2, y2), grid in zip(boxes, weights, strict=True):
        row, column = grid.nonzero()
        assert x1 - slack <= (column.min() + 1) / columns and column.max() / columns <= x2 + slack
        assert y1 - slack <= (row.min() + 1) / rows and row.max() / rows <= y2 + slack


@given(whole_boxes.filter(lambda boxes: len(boxes) and area(boxes).all()), cells, cells)
def test_patch_weights_mirror_and_turn_with_the_box(boxes, rows, columns):
    boxes = boxes / SIDE
    weights = patch_weights(boxes, rows, columns).reshape(-1, rows, columns)
    mirrored = patch_weights(boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [1, 0, 1, 0], rows, columns)
    turned = patch_weights(boxes[:, [1, 0, 3, 2]], columns, rows)
    assert np.allclose(mirrored.reshape(weights.shape), weights[:, :, ::-1], atol=1e-6)
    assert np.allclose(turned.reshape(-1, columns, rows), weights.transpose(0, 2, 1), atol=1e-6)


def test_patch_weights_peak_at_the_centre():
    # Thirds of the box lie 0 and 4/3 standard deviations from its centre.
    side = np.exp(-0.5 * (4 / 3) ** 2)
    weights = patch_weights(np.array([[0, 0, 0.75, 0.5]]), rows=2, columns=4)[0]
    assert weights == pytest.approx(np.array([side, 1, side, 0, 0, 0, 0, 0]) / (1 + 2 * side))
