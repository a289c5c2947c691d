"""What the page makes of an answer: labels, colours, verdicts and misses."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect
from web.scripted import UNREADABLE_LABELS, Scripted, crowded_caption, match

from groundling.match import AMBIGUOUS, CUES
from groundling.web.app import make_app

BOX = (100, 100, 200, 200)


@pytest.fixture
def show(page, serving, photos):
    """Asks the page for `text`, with a model that has only these boxes to give."""

    def show(text, *boxes, mode="One request"):
        page.goto(servers.enter_context(serving(make_app(Scripted(*boxes)))).address)
        expect(page.locator("#status")).to_contain_text("Choose")
        page.get_by_label(mode).check()
        page.locator("#text").fill(text)
        page.locator("#file").set_input_files(photos / "jockey.jpg")
        expect(page.locator("#matches button").first).to_be_visible()

    with ExitStack() as servers:
        yield show


def test_every_phrase_of_a_crowded_caption_is_readable_in_its_own_colour(page, show):
    caption, boxes = crowded_caption(14)
    show(caption, *boxes, mode="Caption")
    expect(page.locator("mark")).to_have_text([box.text for box in boxes])
    expect(page.locator("#caption")).to_have_text(caption)
    colours = "(all) => all.map((one) => [one.textContent, getComputedStyle(one).backgroundColor])"
    marks = dict(page.locator("mark").evaluate_all(colours))
    labels = dict(page.locator(".box span").evaluate_all(colours))
    assert labels == {f"{words} 0.90": colour for words, colour in marks.items()}
    assert len(set(marks.values())) == 14

    for width in 1200, 400:
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function(f"() => !(() => {{ {UNREADABLE_LABELS} }})().length")
        expect(page.locator(".box span:visible")).to_have_count(14)


def test_in_a_crowd_the_words_stay_and_no_score_hides_another(page, show):
    boxes = [match("taxis", (x, y, x + 15, y + 12)) for x in range(0, 200, 16) for y in (0, 13, 26)]
    show("taxis", *boxes)
    expect(page.locator("#status")).to_have_text("39 matches")
    expect(page.locator(".box span", has_text="taxis")).to_be_visible()
    assert page.evaluate(f"() => {{ {UNREADABLE_LABELS} }}") == []


def test_threshold_0_shows_one_best_guess(page, show):
    show("giraffe", *(match("giraffe", (x, 9, x + 9, 50), x / 10**5) for x in range(0, 300, 10)))
    expect(page.locator(".box")).to_have_count(0)
    page.locator("#threshold").fill("0")
    expect(page.locator(".box")).to_have_text(["Best guess: giraffe 0.00"])
    expect(page.locator("#status")).to_have_text("No match. The best guess scores only 0.00.")


def test_no_match_names_the_condition_that_failed(page, show):
    show("the red cup", match("the red cup", BOX, 0.03, [("cup", 0.97), ("red", 0.03)]))
    expect(page.locator("#status")).to_have_text("No match. The best guess fails on “red”.")
    expect(page.locator(".condition span")).to_have_text(["cup", "yes", "97%", "red", "no", "3%"])
    expect(page.locator(".box")).to_have_count(0)
    page.locator("#matches button").click()
    expect(page.locator(".box.miss")).to_have_count(1)


def test_each_thing_of_a_list_has_its_own_words_and_colour(page, show):
    cat = match("cat", BOX, 0.1, [("cat", 0.1)])
    show("cat, dog, man", cat, match("dog", BOX), match("man", (300, 100, 400, 200), 0.8))
    expect(page.locator("#status")).to_have_text("2 matches. No match for “cat”.")
    expect(page.locator(".box")).to_have_text(["dog 0.90", "man 0.80"])
    colours = "(boxes) => new Set(boxes.map((box) => getComputedStyle(box).borderColor)).size"
    assert page.locator(".box").evaluate_all(colours) == 2


@pytest.mark.parametrize(("ambiguity", "word"), [(AMBIGUOUS, ", ambiguous"), (AMBIGUOUS / 2, "")])
def test_a_twin_makes_a_match_ambiguous(page, show, ambiguity, word):
    show("the cup", match("the cup", BOX, ambiguity=ambiguity))
    expect(page.locator("#status")).to_have_text(f"1 match{word}")
    expect(page.locator(".box")).to_have_text(f"the cup 0.90{word}")
    expect(page.locator(".ambiguity")).to_have_count(len(word) and 1)


def test_cues_are_described_in_the_librarys_words(page, show, monkeypatch):
    monkeypatch.setitem(CUES, "shine", "how much it shines")
    show("the cup", match("the cup", BOX, cues={"shine": 0.75, "other": -0.25}))
    expect(page.locator(".cue")).to_have_text(["how much it shines+75%", "other−25%"])  # noqa: RUF001
