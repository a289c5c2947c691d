import numpy as np
import pytest

from groundling.labelling.classes import Question
from groundling.labelling.rule import as_labels, choose_boxes
from groundling.methods.ranking import Ranking

BEST, APART, OVERLAPPING, SPECK = (0, 0, 40, 40), (50, 0, 90, 40), (20, 0, 60, 40), (95, 0, 99, 4)


def ranking(boxes, scores):
    boxes = np.array(boxes, float).reshape(-1, 4)
    return Ranking(boxes, np.array(scores, float), boxes)


@pytest.mark.parametrize(
    ("box", "count", "is_kept"),
    [(APART, None, True), (APART, 1, False), (OVERLAPPING, None, False), (SPECK, None, False)],
)
def test_repeats_specks_and_uncounted_boxes_need_more_evidence(box, count, is_kept):
    def second_is_kept(score):
        question = Question("ship", "ship", True, count)
        return choose_boxes(question, [ranking([BEST, box], [0.9, score])], 0.35)[0][1]

    assert second_is_kept(0.3) == is_kept
    assert second_is_kept(0.85) and not second_is_kept(0.001)


def test_a_method_that_does_not_know_the_class_gives_no_label():
    nothing = ranking([], [])
    (mask,) = choose_boxes(Question("ship", "ship", True), [nothing], 0.0)
    assert as_labels("ship", nothing, mask, (100, 50)) == []


def test_runners_up_start_with_other_boxes_on_the_same_thing():
    ranked = ranking([BEST, APART, OVERLAPPING], [0.9, 0.2, 0.1])
    (label,) = as_labels("ship", ranked, np.array([True, False, False]), (100, 50))
    assert label.runners_up == ((OVERLAPPING, 0.1), (APART, 0.2))


@pytest.mark.parametrize(
    ("best", "any_mentioned", "kept"), [(0.6, False, 2), (0.6, True, 0), (0.9, True, 2)]
)
def test_a_class_that_the_captions_pass_over_needs_one_clear_box(best, any_mentioned, kept):
    found = ranking([BEST, APART], [best, 0.4])
    assert choose_boxes(Question("ship", "ship"), [found], 0.35, any_mentioned)[0].sum() == kept


@pytest.mark.parametrize(("count", "kept"), [(1, 1), (None, 2), (3, 3)])
def test_a_caption_vouches_for_as_many_faint_boxes_as_it_speaks_of(count, kept):
    boxes = [(50 * place, 0, 50 * place + 40, 40) for place in range(4)]
    faint = ranking(boxes, [0.2, 0.18, 0.15, 0.12])
    (mask,) = choose_boxes(Question("ship", "ship", True, count), [faint], 0.35)
    assert mask.tolist() == [place < kept for place in range(4)]
