import io
import json
import re
import tempfile

import av
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from web.scripted import SquareFinder

from groundling import GroundlingError
from groundling.media.truncation import is_truncated
from groundling.web.app import make_app

RATE = 10  # of `sliding_square`


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_track_gives_the_librarys_matches(client, tiny_model, tmp_path, sliding_square):
    (clip := tmp_path / "square.mp4").write_bytes(sliding_square())
    fields = {"text": "the square", "threshold": 0}
    response = client.post("/api/track", files={"clip": clip.read_bytes()}, data=fields)
    header, *matches = map(json.loads, response.text.splitlines())
    assert header == {"width": 160, "height": 96, "start": 0, "duration": 2, "rate": RATE}
    expected = [match.as_dict() for match in tiny_model.track(clip, "the square", threshold=0)]
    assert matches
    assert matches == json.loads(json.dumps(expected))


@pytest.mark.parametrize(
    ("path", "content", "fields", "line"),
    [
        ("/api/track", b"words", {"text": "dog"}, "Cannot read ../my clip.mp4: it is damaged"),
        ("/page/playable", b"", {}, "Cannot read ../my clip.mp4: it is damaged"),
        ("/api/track", None, {"text": " "}, "The text is empty"),
        ("/api/track", None, {"text": "dog", "threshold": 2}, "The threshold must be"),
    ],
)
def test_bad_input_is_named_and_cleaned_up(
    client, temporary, path, content, fields, line, sliding_square
):
    clip = ("../my clip.mp4", sliding_square() if content is None else content)
    response = client.post(path, files={"clip": clip}, data=fields)
    assert response.status_code == 400
    assert response.json()["error"].startswith(line)
    assert not list(temporary.iterdir())


def test_no_upload_outlives_its_request(serving, tiny_model, temporary, sliding_square):
    noise = np.random.default_rng(0).integers(256, size=(700, 700, 3), dtype=np.uint8)
    Image.fromarray(noise).save(photo := io.BytesIO(), "BMP")  # too large to be held in memory
    clip, text = {"clip": sliding_square()}, {"text": "the square"}
    with serving(make_app(tiny_model)) as client:
        assert client.post("/api/find", files={"photo": photo.getvalue()}, data=text).is_success
        assert client.post("/api/track", files=clip, data=text).is_success
        assert client.post("/page/playable", files=clip).is_success
    assert not list(temporary.iterdir())


def test_a_clip_that_breaks_off_ends_with_an_error_line(serving, sliding_square):
    class Breaking(SquareFinder):
        def track(self, frames, text, threshold, masks=False):
            yield next(super().track(frames, text, threshold))
            raise GroundlingError("It is damaged.")

    with serving(make_app(Breaking())) as client:
        answer = client.post("/api/track", files={"clip": sliding_square()}, data={"text": "x"})
    _, match, last = map(json.loads, answer.text.splitlines())
    assert (match["frame"], last) == (0, {"error": "It is damaged."})


def test_tracking_stops_when_its_client_leaves(serving, temporary, sliding_square):
    model = SquareFinder()
    model.may_go_on.clear()
    upload = {"files": {"clip": sliding_square(frames=500)}, "data": {"text": "x", "threshold": 1}}
    with serving(make_app(model)) as client:
        with client.stream("POST", "/api/track", **upload) as response:
            lines = response.iter_lines()
            assert "duration" in next(lines)
            assert list(temporary.iterdir())
        client.get("/")  # by its answer, the server has heard that the first client left
        model.may_go_on.set()
    assert model.frames_seen <= 1
    assert not list(temporary.iterdir())


@pytest.mark.parametrize(
    ("format", "codec", "first_stamp"),
    [("mp4", "libx264", 0), ("mp4", "libx264", 7), ("webm", "libvpx", 7), ("avi", "mpeg4", 0)],
)
def test_the_page_draws_each_frames_own_box(
    page, serving, format, codec, first_stamp, sliding_square
):
    with serving(make_app(SquareFinder())) as client:
        page.goto(client.address)
        expect(page.locator("#status")).to_contain_text("Choose")
        page.locator("#text").fill("the square")
        clip = {"name": f"A.{format.upper()}", "mimeType": ""}
        content = sliding_square(format, codec, first_stamp=first_stamp)
        page.locator("#file").set_input_files(clip | {"buffer": content})
        expect(page.locator("#status")).to_have_text("Found in 16 frames")

        video = page.locator("video")
        for frame in 15, 8, 3, 11, 12:
            time = (first_stamp + frame + 0.5) / RATE
            video.evaluate("(video, time) => { video.pause(); video.currentTime = time }", time)
            if 8 <= frame <= 11:
                expect(page.locator(".box")).to_have_count(0)
                continue
            page.wait_for_function(
                """(left) => {
                  const box = document.querySelector(".box")?.getBoundingClientRect();
                  const video = document.querySelector("video").getBoundingClientRect();
                  return box && Math.abs((box.x - video.x) / video.width * 160 - left) < 1.5;
                }""",
                arg=5 * frame,
            )

        page.locator("#threshold").fill("0.95")
        expect(page.locator("#status")).to_contain_text("No match in this clip")
        expect(page.locator(".box")).to_have_count(0)

        page.locator("#file").set_input_files(clip | {"buffer": b"words"})
        expect(page.locator("#status.error")).to_contain_text(f"Cannot read {clip['name']}: ")
        expect(video).to_be_visible()


def test_progress_lines_come_only_when_asked_for(serving, sliding_square):
    upload = {"files": {"clip": sliding_square()}, "data": {"text": "x", "threshold": 1}}
    with serving(make_app(SquareFinder())) as client:
        assert len(client.post("/api/track", **upload).text.splitlines()) == 1
        upload["data"]["progress"] = "true"
        _, *lines = map(json.loads, client.post("/api/track", **upload).text.splitlines())
    assert lines == [{"progress": frame / 20} for frame in range(20)]


def open_clip(page, client, content, name="square.mp4"):
    page.goto(client.address)
    expect(page.locator("#status")).to_contain_text("Choose")
    page.locator("#text").fill("the square")
    page.locator("#file").set_input_files({"name": name, "mimeType": "", "buffer": content})


def test_a_search_for_something_absent_shows_its_progress(page, serving, sliding_square):
    class FindsNothing(SquareFinder):
        def track(self, frames, text, threshold, masks=False):
            for frame in frames:
                if frame.index == 15:
                    self.may_go_on.wait()
            yield from ()

    model = FindsNothing()
    model.may_go_on.clear()
    with serving(make_app(model)) as client:
        open_clip(page, client, sliding_square())
        expect(page.locator("#clip-progress")).to_have_js_property("value", 0.75)
        expect(page.locator("#clip-progress")).to_be_visible()
        expect(page.locator("#status")).to_have_text("Searched 1 of 2 s…")
        model.may_go_on.set()
        expect(page.locator("#status")).to_contain_text("No match in this clip")
        expect(page.locator("#clip-progress")).to_be_hidden()


def write_noise(path, codec, options, seconds_of_sound=0):
    """Five seconds of frames of one size in bytes, so that half the file holds half of them."""
    with av.open(str(path), "w", options=options) as file:
        video = file.add_stream(codec, RATE, width=160, height=96, pix_fmt="yuv420p")
        sound = file.add_stream("aac", 44100, layout="mono") if seconds_of_sound else None
        noise = np.random.default_rng(0).integers(256, size=(50, 96, 160, 3), dtype=np.uint8)
        for pixels in noise:
            file.mux(video.encode(av.VideoFrame.from_ndarray(pixels)))
        file.mux(video.encode())
        if sound:
            samples = np.zeros((1, 44100 * seconds_of_sound), np.float32)
            silence = av.AudioFrame.from_ndarray(samples, format="fltp", layout="mono")
            silence.sample_rate, silence.pts = 44100, 0
            file.mux([*sound.encode(silence), *sound.encode()])
    return path.read_bytes()


@pytest.mark.parametrize(
    ("name", "codec", "options", "seconds_of_sound"),
    [
        ("a.mp4", "libx264", {"movflags": "+faststart"}, 0),
        ("a.mp4", "libx264", {"movflags": "+faststart"}, 8),
        ("a.mp4", "libx264", {"movflags": "frag_every_frame+empty_moov"}, 0),
        ("a.mkv", "mpeg4", {}, 8),
        ("a.avi", "mpeg4", {}, 0),
        ("a.flv", "flv", {}, 0),
    ],
)
def test_half_a_file_is_told_from_a_whole_one(tmp_path, name, codec, options, seconds_of_sound):
    whole = write_noise(path := tmp_path / name, codec, options, seconds_of_sound)
    assert not is_truncated(path)
    path.write_bytes(whole[: len(whole) // 2])
    assert is_truncated(path)


def test_a_cut_off_clip_says_where_and_plays_on(page, serving, tmp_path):
    whole = write_noise(tmp_path / "whole.mp4", "libx264", {"movflags": "+faststart"})
    with serving(make_app(SquareFinder())) as client:
        open_clip(page, client, whole[: len(whole) // 2], "half.mp4")
        line = re.compile(r"Found in \d+ frames\. half\.mp4 breaks off at 2\.\d s\.")
        expect(page.locator("#status.error")).to_have_text(line)
        page.locator("video").evaluate("(video) => { video.loop = false }")
        expect(page.locator("video")).to_have_js_property("ended", True)
        expect(page.locator("video")).to_have_js_property("error", None)


def test_a_clip_that_was_renamed_is_blamed_and_not_the_server(
    page, serving, sliding_square, tmp_path
):
    (clip := tmp_path / "square.mp4").write_bytes(sliding_square())
    with serving(make_app(SquareFinder())) as client:
        page.goto(client.address)
        expect(page.locator("#status")).to_contain_text("Choose")
        page.locator("#file").set_input_files(clip)
        expect(page.locator("#status")).to_have_text("Type what to find.")
        clip.rename(tmp_path / "other.mp4")
        page.locator("#text").fill("the square")
        expect(page.locator("#status.error")).to_contain_text(
            "Cannot read square.mp4: it was moved"
        )
