import httpx2
import pytest
from playwright.sync_api import expect

from groundling.web.app import make_app

PRIVATE = ["/", "/review", "/page/settings", "/page/review", "/page/review/a/b", "/api/../review"]


@pytest.fixture
def app(tiny_model):
    return make_app(tiny_model)


@pytest.fixture
def stranger(serving, app):
    with serving(app, let_in=False) as client:
        yield client


@pytest.mark.parametrize("guess", [None, "", "wrong", "%C3%A9"])
def test_the_page_and_the_run_need_the_token(stranger, guess):
    cookie = f"groundling-{stranger.base_url.port}={guess}"
    tries = {} if guess is None else {"params": f"token={guess}", "headers": {"Cookie": cookie}}
    for path in PRIVATE:
        for method in "GET", "POST":
            response = stranger.request(method, path, **tries)
            assert response.status_code == 403
            assert "address that groundling serve printed" in response.json()["error"]
            assert "set-cookie" not in response.headers


def test_a_program_needs_no_token_to_ask_about_its_own_files(stranger, jockey, sliding_square):
    photo, clip = {"photo": jockey}, {"clip": sliding_square(frames=2)}
    for path, files in ("/api/find", photo), ("/api/ground", photo), ("/api/track", clip):
        assert stranger.post(path, files=files, data={"text": "the man"}).status_code == 200


def test_another_servers_token_is_refused(stranger, client):
    assert stranger.get("/", params=httpx2.URL(client.link).params).status_code == 403


def test_the_token_on_the_browsers_command_line_works_once(stranger, app):
    link = f"/?token={app.tokens.single_use}"
    assert stranger.get(link, follow_redirects=True).status_code == 200
    stranger.cookies.clear()
    assert stranger.get(link, follow_redirects=True).status_code == 403


def test_the_token_leaves_the_address_and_two_servers_stay_open(page, stranger, app, client):
    assert page.goto(stranger.address).status == 403
    page.goto(f"{stranger.address}/review?token={app.tokens.printed}")
    assert page.url == f"{stranger.address}/review"
    assert page.evaluate("document.cookie") == ""
    for address in client.address, stranger.address:
        page.goto(address)
        expect(page.locator("#status")).to_contain_text("Choose")
