import io
import json
import os
import re
import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import groundling
from groundling.boxes import iou
from groundling.web.app import make_app


def ask(client, photo, path="/api/find", **fields):
    return client.post(path, files={"photo": ("photo.jpg", photo)}, data=fields)


def as_json(matches):
    flagged = [m.as_dict() | ({"ambiguous": True} if m.is_ambiguous else {}) for m in matches]
    return json.loads(json.dumps(flagged))


def test_find_gives_the_librarys_matches(client, tiny_model, jockey):
    text = "the man on the horse"
    answer = ask(client, jockey, text=text, threshold=0, top_k=3, explain="true").json()
    assert (answer["width"], answer["height"]) == Image.open(io.BytesIO(jockey)).size
    assert len(answer["matches"]) == 3
    expected = tiny_model.find(jockey, text, threshold=0, top_k=3, explain=True)
    assert answer["matches"] == as_json(expected)


def test_spans_slice_the_caption_as_it_was_sent(client, jockey):
    caption = "🐎🐎 A man at the café\r\nrides a horse."
    matches = ask(client, jockey, "/api/ground", text=caption, threshold=0).json()["matches"]
    assert "a horse" in [match["text"] for match in matches]
    assert all(caption[slice(*match["span"])] == match["text"] for match in matches)


def test_absent_is_an_empty_list(client, jockey):
    assert ask(client, jockey, text="the zebra", threshold=1).json()["matches"] == []


def test_explain_adds_the_nearest_misses(client, tiny_model, jockey):
    assert "misses" not in ask(client, jockey, text="the zebra", threshold=1).json()
    answer = ask(client, jockey, text="the zebra", threshold=1, explain=1).json()
    assert [miss["text"] for miss in answer["misses"]] == ["the zebra"]
    assert answer["misses"] == as_json(tiny_model.why_not(jockey, "the zebra", threshold=1))

    fields = {"path": "/api/ground", "text": "A man rides past horses.", "explain": 1}
    misses = ask(client, jockey, threshold=1, **fields).json()["misses"]
    assert [miss["text"] for miss in misses] == ["A man", "horses"]
    assert ask(client, jockey, threshold=0, **fields).json()["misses"] == []


def test_size_and_preview_are_upright(client):
    stored, exif, encoded = Image.new("RGB", (80, 40), "blue"), Image.Exif(), io.BytesIO()
    stored.paste("red", (0, 0, 40, 40))
    exif[0x0112] = 6  # turn clockwise, which takes the left half to the top
    stored.save(encoded, "JPEG", exif=exif)
    answer = ask(client, encoded.getvalue(), text="the square").json()
    assert (answer["width"], answer["height"]) == (40, 80)
    preview = Image.open(io.BytesIO(ask(client, encoded.getvalue(), "/page/preview").content))
    assert preview.size == (40, 80)
    assert preview.getpixel((20, 10))[0] > 200
    assert 0x0112 not in preview.getexif()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "'text' is missing"),
        ({"text": " "}, "text is empty"),
        ({"text": "a" * 100_001}, "past the limit of 100,000"),
        ({"text": "dog", "threshold": "high"}, "'threshold' must be a number"),
        ({"text": "dog", "threshold": "nan"}, "from 0 to 1"),
        ({"text": "dog", "threshold": "50"}, "from 0 to 1"),
        ({"text": "dog", "top_k": "1.5"}, "'top_k' must be a whole number"),
        ({"text": "dog", "top_k": "0"}, "at least 1"),
        ({"text": "dog", "explain": "maybe"}, "true or false"),
        ({"text": "dog", "treshold": "0"}, "Unexpected 'treshold'"),
        ({"text": ["dog", "cat"]}, "one each"),
        ({"text": "dog", "path": "/api/find?threshold=0"}, "Unexpected 'threshold'"),
    ],
)
def test_bad_fields_are_named(client, jockey, fields, cause):
    response = ask(client, jockey, **fields)
    assert response.status_code == 400
    assert cause in response.json()["error"]


@pytest.mark.parametrize("length", [0, 10, 3000])
@pytest.mark.parametrize("path", ["/api/find", "/api/ground"])
def test_a_damaged_photo_is_named(client, jockey, path, length):
    response = ask(client, jockey[:length], path, text="the man")
    assert response.status_code == 400
    assert response.json()["error"].startswith("Cannot read photo.jpg: ")


def test_a_path_is_not_a_photo(client, photos):
    fields = {"photo": str(photos / "jockey.jpg"), "text": "the man"}
    for response in client.post("/api/find", data=fields), client.post("/api/find", json=fields):
        assert response.status_code == 400
        assert "Send a file in the field 'photo'" in response.json()["error"]


@settings(max_examples=30)
@given(body=st.binary(max_size=60), charset=st.sampled_from(["utf-8", "utf-16", "none"]))
def test_a_broken_form_is_a_one_line_refusal(client, body, charset):
    start = b'--b\r\nContent-Disposition: form-data; name="photo"; filename="a"\r\n'
    headers = {"Content-Type": f"multipart/form-data; boundary=b; charset={charset}"}
    for content in body, start + body, start + b"\r\n" + body + b"\r\n--b--\r\n":
        response = client.post("/api/find", content=content, headers=headers)
        assert response.status_code == 400
        assert len(response.json()["error"].splitlines()) == 1


@pytest.mark.parametrize("backbones", ["tiny", "real"])
def test_eight_clients_get_the_answers_that_one_gets(serving, photos, tiny_model_folder, backbones):
    def load():  # afresh each time, so that no answer is a remembered one
        is_tiny = backbones == "tiny"
        return groundling.load(tiny_model_folder, runtime="torch") if is_tiny else groundling.load()

    names = ["jockey.jpg", "soccer.jpg"]
    asks = [("/api/find", text) for text in ("the man on the left", "people", "the man")]
    asks.append(("/api/ground", "Men stand near a car."))
    questions = [(name, path, text) for name in names for path, text in asks]

    def answers(clients):
        def answer(question):
            name, path, text = question
            photo = (photos / name).read_bytes()
            return ask(client, photo, path, text=text, threshold=0, explain=1).json()

        with serving(make_app(load())) as client, ThreadPoolExecutor(clients) as pool:
            return list(pool.map(answer, questions))

    together = answers(8)
    assert all(answer["matches"] for answer in together)
    assert together == answers(1)


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
def test_the_documented_curl_example(serving, real_model, photos):
    repository = photos.parent
    manual = (repository / "docs" / "page.md").read_text(encoding="utf-8")
    command, shown = re.search(r"```sh\n(curl .*?)\n```\s+```json(.*?)```", manual, re.S).groups()
    with serving(make_app(real_model)) as client:
        command, addresses = re.subn(r"http://127\.0\.0\.1:\d+", client.address, command)
        assert addresses == 1
        printed = subprocess.run(
            shlex.split(command),
            cwd=repository,
            env=os.environ | {"no_proxy": "*"},
            capture_output=True,
            check=True,
        ).stdout
    answer, documented = json.loads(printed), json.loads(shown)
    (match,), (documented_match,) = answer.pop("matches"), documented.pop("matches")
    assert answer == documented
    assert {"box", "score", "text"} <= match.keys() <= documented_match.keys()
    assert iou(np.array([match["box"]]), np.array([documented_match["box"]])).item() > 0.7
