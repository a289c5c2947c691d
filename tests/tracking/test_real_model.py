"""The shipped model on clips made from a teddy bear, cut out of a photo and moved about."""

import numpy as np
import pytest
from PIL import Image

from groundling.boxes import iou
from groundling.media.clips import stream_frames

SIDE = 150


@pytest.fixture(scope="module")
def stage(photos):
    """Makes a frame with a bear at each (x, y)."""
    bear = Image.open(photos / "baby-bear.jpg").crop((360, 128, 538, 306)).resize((SIDE, SIDE))
    lawn = Image.open(photos / "dog-human.jpg").crop((0, 560, 426, 640)).resize((640, 400))

    def frame(*places):
        picture = lawn.copy()
        for x, y in places:
            picture.paste(bear, (round(x), round(y)))
        return picture

    return frame


def overlap(match, x, y):
    return iou(np.array([match.box]), np.array([[x, y, x + SIDE, y + SIDE]], float))[0, 0]


@pytest.mark.parametrize("other_y", [230, 20], ids=["below it", "behind it"])
def test_the_bear_on_the_left_is_followed_past_its_twin(real_model, stage, other_y):
    xs = np.linspace(10, 480, 25)
    clip = [stage((490 - x, other_y), (x, 20)) for x in xs]
    matches = list(real_model.track(clip, "the teddy bear on the left", fps=10))
    assert [match.frame for match in matches] == list(range(25))
    assert {match.track_id for match in matches} == {1}
    assert min(overlap(match, xs[match.frame], 20) for match in matches) > 0.5


def test_the_twin_does_not_take_over_when_the_bear_leaves(real_model, stage):
    clip = [stage((460, 220), (120 - 25 * i, 40)) for i in range(25)]
    matches = list(real_model.track(clip, "the teddy bear on the left", fps=10))
    assert set(range(7)) <= {match.frame for match in matches} <= set(range(11))
    assert max(match.box[2] for match in matches) < 300


def test_a_bear_that_comes_twice_has_boxes_only_then(real_model, stage, photos):
    pizza = Image.open(photos / "pizza.jpg").resize((640, 400))
    clip = [stage()] * 6 + [stage((40, 60))] * 9 + [pizza] * 8 + [stage((400, 200))] * 7
    matches = list(real_model.track(clip + [stage()] * 7, "the teddy bear", fps=10))
    assert [match.frame for match in matches] == [*range(6, 15), *range(23, 30)]
    assert {match.track_id for match in matches} == {1}
    assert min(overlap(m, *((40, 60) if m.frame < 15 else (400, 200))) for m in matches) > 0.5


def test_a_plural_follows_both_bears(real_model, stage):
    clip = [stage((20 + 10 * i, 20), (460 - 10 * i, 230)) for i in range(9)]
    matches = list(real_model.track(clip, "teddy bears", fps=10))
    assert [match.frame for match in matches] == sorted([*range(9)] * 2)
    assert len({(match.track_id, match.box[1] < 150) for match in matches}) == 2


def test_no_box_stays_behind_on_the_path_when_a_real_dog_runs_off(real_model, shared_data):
    frames = stream_frames(shared_data / "everyday" / "dog.mp4", end=4.1)
    small = (frame.photo.pixels().reduce(2) for frame in frames)
    matches = list(real_model.track(small, "the dog"))
    shown = {match.frame for match in matches}
    assert shown >= {*range(60), *range(108, 122)}
    assert not shown & set(range(78, 97))  # the dog is out of the picture
    assert {match.track_id for match in matches} == {1}
