import io
import json
import tempfile
import threading

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from groundling import GroundlingError, Match
from groundling.web.app import make_app

RATE = 10  # of `sliding_square`


class SquareFinder:
    """Stands in for a model where a test must know the right box. It misses frames 8 to 11."""

    threshold = 0.5

    def __init__(self):
        self.frames_seen, self.may_go_on = 0, threading.Event()
        self.may_go_on.set()

    def track(self, frames, text, threshold):
        for frame in frames:
            self.may_go_on.wait()
            self.frames_seen += 1
            box = frame.photo.pixels().convert("L").point(lambda v: v > 128).getbbox()
            if box and not 8 <= frame.index <= 11 and (threshold or 0) <= 0.9:
                yield Match(box, 0.9, text, time=frame.time, frame=frame.index, track_id=1)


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
        def track(self, frames, text, threshold):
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
