"""Teach in the page, on a server of its own that can be killed."""

import re
import subprocess
import sys
from contextlib import ExitStack

import pytest
from labelling.painted import five_ships
from playwright.sync_api import expect

# The real command, except that labelling waits at its third picture until a line comes in.
SERVE = """
import sys
from groundling.cli import main
from groundling.labelling import teaching
from groundling.web import server

def track(items, *about, track=teaching.track):
    for index, item in enumerate(track(items, *about)):
        index == 2 and sys.stdin.readline()
        yield item

teaching.track, server.warm_up = track, lambda model: None
main()
"""


@pytest.fixture
def review(tmp_path, tiny_model):
    return five_ships(tmp_path, tiny_model)


@pytest.fixture
def serve(review, tiny_model_folder):
    with ExitStack() as stack:

        def start():
            options = ["--run", review.folder, "--model", tiny_model_folder, "--runtime", "torch"]
            command = [sys.executable, "-c", SERVE, "serve", "--port", "0", *options]
            pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            server = stack.enter_context(subprocess.Popen(command, **pipes))
            stack.callback(server.kill)
            links = (re.search(r"http://\S+", line) for line in server.stderr)
            return server, next(filter(None, links))[0]

        yield start


def decisions(review):
    return {(x.id, x.name, x.box, x.decision) for x in review.page(0, 10_000) if x.decision}


def test_teach_shows_in_two_tabs_and_survives_a_killed_server(page, review, serve):
    server, link = serve()
    other = page.context.new_page()
    for tab in page, other:
        tab.goto(link)
        expect(tab.locator("#acceptance")).to_contain_text("Correct a few")
    page.click("#teach")
    expect(page.locator("#teach-news")).to_contain_text("Accept or draw some boxes first")

    page.keyboard.press("r")
    page.keyboard.press("Enter")
    expect(page.locator("#acceptance")).to_contain_text(re.compile(r"Lately: [1-9]"))
    before = decisions(review)
    page.dblclick("#teach")
    for tab in page, other:
        expect(tab.locator("#teach-news")).to_have_text("Labelling again… 2 of 4")
        expect(tab.locator("#teach-progress")).to_have_attribute("value", "2")
        expect(tab.locator("#teach")).to_be_disabled()
    server.kill()
    expect(page.locator("#status")).to_contain_text("does not answer")
    other.close()

    server, link = serve()
    page.goto(link)
    expect(page.locator("#teach-news")).to_contain_text("has not finished")
    page.click("#teach")
    expect(page.locator("#teach-news")).to_contain_text("labelled 2 pictures again")
    expect(page.locator("#acceptance")).to_contain_text("Before Teach")
    assert decisions(review) == before
    was_first = page.locator("#position").inner_text() == "1 of 5"
    page.keyboard.press("n")
    expect(page.locator("#position")).to_have_text("2 of 5" if was_first else "1 of 5")
    page.keyboard.press("a")
    expect(page.locator("#acceptance")).to_contain_text("Since Teach: 1 of 1 suggestion accepted")
    server.terminate()
    assert server.wait(60) == 0
