"""The arguments of `find` and `ground`."""

import numpy as np
import pytest
from PIL import Image

from groundling import GroundlingError

BOXES = [(1.25, 2.5, 40.125, 50), (60, 10, 120, 90), (10, 60, 50, 95)]


@pytest.fixture
def photo(blocks):
    return blocks.with_name("00.png")


def test_a_path_an_image_and_an_array_are_one_photo(tiny_model, photo):
    image = Image.open(photo)
    forms = [photo, str(photo), image, np.asarray(image)]
    answers = [tiny_model.find(form, "the ship", threshold=0, top_k=3) for form in forms]
    assert answers == [answers[0]] * 4


@pytest.mark.parametrize("text", ["the ship", "ships"])
def test_top_k_gives_distinct_boxes_best_first(tiny_model, photo, text):
    matches = tiny_model.find(photo, text, threshold=0, top_k=3)
    scores = [match.score for match in matches]
    assert len({match.box for match in matches}) == 3
    assert all(0 <= score <= 1 for score in scores)
    if text == "ships":  # instances come by their fit, and referents by which is likely meant
        assert scores == sorted(scores, reverse=True)
    assert matches[0] == tiny_model.find(photo, text, threshold=0)[0]
    assert all(0 <= m.box[0] < m.box[2] <= 128 and 0 <= m.box[1] < m.box[3] <= 96 for m in matches)


@pytest.mark.parametrize("text", ["the ship", "ships"])
@pytest.mark.parametrize(
    "given",
    [BOXES, BOXES[:1], [(-20, -20, 50, 50), (100, 60, 400, 300)]],
    ids=["inside", "one", "overhanging"],
)
def test_candidates_come_back_exactly(tiny_model, photo, text, given):
    matches = tiny_model.find(photo, text, candidates=given, threshold=0, top_k=9)
    assert sorted(match.box for match in matches) == sorted(given)


def test_the_order_of_candidates_changes_nothing(tiny_model, photo):
    forwards, backwards = (
        tiny_model.find(photo, "the ship", candidates=given, threshold=0, top_k=3)
        for given in (BOXES, np.array(BOXES[::-1]))
    )
    assert [match.box for match in forwards] == [match.box for match in backwards]


def test_no_candidates_give_no_match(tiny_model, photo):
    assert tiny_model.find(photo, "the ship", candidates=[], threshold=0) == []


@pytest.mark.parametrize(
    "options",
    [
        {"candidates": [1, 2, 3]},
        {"candidates": [(50, 50, 10, 10)]},
        {"candidates": [(0, 0, 10, np.nan)]},
        {"candidates": [(0, 0, 10, 10), (1, 2)]},
        {"candidates": "all"},
        {"candidates": BOXES * 2000},
        {"top_k": 0},
        {"threshold": -0.1},
    ],
    ids=lambda options: str(options)[:40],
)
def test_bad_arguments_are_refused(tiny_model, photo, options):
    with pytest.raises(GroundlingError):
        tiny_model.find(photo, "the ship", **options)


def test_spans_are_the_callers_own_phrases(tiny_model, photo):
    caption = "A St. Bernard sleeps under the café table."
    spans = [(27, 41), (2, 13), (14, 20)]
    matches = tiny_model.ground(photo, caption, spans=spans, threshold=0)
    assert list({match.span: match.text for match in matches}.items()) == [
        ((27, 41), "the café table"),
        ((2, 13), "St. Bernard"),
        ((14, 20), "sleeps"),
    ]
    assert tiny_model.ground(photo, caption, spans=[]) == []


@pytest.mark.parametrize("span", [(3, 3), (5, 2), (0, 99), (-1, 3), (1, 2), (0.0, 1.0), (1,)])
def test_a_bad_span_is_refused(tiny_model, photo, span):
    with pytest.raises(GroundlingError, match="span"):
        tiny_model.ground(photo, "A ship.", spans=[span])


@pytest.mark.parametrize("size", [(1, 1), (2000, 1), (1, 2000)])
def test_a_photo_of_any_shape_gets_a_box_inside_it(tiny_model, size):
    (match,) = tiny_model.find(Image.new("RGB", size), "the ship", threshold=0)
    assert 0 <= match.box[0] < match.box[2] <= size[0]
    assert 0 <= match.box[1] < match.box[3] <= size[1]
