"""The drawn video, read back with PyAV alone, and `groundling find` on clips."""

import json

import av
import numpy as np
import pytest
from media.numbered_clips import number_on, numbered_clip, write_clip
from PIL import Image, ImageColor
from tracking.scenes import HEIGHT, WIDTH, SquareFinder, scene
from typer.testing import CliRunner

import groundling
from groundling import Match
from groundling.cli import app
from groundling.errors import GroundlingError
from groundling.export.drawing import COLOURS
from groundling.export.video import write_video
from groundling.media.clips import stream_frames

BOX = (100, 80, 220, 160)


def read_back(path):
    with av.open(str(path)) as container:
        return list(container.decode(video=0))


def has_box(frame, colour=COLOURS[0]):
    edge = frame.to_ndarray(format="rgb24")[100:140, 100:102].mean(axis=(0, 1))
    return bool(np.abs(edge - ImageColor.getrgb(colour)).max() < 70)


def on_frames(*frames, text="it"):
    return [Match(BOX, 0.9, text, frame=frame) for frame in frames]


@pytest.fixture
def clip(tmp_path):
    return write_clip(tmp_path / "in" / "clip.mp4", [scene(("red", 3 * i, 9)) for i in range(15)])


@pytest.mark.parametrize(("name", "codec"), [("out.mp4", "h264"), ("OUT.WEBM", "vp9")])
def test_boxes_are_on_their_frames_in_a_format_that_browsers_play(tmp_path, clip, name, codec):
    write_video(clip, on_frames(14, 0, 5, 6), tmp_path / name)
    frames = read_back(tmp_path / name)
    assert [has_box(frame) for frame in frames] == [i in (0, 5, 6, 14) for i in range(15)]
    assert {frame.format.name for frame in frames} == {"yuv420p"}
    # An untagged stream is shown in whichever colours a player guesses.
    assert frames[0].colorspace == 1  # BT.709
    assert frames[3].to_ndarray(format="rgb24")[30, 30] == pytest.approx((230, 20, 20), abs=10)
    with av.open(str(tmp_path / name)) as container:
        assert container.streams.video[0].codec_context.codec.canonical_name == codec
        assert container.duration / av.time_base == pytest.approx(15 / 25, abs=0.005)
    if codec == "h264":  # the index comes first, so playing starts before the download ends
        content = (tmp_path / name).read_bytes()
        assert content.index(b"moov") < content.index(b"mdat")


def test_a_text_keeps_its_colour(tmp_path, clip):
    write_video(clip, on_frames(0, 2) + on_frames(1, text="another"), tmp_path / "out.mp4")
    frames = read_back(tmp_path / "out.mp4")
    assert all(has_box(frames[i], COLOURS[i % 2]) for i in range(3))


@pytest.mark.parametrize("name", ["out.mp4", "out.webm"])
def test_frames_keep_their_times_when_the_rate_varies(tmp_path, name):
    times = [0, 0.01, 0.02, 0.5, 0.54, 2.0, 2.03, 2.04]
    write_video(numbered_clip(tmp_path / "a.mkv", 8, times=times), [], tmp_path / name)
    assert [frame.time for frame in read_back(tmp_path / name)] == pytest.approx(times, abs=1e-3)
    assert [number_on(frame) for frame in stream_frames(tmp_path / name)] == list(range(8))


def test_a_turned_clip_of_odd_size_is_written_upright(tmp_path):
    def prepare(stream):
        stream.pix_fmt = "yuv444p"
        stream.set_display_rotation(90)

    stored = np.ascontiguousarray(np.rot90(scene(("red", 10, 10))[:-1, :-1], -1))
    source = write_clip(tmp_path / "a.mp4", [stored] * 2, prepare=prepare)
    write_video(source, on_frames(0), tmp_path / "out.mp4")
    frame = read_back(tmp_path / "out.mp4")[0]
    assert (frame.width, frame.height, frame.rotation) == (WIDTH, HEIGHT, 0)
    assert frame.to_ndarray(format="rgb24")[30, 30, 0] > 200
    assert has_box(frame)


def test_a_failure_midway_leaves_the_old_file_and_nothing_else(tmp_path, clip):
    def failing():
        yield from on_frames(0, 9)
        raise KeyboardInterrupt

    out = tmp_path / "out" / "out.mp4"
    out.parent.mkdir()
    out.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        write_video(clip, failing(), out)
    assert [path.read_bytes() for path in out.parent.iterdir()] == [b"old"]


@pytest.mark.parametrize(
    ("matches", "name", "cause"),
    [
        ([], "out.jpg", "end it in .mp4 or .webm"),
        ([], "clip.mp4", "overwrite"),
        (on_frames(None), "out.mp4", "say their frame"),
        (on_frames(15), "out.mp4", "past the end"),
        (iter(on_frames(3, 2)), "out.mp4", "out of order"),
    ],
)
def test_what_cannot_be_drawn_is_refused(clip, matches, name, cause):
    before = clip.read_bytes()
    with pytest.raises(GroundlingError, match=cause):
        write_video(clip, matches, clip.with_name(name))
    assert [path.read_bytes() for path in clip.parent.iterdir()] == [before]


def find(*arguments):
    return CliRunner().invoke(app, ["find", *map(str, arguments)])


def test_find_prints_and_draws_each_frame(tmp_path, clip, monkeypatch):
    monkeypatch.setattr(groundling, "load", lambda *_, **__: SquareFinder())
    out = tmp_path / "out.mp4"
    result = find(clip, "the red square", "the blue square", "--json", "--draw", out)
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(row["frame"], row["time"], row["track_id"]) for row in rows] == [
        (i, pytest.approx(i / 25), 1) for i in range(15)
    ]
    assert result.stderr.splitlines()[-1] == "No match for 'the blue square'."
    assert len(read_back(out)) == 15
    assert find(clip, "the red square").stdout.startswith("0.00s  frame 0  #1  0.91  [0, ")
    assert "for photos" in str(find(clip, "the red square", "--top-k", 2).exception)


def test_texts_share_the_backbones_work_on_a_frame(clip, tiny_model_folder, monkeypatch):
    model = groundling.load(tiny_model_folder, runtime="torch")
    seen, see = [], model.encoder.semantic.see
    monkeypatch.setattr(model.encoder.semantic, "see", lambda *given: seen.append(1) or see(*given))
    monkeypatch.setattr(groundling, "load", lambda *_, **__: model)
    result = find(clip, "the dog", "the cat", "a cup", "--threshold", 0)
    assert len(result.stdout.splitlines()) == 3 * 15
    assert len(seen) == 3  # frames 0, 10 and 14


@pytest.mark.parametrize("method", ["default", "icr"])
def test_training_on_subtitled_clips_gives_a_model_that_tracks(tmp_path, photos, tiny, method):
    cues = "1\n00:00:00,000 --> 00:00:02,000\na horse\n\n2\n00:00:02,000 --> 00:00:04,000\na cup\n"
    for filler in "surfing", "pizza", "taxis", "soccer", "bakery", "pilots":
        names = "jockey", filler, filler, "coffee"  # each cue's thing shows in half of its frames
        shown = [np.asarray(Image.open(photos / f"{name}.jpg").resize((96, 64))) for name in names]
        clip = write_clip(tmp_path / "clips" / f"{filler}.mp4", shown, rate=1)
        clip.with_suffix(".srt").write_text(cues)
    settings = {"epochs": 1, "frames": 2}
    model = groundling.train(
        clip.parent, tmp_path / "model", method=method, start="scratch", settings=settings, **tiny
    )
    record = model.stored.training
    assert (record["samples"], record["held_out_samples"], record["skipped"]) == (8, 4, 0)
    assert [match.frame for match in model.track(clip, "the cup", threshold=0)] == [0, 1, 2, 3]
