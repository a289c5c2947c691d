import httpx2
import pytest
from playwright.sync_api import expect

from groundling.web.app import make_app

PRIVATE = ["/page/review", "/page/review/a/b", "/static/../page/review", "/examples/captions.csv"]


@pytest.fixture
def app(tiny_model):
    return make_app(tiny_model)


@pytest.fixture
def stranger(serving, app):
    with serving(app, let_in=False) as client:
        yield client


@pytest.mark.parametrize("guess", [None, "", "wrong", "%C3%A9"])
def test_the_run_needs_the_token(stranger, guess):
    tries = {} if guess is None else {"params": f"token={guess}", "headers": {"X-Token": guess}}
    for path in PRIVATE:
        for method in "GET", "POST":
            response = stranger.request(method, path, **tries)
            assert response.status_code == 403
            assert "address that groundling serve printed" in response.json()["error"]


def test_a_program_needs_no_token_to_ask_about_its_own_files(stranger, jockey, sliding_square):
    photo, clip = {"photo": jockey}, {"clip": sliding_square(frames=2)}
    for path, files in ("/api/find", photo), ("/api/ground", photo), ("/api/track", clip):
        assert stranger.post(path, files=files, data={"text": "the man"}).status_code == 200


def test_another_servers_token_is_refused(stranger, client):
    assert stranger.get("/page/review", params=httpx2.URL(client.link).params).status_code == 403


def test_the_token_on_the_browsers_command_line_works_once(stranger, app):
    link = f"/page/review?token={app.tokens.single_use}"
    assert stranger.get(link, follow_redirects=True).status_code == 200
    assert stranger.get(link, follow_redirects=True).status_code == 403


def test_the_token_leaves_the_address_and_reaches_no_other_port(page, stranger, app, client):
    page.goto(f"{stranger.address}/review")
    expect(page.locator("#status")).to_contain_text("address that groundling serve printed")
    page.goto(f"{stranger.address}/review?token={app.tokens.single_use}")
    expect(page).to_have_url(f"{stranger.address}/review")
    with page.expect_response(lambda answer: "/page/review" in answer.url) as answer:
        page.reload()
    assert answer.value.status == 200

    sent = page.goto(client.address).request.all_headers()
    assert app.tokens.printed not in f"{sent} {page.evaluate('JSON.stringify(localStorage)')}"
    assert page.context.cookies() == []
