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
from groundling.datasets import read_dataset
from groundling.datasets.truth import read_benchmark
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
def direct(site, monkeypatch, tmp_path):
    monkeypatch.setenv("GROUNDLING_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("GROUNDLING_FEATURES", str(tmp_path / "features"))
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


def test_a_table_may_list_addresses(site, photos, tmp_path):
    truth = [{"boxes": [[1, 2, 3, 4]]}]
    rows = [("moved", "train"), ("moved", "train"), ("gone.jpg", "train"), ("a.jpg?v=2", "test")]
    (table := tmp_path / "list.jsonl").write_text(
        "\n".join(
            json.dumps({"URL": f"{site.address}/{name}", "text": "a", "split": s, "truth": truth})
            for name, s in rows
        )
    )
    dataset, whole = read_dataset(table), (photos / "pizza.jpg").read_bytes()
    assert [each.source.path.read_bytes() for each in dataset.examples] == [whole] * 2
    assert dataset.skipped == [(f"{site.address}/gone.jpg", "the server answers 404 Not Found.")]
    assert read_dataset(table) == dataset
    assert sorted(site.asked) == ["/a.jpg", "/gone.jpg", "/gone.jpg", "/moved"]
    (case,) = read_benchmark(table).cases
    assert case.example.source.path.read_bytes() == whole
    assert "2 files" in CliRunner().invoke(app, ["cache"]).stdout
    assert "files" not in CliRunner().invoke(app, ["cache", "--clear"]).stdout


def test_a_table_of_addresses_that_nobody_named_is_left_alone(site, photos, tmp_path):
    (tmp_path / "0.jpg").write_bytes((photos / "pizza.jpg").read_bytes())
    (tmp_path / "0.txt").write_text("a pizza")
    (tmp_path / "00000.csv").write_text(f"url,caption\n{site.address}/a.jpg,a pizza\n")
    assert ([each.source.name for each in read_dataset(tmp_path).examples], site.asked) == (
        ["0.jpg"],
        [],
    )


def test_label_takes_addresses_and_its_page_never_asks_for_them(site, tiny_model, tmp_path):
    (table := tmp_path / "list.csv").write_text(f"image_url\n{site.address}/moved\n")
    options = {"model": tiny_model, "classes": ["dog"], "threshold": 0}
    for data in table, f"{site.address}/a.jpg":
        summary = groundling.label(data, tmp_path / "run", **options)
        assert (summary.pictures, summary.skipped) == (1, 0)
    CliRunner().invoke(app, ["cache", "--clear"])
    site.asked.clear()
    page = make_app(tiny_model, tmp_path / "run")
    client = TestClient(page, "http://localhost", headers={"X-Token": page.tokens.printed})
    assert (client.get("/page/review/pictures/1/image").status_code, site.asked) == (200, [])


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
