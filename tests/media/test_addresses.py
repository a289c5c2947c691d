"""Photos and clips at an http address, from a server on this machine."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from media.numbered_clips import numbered_clip
from starlette.testclient import TestClient
from typer.testing import CliRunner

import groundling
from groundling import GroundlingError
from groundling.cli import app
from groundling.media import addresses
from groundling.media.photos import open_photo
from groundling.web.app import make_app


@pytest.fixture(scope="module")
def site(photos, tmp_path_factory):
    """Its `address` serves the pages below, and `asked` lists each request."""
    photo = (photos / "pizza.jpg").read_bytes()
    clip = numbered_clip(tmp_path_factory.mktemp("site") / "a.mp4", 3).read_bytes()
    pages = {
        "/a.jpg": (200, {}, photo),
        "/a.mp4": (200, {}, clip),
        "/moved": (302, {"Location": "/a.jpg"}, b""),
        "/loop": (302, {"Location": "/loop"}, b""),
        "/to-file": (302, {"Location": (photos / "pizza.jpg").as_uri()}, b""),
        "/page": (200, {"Content-Type": "text/html"}, b"<p>A photo"),
        "/cut.jpg": (200, {"Content-Length": len(photo)}, photo[:9000]),
        "/declared.jpg": (200, {"Content-Length": 10**10}, b""),
        "/undeclared.jpg": (200, {}, photo + bytes(2 * 10**6)),
        "/text.mp4": (200, {}, b"no clip"),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            status, headers, body = pages.get(self.path.partition("?")[0], (404, {}, b""))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.address, server.asked = f"http://127.0.0.1:{server.server_port}", []
        server.handle_error = lambda *_: None  # a client that refuses a body hangs up
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def direct(site, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    site.asked.clear()


@pytest.mark.parametrize("path", ["/a.jpg", "/a.jpg?size=large#top", "/moved"])
def test_an_address_gives_what_the_file_gives(site, photos, path):
    assert open_photo(site.address + path).digest == open_photo(photos / "pizza.jpg").digest


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/gone.jpg", "404 Not Found"),
        ("/loop", "redirects too many times"),
        ("/to-file", "protocol"),
        ("/page", "web page"),
        ("/cut.jpg", "complete"),
        ("/declared.jpg", "limit of 1 MB"),
        ("/undeclared.jpg", "limit of 1 MB"),
        ("9999x/a.jpg", "port"),
    ],
)
def test_a_failure_names_the_address_and_the_cause(site, monkeypatch, path, cause):
    monkeypatch.setitem(addresses.MAX_MEGABYTES, "photo", 1)
    with pytest.raises(GroundlingError, match=f"Cannot read {site.address}{path}: .*{cause}"):
        open_photo(site.address + path)


def test_track_takes_an_address(site, tiny_model):
    matches = tiny_model.track(f"{site.address}/a.mp4", "the dog", threshold=0)
    assert [match.frame for match in matches] == [0, 1, 2]
    with pytest.raises(GroundlingError, match=f"{site.address}/text.mp4: it is damaged"):
        list(tiny_model.track(f"{site.address}/text.mp4", "the dog"))


def test_the_command_fetches_each_address_once(site, tiny_model, monkeypatch, tmp_path):
    monkeypatch.setattr(groundling, "load", lambda *_, **__: tiny_model)
    names = [f"{site.address}/a.jpg", f"{site.address}/a.mp4?t=1"]
    options = ["--json", "--threshold=0", f"--draw={tmp_path}", f"--crops={tmp_path}"]
    result = CliRunner().invoke(app, ["find", *names, "the dog", *options])
    files = [json.loads(line)["file"] for line in result.stdout.splitlines()]
    assert (files, site.asked) == (names[:1] + names[1:] * 3, ["/a.jpg", "/a.mp4?t=1"])
    assert {"a.jpg", "a-2.mp4"} < {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("route", "field"),
    [
        ("/api/find", "photo"),
        ("/api/ground", "photo"),
        ("/page/preview", "photo"),
        ("/api/track", "clip"),
        ("/page/playable", "clip"),
    ],
)
def test_the_server_fetches_nothing(site, tiny_model, route, field):
    client = TestClient(make_app(tiny_model), "http://localhost")
    text, address = {"text": "the dog"} if "api" in route else {}, f"{site.address}/moved"
    playlists = [
        ("a.m3u8", f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n"),
        ("a.mp4", f"ffconcat version 1.0\nfile '{address}'\n"),
    ]
    answers = [client.post(route, data=text | {field: address})]
    for upload in [(address, address), *playlists]:
        answers.append(client.post(route, data=text, files={field: upload}))
    assert ([answer.status_code for answer in answers], site.asked) == ([400] * 4, [])
