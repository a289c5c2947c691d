import io

import pytest
from PIL import Image
from playwright.sync_api import expect
from starlette.responses import HTMLResponse

from groundling.match import CUES
from groundling.web import forms
from groundling.web.app import make_app

MARKUP = '<img src=x onerror="alert">'


@pytest.fixture
def tab(page, client):
    """At threshold 0, where even the tiny model's guess is shown."""
    return opened(page, client, threshold="0")


def opened(page, client, threshold="0.5"):
    page.goto(client.address)
    expect(page.locator("#status")).to_contain_text("Choose")
    page.locator("#threshold").fill(threshold)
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
    expect(tab.locator(".chosen")).to_be_visible()

    asked = {"photo": jockey, "text": "the man on the horse", "threshold": 0.01}
    (match,) = tiny_model.find(**asked, explain=True) or tiny_model.why_not(**asked)
    size = Image.open(io.BytesIO(jockey)).size
    assert corners(tab, tab.locator(".chosen"), size) == pytest.approx(match.box, abs=2)
    (landmark,) = match.explanation.landmarks
    assert corners(tab, tab.locator(".landmark"), size) == pytest.approx(landmark.box, abs=2)
    expect(tab.locator(".triad").last.locator("code")).to_have_text(["man", "on", "horse"])
    cue, share = max(match.explanation.cues.items(), key=lambda cue: abs(cue[1]))
    expect(tab.locator(".cue").first).to_contain_text(CUES.get(cue, cue))
    expect(tab.locator(".cue").first).to_contain_text(f"{abs(share):.0%}")
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    status = tab.locator("#status").bounding_box()
    assert status["y"] + status["height"] <= tab.locator("#stage").bounding_box()["y"] < 300


def test_the_slider_shows_what_the_library_gives_at_that_threshold(tab, tiny_model, jockey):
    tab.locator("#text").fill("horses")
    choose(tab, jockey)
    for threshold in ["0.01", "0.1", "0.5", "1"]:
        tab.locator("#threshold").fill(threshold)
        count = len(tiny_model.find(jockey, "horses", threshold=float(threshold)))
        expect(tab.locator("#find:not(.stale) #stage")).to_be_visible()
        expect(tab.locator(".box")).to_have_count(count)
    expect(tab.locator("#status")).to_contain_text("No match")


def test_a_sentence_is_offered_as_a_caption(tab, jockey):
    choose(tab, jockey)
    for text, is_offered in ("the man", False), ("a man rides a horse", True):
        tab.locator("#text").fill(text)
        expect(tab.locator("#find:not(.stale) .chosen")).to_be_visible()
        expect(tab.locator("#as-caption")).to_be_visible(visible=is_offered)
    tab.locator("#as-caption").click()
    expect(tab.locator("#caption")).to_have_text("a man rides a horse")
    expect(tab.locator("#as-caption")).to_be_hidden()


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


@pytest.mark.parametrize(
    ("target", "words", "is_opened"),
    [("#text", "", True), ("#text", "a", False), ("h1", "a", True)],
)
def test_a_picture_is_pasted_unless_words_are(tab, jockey, target, words, is_opened):
    is_left_to_the_browser = tab.locator(target).evaluate(
        """(target, [bytes, words]) => {
          const clipboardData = new DataTransfer();
          clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png"));
          if (words) clipboardData.setData("text/plain", words);
          const options = { clipboardData, bubbles: true, cancelable: true };
          return target.dispatchEvent(new ClipboardEvent("paste", options));
        }""",
        [list(jockey), words],
    )
    assert is_left_to_the_browser != is_opened
    expect(tab.locator("#status")).to_contain_text("Type what" if is_opened else "Choose")


def test_typing_goes_to_the_text_after_a_photo_is_chosen(tab, photos):
    with tab.expect_file_chooser() as dialog:
        tab.locator("#choose").click()
    dialog.value.set_files(photos / "jockey.jpg")
    expect(tab.locator("#status")).to_have_text("Type what to find.")
    tab.keyboard.type("the man")
    expect(tab.locator("#text")).to_have_value("the man")


def test_a_dropped_folder_is_named(tab, tmp_path):
    (folder := tmp_path / "holiday").mkdir()
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    devtools = tab.context.new_cdp_session(tab)
    for step in "dragEnter", "dragOver", "drop":
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 300, "data": data})
    expect(tab.locator("#status.error")).to_contain_text("holiday is a folder")


def test_the_open_photo_outlives_its_file(tab, jockey, tmp_path):
    (photo := tmp_path / "photo.jpg").write_bytes(jockey)
    tab.locator("#file").set_input_files(photo)
    expect(tab.locator("#status")).to_have_text("Type what to find.")
    photo.rename(tmp_path / "other.jpg")
    tab.locator("#text").fill("the man")
    expect(tab.locator(".chosen")).to_be_visible()


def test_a_format_that_browsers_lack_is_shown(tab, jockey):
    encoded = io.BytesIO()
    Image.open(io.BytesIO(jockey)).resize((90, 160)).save(encoded, "TIFF")
    choose(tab, encoded.getvalue(), "scan.tif")
    expect(tab.locator("#stage img")).to_have_js_property("naturalHeight", 160)


def test_a_bad_file_gives_one_line_and_the_open_photo_stays(tab, jockey):
    tab.locator("#text").fill("the man")
    choose(tab, jockey)
    expect(tab.locator(".box")).to_have_count(1)
    choose(tab, b"words", "<b>notes.txt")
    line = "Cannot read <b>notes.txt: it is damaged, or in no known photo format."
    expect(tab.locator("#status.error")).to_have_text(line)
    expect(tab.locator("#file-name")).to_have_text("photo.jpg")
    expect(tab.locator(".box")).to_have_count(1)
    tab.locator("#text").fill("the horse")
    expect(tab.locator(".box")).to_contain_text("the horse")


def test_old_boxes_are_dimmed_and_a_late_answer_never_replaces_a_newer_one(tab, jockey):
    tab.locator("#text").fill("the fence")
    choose(tab, jockey)
    expect(tab.locator(".box")).to_contain_text("the fence")
    tab.route("**/api/find", lambda route: None, times=1)  # held back
    with tab.expect_request("**/api/find"):
        tab.locator("#text").fill("the man")
    expect(tab.locator("#boxes")).to_have_css("opacity", "0.35")
    with tab.expect_event("requestfailed"):
        tab.locator("#text").fill("the horse")
    expect(tab.locator("#matches")).to_contain_text("the horse")
    expect(tab.locator("#boxes")).to_have_css("opacity", "1")


def test_a_file_past_the_limit_is_named(page, serving, tiny_model, monkeypatch):
    monkeypatch.setitem(forms.MAX_MEGABYTES, "photo", 1)
    with serving(make_app(tiny_model)) as client:
        choose(opened(page, client), bytes(10**6 + 1))
        expect(page.locator("#status.error")).to_have_text("The photo is past the limit of 1 MB.")


def test_the_page_goes_on_when_a_stopped_server_is_back(page, serving, tiny_model, jockey):
    with serving(make_app(tiny_model)) as client:
        opened(page, client, threshold="0")
    choose(page, jockey)
    page.locator("#text").fill("the man")
    expect(page.locator("#status.error")).to_contain_text("The server does not answer")
    with serving(make_app(tiny_model), port=client.base_url.port, let_in=False):
        expect(page.locator(".chosen")).to_contain_text("the man")


def test_a_form_on_another_site_is_refused(page, serving, client):
    form = f'<form method="post" action="{client.address}/api/find"><button>Send</button></form>'
    with serving(HTMLResponse(form)) as other_site:
        page.goto(other_site.address)
        with page.expect_response("**/api/find") as answered:
            page.get_by_text("Send").click()
    assert answered.value.status == 403
