"""The model is asked as often as the scene needs, and nothing is lost by asking less."""

from types import SimpleNamespace

import numpy as np
import pytest
from tracking.scenes import COLOURS, SquareFinder, overlap, scene, track_clip

TEXTS = ["the red square", "red squares"]


def track(clip, text, effort="normal"):
    """The matches, and how many looks they took. Frames come ten a second."""
    model = SquareFinder()
    model.effort = effort
    return list(track_clip(model, clip, text, fps=10)), len(model.sizes_seen)


def frames_of(matches):
    return [match.frame for match in matches]


@pytest.mark.parametrize("text", [*TEXTS, "the green square"])
@pytest.mark.parametrize("source", [list, iter], ids=["recorded", "live"])
def test_a_still_scene_gets_a_look_every_few_seconds_despite_noise(text, source):
    random = np.random.default_rng(0)
    noisy = [scene(("red", 50, 50)) + random.integers(16, size=(192, 320, 1)) for _ in range(3)]
    matches, looks = track(source(noisy[i % 3].astype(np.uint8) for i in range(90)), text)
    assert frames_of(matches) == ([] if "green" in text else list(range(90)))
    assert 2 <= looks <= 3


@pytest.mark.parametrize("text", TEXTS)
def test_steady_motion_gets_few_looks_and_best_effort_gets_many(text):
    clip = [scene(("red", 5 * i, 50)) for i in range(49)]
    for effort, expected in ("normal", 4), ("best", 25):
        matches, looks = track(clip, text, effort)
        assert looks == expected
        assert frames_of(matches) == list(range(49))
        assert min(overlap(match, 5 * match.frame, 50) for match in matches) > 0.85


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("first", [3, 6, 9])
@pytest.mark.parametrize("side", [5, 40])
def test_a_brief_visit_between_two_routine_looks_is_found(text, first, side):
    clip = [scene(("blue", 5 * i, 140)) for i in range(20)]  # so that the scene is never still
    for frame in clip[first : first + 4]:
        frame[30 : 30 + side, 200 : 200 + side] = COLOURS["red"]
    matches, _ = track(clip, text)
    assert frames_of(matches) == list(range(first, first + 4))
    for match in matches:
        assert match.box == pytest.approx((200, 30, 200 + side, 30 + side), abs=1)


@pytest.mark.parametrize("text", TEXTS)
def test_a_brief_absence_between_two_routine_looks_has_no_boxes(text):
    visible = [*range(6), *range(11, 20)]
    matches, _ = track([scene(*[("red", 5 * i, 50)] * (i in visible)) for i in range(20)], text)
    assert frames_of(matches) == visible


@pytest.mark.parametrize("text", TEXTS)
def test_a_thing_that_outruns_its_template_is_looked_at_on_every_keyframe(text):
    xs = [10, 200, 90, 270, 20]
    matches, looks = track([scene(("red", xs[i // 4], 50)) for i in range(17)], text)
    assert looks == 5
    assert frames_of(matches) == list(range(17))
    assert min(overlap(match, xs[match.frame // 4], 50) for match in matches) > 0.85


def test_a_thing_that_fades_into_another_colour_is_dropped_on_time():
    red, blue = scene(("red", 50, 50)), scene(("blue", 50, 50))
    clip = [(red + (blue - red.astype(float)) * i / 99).astype(np.uint8) for i in range(100)]
    matches, _ = track(clip, "the red square")  # the model stops seeing red at frame 22
    assert set(range(22)) <= set(frames_of(matches)) <= set(range(46))


@pytest.mark.parametrize(("source", "sizes"), [(list, [3, 4, 3]), (iter, [])])
def test_a_gpu_gets_batches_of_recorded_keyframes_and_the_boxes_stay_the_same(source, sizes):
    clip = [scene(("red", 5 * i, 50)) for i in range(21)]
    model, batches = SquareFinder(), []
    model.effort, model.encoder = "best", SimpleNamespace(runtime=SimpleNamespace(batch_size=4))
    model.ranker = SimpleNamespace(prefetch=lambda photos, _: batches.append(len(photos)))
    matches = list(track_clip(model, source(clip), "the red square", fps=10))
    assert matches == track(clip, "the red square", "best")[0]
    assert batches == sizes
