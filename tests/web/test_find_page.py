import io

import pytest
from PIL import Image
from playwright.sync_api import expect
from starlette.responses import HTMLResponse

from groundling.web import forms
from groundling.web.app import make_app

MARKUP = '<img src=x onerror="document.title=1">'


@pytest.fixture
def tab(page, client):
    page.goto(client.address)
    expect(page.locator("#status")).to_contain_text("Choose")
    page.locator("#threshold").fill("0")
    return page


def choose(tab, content, name="photo.jpg"):
    tab.locator("#file").set_input_files({"name": name, "mimeType": "", "buffer": content})


def corners(tab, box, size):
    """Where a box is on screen, in pixels of the photo."""
    photo, box = tab.locator("#stage img").bounding_box(), box.bounding_box()
    assert photo["width"] / photo["height"] == pytest.approx(size[0] / size[1], rel=0.01)
    x, y, zoom = box["x"] - photo["x"], box["y"] - photo["y"], size[0] / photo["width"]
    return [value * zoom for value in (x, y, x + box["width"], y + box["height"])]


@pytest.mark.parametrize("width", [1200, 340])
def test_a_dropped_photo_gets_its_box_and_explanation(tab, tiny_model, jockey, width):
    tab.set_viewport_size({"width": width, "height": 800})
    dropped = tab.evaluate_handle(
        """(bytes) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([new Uint8Array(bytes)], "long".repeat(30) + ".jpg"));
          return transfer;
        }""",
        list(jockey),
    )
    tab.dispatch_event("#invitation", "drop", {"dataTransfer": dropped})
    tab.locator("#text").fill("the man on the horse")
    expect(tab.locator("#status")).to_have_text("1 match")

    (match,) = tiny_model.find(jockey, "the man on the horse", threshold=0, explain=True)
    size = Image.open(io.BytesIO(jockey)).size
    assert corners(tab, tab.locator(".chosen"), size) == pytest.approx(match.box, abs=2)
    (landmark,) = match.explanation.landmarks
    assert corners(tab, tab.locator(".landmark"), size) == pytest.approx(landmark.box, abs=2)
    expect(tab.locator(".triad").last.locator("code")).to_have_text(["man", "horse", "on"])
    cue, share = max(match.explanation.cues.items(), key=lambda cue: abs(cue[1]))
    expect(tab.locator(".cue").first).to_contain_text(cue)
    expect(tab.locator(".cue").first).to_contain_text(f"{abs(share):.0%}")
    assert tab.evaluate("document.documentElement.scrollWidth") <= width


def test_the_slider_shows_what_the_library_gives_at_that_threshold(tab, tiny_model, jockey):
    tab.locator("#text").fill("horses")
    choose(tab, jockey)
    counts = []
    for threshold in ["0", "0.1", "0.5", "1"]:
        tab.locator("#threshold").fill(threshold)
        counts.append(len(tiny_model.find(jockey, "horses", threshold=float(threshold))))
        expect(tab.locator(".box")).to_have_count(counts[-1])
    assert counts[0] > 1
    expect(tab.locator("#status")).to_contain_text("No match")


def test_each_phrase_has_its_boxs_colour_even_after_emoji(tab, jockey):
    caption = "It is sunny 🌞🌞. A man rides a horse past a man."
    tab.get_by_label("Caption").check()
    tab.locator("#text").fill(caption)
    choose(tab, jockey)
    expect(tab.locator("mark")).to_have_text(["A man", "a horse", "a man"])
    expect(tab.locator("#caption")).to_have_text(caption)
    marks = tab.locator("mark").evaluate_all(
        "(marks) => marks.map((m) => [m.textContent, getComputedStyle(m).backgroundColor])"
    )
    boxes = tab.locator(".box:not(.landmark)").evaluate_all(
        "(boxes) => boxes.map((b) => [b.textContent.slice(0, -5), getComputedStyle(b).borderColor])"
    )
    assert sorted(marks) == sorted(boxes)
    assert len({colour for _, colour in marks}) == 3


def test_every_example_is_one_click_away(tab):
    buttons = tab.locator("#examples button").all()
    assert len(buttons) >= 4
    for button in buttons:
        button.click()
        expect(tab.locator("#text")).to_have_value(button.inner_text())
        expect(tab.locator(".chosen")).to_be_visible()


@pytest.mark.parametrize("mode", ["One request", "Caption"])
def test_words_and_file_names_stay_text(tab, jockey, mode):
    tab.get_by_label(mode).check()
    tab.locator("#text").fill(f"the man {MARKUP} on the horse")
    choose(tab, jockey, f"{MARKUP}.jpg")
    expect(tab.locator("#caption" if mode == "Caption" else "#matches")).to_contain_text(MARKUP)
    expect(tab.locator("#file-name")).to_have_text(f"{MARKUP}.jpg")
    expect(tab.locator("img[src=x]")).to_have_count(0)


def test_a_photo_can_be_pasted(tab, jockey):
    tab.evaluate(
        """(bytes) => {
          const clipboardData = new DataTransfer();
          clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png"));
          document.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
        }""",
        list(jockey),
    )
    expect(tab.get_by_alt_text("image.png")).to_be_visible()


def test_a_format_that_browsers_lack_is_shown(tab, jockey):
    encoded = io.BytesIO()
    Image.open(io.BytesIO(jockey)).resize((90, 160)).save(encoded, "TIFF")
    choose(tab, encoded.getvalue(), "scan.tif")
    expect(tab.locator("#stage img")).to_have_js_property("naturalHeight", 160)


def test_a_bad_file_gives_one_line_and_leaves_no_stale_boxes(tab, jockey):
    tab.locator("#text").fill("the man")
    choose(tab, jockey)
    expect(tab.locator(".box")).to_have_count(1)
    choose(tab, b"words", "<b>notes.txt")
    line = "Cannot read <b>notes.txt: it is damaged, or in no known photo format."
    expect(tab.locator("#status.error")).to_have_text(line)
    expect(tab.locator(".box, .cue, #matches button")).to_have_count(0)
    choose(tab, jockey)
    expect(tab.locator("#status")).to_have_text("1 match")


def test_a_late_answer_never_replaces_a_newer_one(tab, jockey):
    choose(tab, jockey)
    expect(tab.locator("#status")).to_have_text("Type what to find.")
    tab.route("**/api/find", lambda route: None, times=1)  # held back
    with tab.expect_request("**/api/find"):
        tab.locator("#text").fill("the man")
    with tab.expect_event("requestfailed"):
        tab.locator("#text").fill("the horse")
    expect(tab.locator("#matches")).to_contain_text("the horse")


def test_a_file_past_the_limit_and_a_stopped_server_are_named(
    page, serving, tiny_model, monkeypatch, jockey
):
    monkeypatch.setitem(forms.MAX_MEGABYTES, "photo", 1)
    with serving(make_app(tiny_model)) as client:
        page.goto(client.address)
        expect(page.locator("#status")).to_contain_text("Choose")
    choose(page, bytes(10**6 + 1))
    expect(page.locator("#status.error")).to_have_text("The photo is past the limit of 1 MB.")
    choose(page, jockey)
    expect(page.locator("#status.error")).to_contain_text("The server does not answer")


def test_a_form_on_another_site_is_refused(page, serving, client):
    form = f'<form method="post" action="{client.address}/api/find"><button>Send</button></form>'
    with serving(HTMLResponse(form)) as other_site:
        page.goto(other_site.address)
        with page.expect_response("**/api/find") as answered:
            page.get_by_text("Send").click()
    assert answered.value.status == 403
