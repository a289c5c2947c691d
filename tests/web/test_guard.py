import http.client
import json
import re

import pytest

from groundling.web import forms
from groundling.web.app import STATIC


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Host": "localhost.other.test"},
        {"Host": "127.0.0.1.other.test:8420"},
        {"Host": "other.test", "Origin": "http://other.test", "Sec-Fetch-Site": "same-origin"},
        {"Origin": "https://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_are_refused_everywhere(client, jockey, headers):
    upload = {"files": {"photo": jockey}, "data": {"text": "the man"}}
    for response in [
        client.get("/", headers=headers),
        client.get("/examples/jockey.jpg", headers=headers),
        client.get("/page/review", headers=headers),
        client.options("/api/find", headers=headers),
        client.post("/api/find", headers=headers, **upload),
    ]:
        assert response.status_code == 403
        assert response.json()["error"]
        assert "access-control-allow-origin" not in response.headers


@pytest.mark.parametrize("host", ["localhost:9000", "LOCALHOST", "127.0.0.1:9000", "[::1]:9000"])
def test_the_page_works_through_a_tunnel(client, host):
    headers = {"Host": host, "Origin": f"http://{host.lower()}", "Sec-Fetch-Site": "same-origin"}
    assert client.get("/page/review", headers=headers).status_code == 200


@pytest.mark.parametrize("path", ["/", "/review", "/static/find.js", "/api/find", "/nothing"])
def test_every_answer_carries_a_strict_policy(client, path):
    headers = client.get(path).headers
    rules = dict(rule.split(maxsplit=1) for rule in headers["content-security-policy"].split(";"))
    assert rules["default-src"] == rules["frame-ancestors"] == "'none'"
    assert set(" ".join(rules.values()).split()) <= {"'none'", "'self'", "blob:"}
    assert headers["x-content-type-options"] == "nosniff"


def test_the_pages_files_name_no_host_and_write_no_markup():
    for file in STATIC.rglob("*.*"):
        source = file.read_text(encoding="utf-8").replace("http://www.w3.org/2000/svg", "")
        assert not re.search(r"://|innerHTML|outerHTML|insertAdjacentHTML", source), file.name


@pytest.fixture
def connection(client):
    """Sends exactly what it is told to, where httpx2 would tidy paths and finish bodies."""
    connection = http.client.HTTPConnection("127.0.0.1", client.base_url.port, timeout=60)
    yield connection
    connection.close()


@pytest.mark.parametrize(
    "path",
    [
        "/static/../app.py",
        "/static/%2e%2e/app.py",
        "/static/..%2fapp.py",
        "/examples/../shipped/config.json",
        f"/static/{STATIC.parent.as_posix()}/app.py",
        "/examples/captions.csv",
        "/docs",
        "/openapi.json",
    ],
)
def test_only_its_own_files_are_served(connection, client, path):
    connection.request("GET", path, headers={"X-Token": client.headers["X-Token"]})
    assert connection.getresponse().status == 404


UPLOADS = [("/api/find", "photo"), ("/page/preview", "photo"), ("/api/track", "clip")]


@pytest.mark.parametrize(("path", "kind"), UPLOADS)
def test_a_declared_size_is_refused_before_the_body_is_sent(connection, photos, path, kind):
    limit = forms.MAX_MEGABYTES[kind]
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    connection.request("POST", path, headers=headers | {"Content-Length": str(limit * 10**6 + 1)})
    response = connection.getresponse()
    assert response.status == 413
    assert json.load(response) == {"error": f"The {kind} is past the limit of {limit:,} MB."}
    assert f"| {limit:,} MB" in (photos.parent / "docs" / "page.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(("path", "kind"), UPLOADS)
def test_a_chunked_body_is_refused_before_it_ends(connection, monkeypatch, path, kind):
    monkeypatch.setitem(forms.MAX_MEGABYTES, kind, 2)
    headers = {"Content-Type": "multipart/form-data; boundary=b", "Transfer-Encoding": "chunked"}
    connection.request("POST", path, headers=headers)
    start = f'--b\r\nContent-Disposition: form-data; name="{kind}"; filename="a"\r\n\r\n'
    for chunk in start.encode(), bytes(10**6), bytes(10**6):
        connection.send(b"%x\r\n%b\r\n" % (len(chunk), chunk))
    response = connection.getresponse()
    assert response.status == 413
    assert "limit of 2 MB" in json.load(response)["error"]
