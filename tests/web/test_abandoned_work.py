import http.client
import threading
import time
from contextlib import ExitStack

import pytest
from web.scripted import Scripted

import groundling
from groundling.cancellation import Cancelled, cancelled_by, raise_if_cancelled
from groundling.export import video
from groundling.web.app import make_app
from groundling.web.photos import PHOTOS_AT_ONCE


def test_a_cancelled_find_runs_no_further_network_and_spoils_nothing(
    tiny_model_folder, tiny_model, jockey, monkeypatch
):
    model, stop, passes = groundling.load(tiny_model_folder, runtime="torch"), threading.Event(), []
    load = model.encoder.runtime.load

    def load_counted(network):
        run = load(network)
        return lambda *inputs: (passes.append(network), stop.set(), run(*inputs))[-1]

    monkeypatch.setattr(model.encoder.runtime, "load", load_counted)
    with cancelled_by(stop), pytest.raises(Cancelled):
        model.find(jockey, "the man")
    assert len(passes) == 1
    asked = {"photo": jockey, "text": "the man", "threshold": 0}
    assert model.find(**asked) == tiny_model.find(**asked)


class Endless:
    """Work that goes on until it is cancelled."""

    def __init__(self):
        self.started, self.stopped = threading.Semaphore(0), threading.Semaphore(0)

    def __call__(self, *_, **__):
        self.started.release()
        try:
            for _ in range(12_000):
                raise_if_cancelled()
                time.sleep(0.01)
        except Cancelled:
            self.stopped.release()
            raise


@pytest.fixture
def send():
    """Posts a form and returns the connection, to hang up on."""

    def send(client, path, **form):
        request = client.build_request("POST", path, **form)
        connection = http.client.HTTPConnection("127.0.0.1", client.base_url.port)
        stack.callback(connection.close)
        connection.request("POST", path, request.read(), dict(request.headers))
        return connection

    with ExitStack() as stack:
        yield send


@pytest.mark.parametrize("path", ["/api/find", "/api/ground"])
def test_hanging_up_stops_the_work_on_a_photo(serving, send, jockey, path):
    model, work = Scripted(), Endless()
    model.find = model.ground = work
    with serving(make_app(model)) as client:
        for _ in range(PHOTOS_AT_ONCE + 1):  # each gives its turn back
            connection = send(client, path, files={"photo": jockey}, data={"text": "the man"})
            assert work.started.acquire(timeout=120)
            connection.close()
            assert work.stopped.acquire(timeout=120)


def test_hanging_up_stops_a_conversion(serving, send, sliding_square, monkeypatch):
    started, ended, seen = threading.Event(), threading.Event(), []
    stream_frames = video.stream_frames

    def slow_frames(clip):
        try:
            for frame in stream_frames(clip):
                seen.append(frame.index)
                started.set()
                yield frame
                time.sleep(0.1)
        finally:
            ended.set()

    monkeypatch.setattr(video, "stream_frames", slow_frames)
    with serving(make_app(Scripted())) as client:
        connection = send(client, "/page/playable", files={"clip": sliding_square(frames=500)})
        assert started.wait(120)
        connection.close()
        assert ended.wait(120)
    assert len(seen) < 500
