"""What the tracker makes of a model whose answers on single frames are exact."""

import gc
import tracemalloc
from dataclasses import replace
from itertools import count, islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from media.numbered_clips import write_clip
from PIL import Image
from tracking.scenes import COLOURS, HEIGHT, SIDE, WIDTH, SquareFinder, overlap, scene, track_clip

from groundling.errors import GroundlingError
from groundling.media.clips import ClipFrame
from groundling.media.photos import open_photo
from groundling.tracking import track_texts
from groundling.tracking.segments import Thumbnail


def track(frames, text, **options):
    return list(track_clip(SquareFinder(), frames, text, **options))


def frames_of(matches):
    return [match.frame for match in matches]


def ids_of(matches):
    return {match.track_id for match in matches}


def test_boxes_between_looks_follow_a_curve():
    route = [(20 + 4 * i, 76 + 60 * np.sin(i / 6)) for i in range(60)]
    matches = track([scene(("red", *at)) for at in route], "the red square")
    assert frames_of(matches) == list(range(60))
    assert min(overlap(match, *at) for match, at in zip(matches, route, strict=True)) > 0.75
    assert [match.time for match in matches] == pytest.approx(np.arange(60) / 30, abs=1e-6)


@pytest.mark.parametrize(
    ("other", "other_y"), [("blue", 130), ("red", 130), ("blue", 60), ("red", 60)]
)
@pytest.mark.parametrize("frames", [50, 73, 90])
def test_the_one_on_the_left_is_still_followed_on_the_right(other, other_y, frames):
    xs = np.linspace(10, 270, frames)
    clip = [scene((other, 280 - x, other_y), ("red", x, 60)) for x in xs]
    matches = track(clip, "the square on the left")
    assert frames_of(matches) == list(range(frames))
    assert ids_of(matches) == {1}
    apart = [m for m in matches if abs(2 * xs[m.frame] - 280) > 2 * SIDE]
    assert min(overlap(match, xs[match.frame], 60) for match in apart) > 0.6


def test_a_thing_that_passes_behind_another_keeps_its_identity():
    xs = np.linspace(10, 270, 100)
    matches = track([scene(("red", x, 60), ("blue", 140, 60)) for x in xs], "the left square")
    assert ids_of(matches) == {1}
    assert overlap(matches[-1], 270, 60) > 0.9


@pytest.mark.parametrize("text", ["the red square", "the red square on the left", "red squares"])
def test_a_thing_seen_in_two_stretches_has_boxes_there_and_nowhere_else(text):
    visible = [*range(17, 53), *range(101, 130)]
    clip = [scene(("blue", 200, 140), *[("red", 10 + i, 30)] * (i in visible)) for i in range(170)]
    matches = track(clip, text)
    assert frames_of(matches) == visible
    assert ids_of(matches) == {1}
    assert min(overlap(match, 10 + match.frame, 30) for match in matches) > 0.75
    assert min(match.score for match in matches) >= SquareFinder.threshold


@pytest.mark.parametrize("other", ["blue", "red"])
def test_the_one_left_behind_does_not_take_over(other):
    clip = [scene((other, 250, 130), ("red", 100 - 4 * i, 30)) for i in range(120)]
    matches = track(clip, "the square on the left")
    assert set(range(26)) <= set(frames_of(matches)) <= set(range(35))


def test_a_better_fit_that_arrives_late_replaces_a_poor_one():
    class Lenient(SquareFinder):
        def rank(self, photo, phrases):
            (ranking,) = super().rank(photo, phrases)
            is_square = ranking.boxes[:, 2] > 8
            if ranking.scores[0] < self.threshold:  # no red one, so the blue one will do
                return [type(ranking)(ranking.boxes[is_square], np.array([0.4]), ranking.boxes)]
            return [ranking]

    clip = [scene(("blue", 250, 130), *[("red", 30, 30)] * (i >= 60)) for i in range(180)]
    matches = list(track_clip(Lenient(), clip, "the red square"))
    assert min(overlap(match, 30, 30) for match in matches[60:]) > 0.9
    assert ids_of(matches[:60]) == {1}
    assert ids_of(matches[60:]) == {2}


def test_a_box_jumps_at_a_cut_and_stops_when_the_shot_lacks_the_thing():
    clip = [scene(("red", 20, 20))] * 29 + [scene(("red", 240, 120), grey=200)] * 26
    matches = track(clip + [scene(grey=30)] * 30, "the red square")
    assert frames_of(matches) == list(range(55))
    assert ids_of(matches) == {1}
    assert min(overlap(m, *((20, 20) if m.frame < 29 else (240, 120))) for m in matches) > 0.9


def test_each_of_several_quick_shots_has_its_own_thing():
    shots = [("red", 40), ("green", 200), ("blue", 110)]
    clip = [scene((colour, 90, 50), grey=grey) for colour, grey in shots for _ in range(14)]
    matches = track(clip, "the square")
    assert frames_of(matches) == list(range(42))
    assert [match.track_id for match in matches] == [1] * 14 + [2] * 14 + [3] * 14


def test_frames_where_the_model_misses_the_thing_are_bridged():
    class Blinking(SquareFinder):
        def rank(self, photo, phrases):
            (ranking,) = super().rank(photo, phrases)
            kept = 0 if 60 < ranking.boxes[0, 0] < 160 else None  # three keyframes in a row
            return [type(ranking)(ranking.boxes[:kept], ranking.scores[:kept], ranking.boxes)]

    clip = [scene(("red", 3 * i, 30)) for i in range(70)]
    matches = list(track_clip(Blinking(), clip, "the red square"))
    assert frames_of(matches) == list(range(70))
    assert min(overlap(match, 3 * match.frame, 30) for match in matches) > 0.75


@pytest.mark.parametrize(("later", "shown"), [(0.9, range(60)), (0.15, [])])
def test_weak_first_looks_count_only_if_a_later_one_confirms_them(later, shown):
    class Doubtful(SquareFinder):
        def rank(self, photo, phrases):
            (ranking,) = super().rank(photo, phrases)
            best = 0.15 if ranking.boxes[0, 0] < 60 else later
            return [replace(ranking, scores=ranking.scores.clip(max=best))]

    clip = [scene(("red", 3 * i, 30)) for i in range(60)]
    matches = list(track_clip(Doubtful(), clip, "the red square"))
    assert frames_of(matches) == list(shown)
    assert all(match.score == later for match in matches)


@pytest.mark.parametrize("text", ["squares", "square"])
def test_a_plural_or_a_class_name_follows_every_instance(text):
    def squares(i):
        return [("red", 3 * i, 5), ("red", 270 - 3 * i, 70)] + [("blue", 100, 140)] * (i >= 20)

    matches = track([scene(*squares(i)) for i in range(80)], text)
    assert frames_of(matches) == [i for i in range(80) for _ in squares(i)]
    assert ids_of(matches) == {1, 2, 3}
    for m in matches:
        assert overlap(m, *squares(m.frame)[m.track_id - 1][1:]) > 0.75


def test_a_count_limits_the_instances():
    matches = track([scene(("red", 0, 0), ("red", 100, 0), ("red", 200, 0))] * 30, "two squares")
    assert frames_of(matches) == sorted([*range(30)] * 2)
    assert ids_of(matches) == {1, 2}


def test_several_texts_come_in_frame_order_with_the_boxes_that_each_gets_alone():
    clip = [scene(("red", 2 * i, 5), *[("blue", 100, 140)] * (i >= 40)) for i in range(100)]
    texts = ["the blue square", "red squares", "the green square"]
    together = list(track_texts(SquareFinder(), clip, texts))
    assert frames_of(together) == sorted(frames_of(together))
    assert ids_of(together) == {1, 2}
    for text in texts:
        alone = [(match.frame, match.box) for match in track(clip, text)]
        assert [(match.frame, match.box) for match in together if match.text == text] == alone


squares = st.tuples(st.sampled_from(list(COLOURS)), st.integers(-50, 330), st.integers(-50, 200))
shots = st.tuples(st.lists(squares, max_size=3), st.sampled_from([40, 110, 200]), st.integers(1, 9))


@settings(max_examples=40)
@given(
    st.lists(shots, min_size=1, max_size=6),
    st.sampled_from(["the red square", "the square", "the square on the left", "squares"]),
    st.sampled_from([0, 0.2, 0.6]),
    st.sampled_from([1, 12]),
)
def test_any_clip_gives_ordered_boxes_inside_the_frame(shots, text, threshold, fps):
    clip = [scene(*things, grey=grey) for things, grey, length in shots for _ in range(length)]
    matches = track(clip, text, threshold=threshold, fps=fps)
    assert frames_of(matches) == sorted(frames_of(matches))
    assert len({(m.frame, m.track_id if text == "squares" else 0) for m in matches}) == len(matches)
    if threshold == 0:
        assert set(frames_of(matches)) == set(range(len(clip)))
    for match in matches:
        x1, y1, x2, y2 = match.box
        assert 0 <= x1 < x2 <= WIDTH
        assert 0 <= y1 < y2 <= HEIGHT
        assert threshold <= match.score <= 1


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_each_rotation_flag_gives_the_same_upright_boxes(tmp_path, degrees):
    upright = [scene(("red", 10 + 3 * i, 20), ("red", 260, 130)) for i in range(20)]
    stored = [np.ascontiguousarray(np.rot90(picture, -degrees // 90)) for picture in upright]
    path = write_clip(tmp_path / "a.mp4", stored, prepare=lambda s: s.set_display_rotation(degrees))
    matches = track(path, "the square on the left")
    assert frames_of(matches) == list(range(20))
    assert min(overlap(match, 10 + 3 * match.frame, 20) for match in matches) > 0.75


def test_times_come_from_the_stream_when_the_rate_varies(tmp_path):
    times = np.cumsum([0] + [0.02] * 25 + [0.3, 0.02, 0.02, 0.9] + [0.1] * 10).round(3).tolist()
    pictures = [scene(("red", 80 * time, 20)) for time in times]
    matches = track(write_clip(tmp_path / "a.mkv", pictures, times=times), "the red square")
    assert [match.time for match in matches] == pytest.approx(times)
    assert min(overlap(match, 80 * match.time, 20) for match in matches) > 0.75


def test_large_frames_reach_the_model_smaller_and_boxes_come_back_full_size():
    model = SquareFinder()
    frame = Image.fromarray(scene(("red", 40, 20))).resize((1920, 1152), Image.Resampling.NEAREST)
    (match,) = track_clip(model, [frame], "the red square")
    assert match.box == (240, 120, 480, 360)
    assert max(model.sizes_seen[0]) < 1400


def test_an_endless_camera_with_one_buffer_is_read_lazily():
    taken = []

    def camera():
        buffer = scene()
        for index in count():
            taken.append(index)
            buffer[:] = scene(("red", 2 * index, 20))
            yield buffer

    matches = track_clip(SquareFinder(), camera(), "the red square", fps=25)
    assert not taken
    for match in islice(matches, 100):
        assert taken[-1] - match.frame <= (30 if match.frame <= 30 else 10)
        assert match.time == pytest.approx(match.frame / 25)
        assert overlap(match, 2 * match.frame, 20) > 0.75


@pytest.mark.parametrize("texts", [["the red square", "the green square"], ["squares"]])
def test_memory_stays_flat_however_many_things_come_and_go(texts):
    random = np.random.default_rng(0)

    class Gullible(SquareFinder):
        def squares(self, photo):
            self.sizes_seen.clear()
            corner = np.argwhere(np.asarray(photo.pixels()).any(axis=2))[0, ::-1]
            return np.array([[*corner, *corner + 10]]) / (photo.size * 2), np.eye(4)[:1]

    model = Gullible()
    used = []

    def camera():
        for index in range(200):
            if index in (119, 199):
                gc.collect()
                thumbnails = sum(isinstance(each, Thumbnail) for each in gc.get_objects())
                used.append((tracemalloc.get_traced_memory()[0], thumbnails))
            picture = np.zeros((48, 80, 3), np.uint8)  # a new colour, so a new track, every time
            picture[5:15, 17 * (index % 4) :][:, :10] = random.integers(30, 255, 3)
            yield picture

    tracemalloc.start()
    try:
        assert sum(1 for _ in track_texts(model, camera(), texts, fps=2)) > 60
    finally:
        tracemalloc.stop()
    assert used[1][0] - used[0][0] < 30_000
    assert used[1][1] < 10


@pytest.mark.parametrize(
    ("clip", "text", "options", "cause"),
    [
        ("missing.mp4", "a dog", {}, "no such file"),
        (__file__, "a dog", {}, "no known clip format"),
        (7, "a dog", {}, "not int"),
        (b"bytes", "a dog", {}, "not bytes"),
        (scene(), "a dog", {}, "not one photo"),
        (Image.new("RGB", (4, 4)), "a dog", {}, "not Image"),
        ([], " ", {}, "text"),
        ([], "a dog", {"threshold": 2}, "from 0 to 1"),
        ([], "a dog", {"fps": 0}, "fps"),
        ([], "a dog", {"fps": float("nan")}, "fps"),
    ],
)
def test_bad_input_is_refused_at_the_call(clip, text, options, cause):
    with pytest.raises(GroundlingError, match=cause):
        track_clip(SquareFinder(), clip, text, **options)


def test_no_frames_give_no_matches_and_an_array_of_frames_is_a_clip():
    assert track([], "the red square") == []
    assert frames_of(track(np.stack([scene(("red", 9, 9))] * 3), "the red square")) == [0, 1, 2]


@pytest.mark.parametrize("size", [(1, 1), (3, 500), (2000, 2)])
def test_frames_of_any_shape_get_boxes_inside_them(size):
    matches = track([Image.new("RGB", size)] * 3, "the red square", threshold=0)
    assert frames_of(matches) == [0, 1, 2]
    assert all(0 <= m.box[i] < m.box[i + 2] <= size[i] for m in matches for i in (0, 1))


def test_matches_keep_coming_when_timestamps_stand_still():
    photo, taken = open_photo(scene(("red", 9, 9))[:64, :64]), count()
    frames = (ClipFrame(photo, 0.0, index) for index in islice(taken, 2000))
    assert next(track_clip(SquareFinder(), frames, "the red square")).frame == 0
    assert next(taken) < 500
