import json
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from labelling.painted import PaintModel, box_ids, exported, scripted_run
from playwright.sync_api import expect

import groundling
from groundling.labelling.review import Review
from groundling.web.app import make_app

MARKUP = "<img src=x onerror=alert(1)>"
ROW = [("ship", (20 * n, 10, 20 * n + 15, 40), 0.9 - n / 20) for n in range(10)]
PAIR = [
    ("dog", (10, 50, 50, 80), 0.6),
    ("ship", (100, 20, 160, 80), 0.5),
    ("dog", (150, 50, 190, 90), 0.02),  # a runner-up
]


@pytest.fixture
def open_run(page, serving, tiny_model, tmp_path):
    """Makes a run of these pictures and opens it. They come in the order of their weakest box."""
    with ExitStack() as stack:

        def start(*pictures, **options):
            run = scripted_run(tmp_path, pictures, **options)
            client = stack.enter_context(serving(make_app(tiny_model, run)))
            page.goto(f"{client.address}/review")
            settle(page)
            return Review(run)

        start.stop = stack.close
        yield start


def settle(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def press(page, *keys):
    """As fast as the browser takes them."""
    for key in keys:
        page.keyboard.press(key)
    settle(page)


def point(page, x, y):
    sheet = page.locator("#sheet").bounding_box()
    return sheet["x"] + x * sheet["width"] / 200, sheet["y"] + y * sheet["height"] / 100


def drag(page, start, end):
    page.mouse.move(*point(page, *start))
    page.mouse.down()
    page.mouse.move(*point(page, *end), steps=3)
    page.mouse.up()
    settle(page)


def verdicts(review, picture=1):
    return [item.decision and item.decision.verdict for item in review.items(picture)]


def boxes(review, source="0.png"):
    return [(name, tuple(map(round, box))) for name, box in exported(review.folder)[source]]


def test_quick_keys_each_land_on_their_box_even_with_a_slow_server(page, open_run):
    review = open_run(ROW, PAIR)
    held = []
    page.route("**/page/review/accept?*", lambda route: held.append(route), times=1)
    for key in [*"arraararra", "r", "r", "Enter", "r"]:  # two too many, and then the next picture
        page.keyboard.press(key)
    held[0].continue_()
    settle(page)
    assert verdicts(review) == [{"a": "accept", "r": "reject"}[key] for key in "arraararra"]
    assert verdicts(review, 2) == ["reject", None]
    expect(page.locator("#totals")).to_have_text(
        "1 of 2 pictures accepted · 11 of 12 boxes decided"
    )


def test_only_a_deliberate_key_or_click_decides(page, open_run):
    review = open_run(ROW)
    press(page, "Control+a", "Alt+r", "1", "u")
    page.keyboard.down("a")
    page.keyboard.down("a")  # still held
    page.keyboard.up("a")
    page.locator("#reject").dblclick()
    press(page, "Space")
    assert verdicts(review) == ["accept", "reject"] + [None] * 8


def test_the_mouse_moves_resizes_draws_and_changes_the_class(page, open_run):
    review = open_run(PAIR)
    drag(page, (30, 65), (40, 55))
    drag(page, (60, 55), (70, 90))  # the right edge
    page.mouse.click(*point(page, 120, 40))
    settle(page)
    drag(page, (100, 20), (90, 10))  # a corner
    page.locator("#class").fill("barge")
    press(page, "Enter")
    page.locator("#pen").fill("buoy")
    drag(page, (201, 30), (170, 5))  # from just outside the picture
    page.keyboard.down("Shift")
    drag(page, (175, 10), (185, 20))
    page.keyboard.up("Shift")
    assert boxes(review) == [
        ("barge", (90, 10, 160, 80)),
        ("buoy", (170, 5, 200, 30)),
        ("buoy", (175, 10, 185, 20)),
        ("dog", (20, 40, 70, 70)),
    ]


def test_a_drag_lands_on_the_same_pixels_at_any_zoom(page, open_run):
    review = open_run(PAIR)
    fitted = page.locator("#sheet").bounding_box()["width"]
    page.mouse.move(*(before := point(page, 70, 40)))
    for _ in range(3):
        page.mouse.wheel(0, -120)
    page.wait_for_function(f"() => document.getElementById('sheet').offsetWidth > {2.4 * fitted}")
    assert point(page, 70, 40)[0] == pytest.approx(before[0], abs=3)
    drag(page, (60, 30), (80, 45))
    assert ("dog", (60, 30, 80, 45)) in boxes(review)


def test_the_keyboard_does_all_of_it_too(page, open_run):
    review = open_run(PAIR)
    press(page, "1", "Shift+ArrowLeft", "Alt+ArrowDown", "c", *"barge", "Enter", "d")
    (name, (x1, y1, x2, y2)), drawn, picked = exported(review.folder)["0.png"]
    assert (name, x2 - x1, y1) == ("barge", 60, 20) and x1 < 100 and y2 > 80
    assert (drawn, picked) == (("dog", (87.5, 37.5, 112.5, 62.5)), ("dog", (150, 50, 190, 90)))
    press(page, "Delete")
    assert verdicts(review) == ["pick", "edit"]


def test_undo_and_redo_follow_the_last_action_across_pictures_and_a_reload(page, open_run):
    review = open_run(ROW, PAIR)
    press(page, "Enter", "ArrowLeft", "ArrowDown", "r", "u")
    assert verdicts(review) == ["accept"] * 10
    press(page, "ArrowRight")
    page.reload()
    settle(page)
    expect(page.locator("#source")).to_have_text("1.png")
    press(page, "Control+z")
    expect(page.locator("#source")).to_have_text("0.png")
    assert verdicts(review) == [None] * 10 and not review.picture(1).is_done
    press(page, "y", "Control+Shift+z")
    assert verdicts(review) == ["reject"] + ["accept"] * 9


def test_a_picture_with_no_box_is_reached_and_its_missing_mention_drawn(page, open_run):
    review = open_run(ROW + PAIR, [], caption="A ship and a dog")
    press(page, "ArrowRight")
    page.locator("#only").select_option("empty")
    page.get_by_text("Not found: dog").click()
    settle(page)
    drag(page, (20, 20), (60, 70))
    expect(page.locator("#unfound")).to_have_text("Not found: ship")
    assert boxes(review, "1.png") == [("dog", (20, 20, 60, 70))]


def test_the_grid_decides_a_page_at_once_and_never_an_unseen_one(page, open_run):
    review = open_run(*[ROW] * 6)
    press(page, "g")
    count = (crops := page.locator(".crop")).count()
    expect(crops.last).to_be_in_viewport(ratio=0.99)
    first_page = [item.id for item in review.page(0, count)]
    crops.nth(1).click()
    crops.nth(3).click(modifiers=["Shift"])
    page.wait_for_function("() => document.querySelector('.crop img').naturalWidth")
    page.evaluate("""() => [1, 2].map(() => document.body.dispatchEvent(
        new KeyboardEvent("keydown", { key: "Enter", bubbles: true })))""")
    expect(page.locator("#range")).to_contain_text(f"of {60 - count}")
    settle(page)
    assert [item.id for item in review.page(state="rejected")] == first_page[1:4]
    assert review.decided == count >= 24
    press(page, "u")
    assert review.decided == 0
    page.locator(".tile .open").nth(2).click()
    expect(page.locator(".frame.selected")).to_have_attribute("data-id", first_page[2])


def test_classes_are_renamed_merged_and_dropped(page, open_run):
    review = open_run([*PAIR, ("cat", (60, 5, 90, 30), 0.7)])
    press(page, "g")
    for name, button in (MARKUP, "Rename"), ("ship", "Merge"):
        page.locator("#new-name").fill(name)
        page.get_by_role("button", name=button).click()
        expect(page.locator("#class-list [aria-pressed=true] .words")).to_have_text(name)
    expect(page.locator(".crop")).to_have_count(2)
    page.locator("#class-list").get_by_text("cat").click()
    page.locator("#drop").click()
    expect(page.locator("#drop")).to_have_text("Restore")
    assert [name for name, _ in boxes(review)] == ["ship", "ship"]


def test_the_page_follows_other_tabs_python_and_a_rerun(page, open_run, tmp_path):
    review = open_run(PAIR)
    (other := page.context.new_page()).goto(page.url)
    settle(other)
    press(other, "r")
    expect(page.locator("#box-list .verdict").first).to_have_text("rejected")
    review.accept(box_ids(review)["0.png", "ship"])
    expect(page.locator("#totals")).to_contain_text("2 of 2 boxes")
    shutil.copy(tmp_path / "data/0.png", tmp_path / "data/twin.png")
    groundling.label(tmp_path / "data", review.folder, model=PaintModel())
    expect(page.locator("#position")).to_contain_text("of 2")


def test_a_decision_on_a_stale_view_is_a_conflict(page, open_run):
    review = open_run(PAIR)
    stale = page.evaluate("async () => (await fetch('/page/review')).text()")
    page.route("**/page/review?*", lambda route: route.fulfill(body=stale))  # no news gets through
    review.reject(box_ids(review)["0.png", "dog"])
    press(page, "a")
    expect(page.locator("#status.error")).to_contain_text("changed elsewhere")
    expect(page.locator("#box-list .verdict").first).to_have_text("rejected")
    assert verdicts(review) == ["reject", None]


def test_a_lost_server_is_named_and_the_page_goes_on_when_it_is_back(
    page, open_run, serving, tiny_model
):
    review = open_run(ROW)
    press(page, "r")
    open_run.stop()
    press(page, "a", "a")
    drag(page, (30, 25), (30, 75))
    expect(page.locator("#status.error")).to_contain_text("does not answer")
    expect(page.locator(".frame.draft")).to_have_count(0)
    port = int(page.url.split(":")[2].partition("/")[0])
    with serving(make_app(tiny_model, review.folder), port):
        press(page, "r", "u", "u", "y")
    assert verdicts(review) == ["reject"] + [None] * 9


def test_names_stay_text_in_a_narrow_window(page, open_run):
    page.set_viewport_size({"width": 340, "height": 700})
    open_run(PAIR, caption=f"A caption {MARKUP}").rename_class("dog", MARKUP)
    expect(page.locator(".frame.selected")).to_have_text(MARKUP)
    expect(page.locator("#captions")).to_have_text(f"A caption {MARKUP}")
    for _ in "editor", "grid":
        expect(page.locator("img[src=x]")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
        press(page, "g")


def test_a_lost_image_is_named_and_can_be_passed_over(page, open_run):
    review = open_run(ROW, PAIR, PAIR)
    Path(review.picture(3).copy).unlink()
    press(page, "ArrowLeft")
    expect(page.locator("#status.error")).to_contain_text("damaged or missing")
    press(page, "ArrowLeft")
    expect(page.locator("#sheet img")).to_have_attribute("alt", "1.png")


def test_no_run_says_so(page, client):
    page.goto(f"{client.address}/review")
    expect(page.get_by_text("groundling serve --run DIR")).to_be_visible()


def test_wrong_requests_change_nothing(serving, tiny_model, tmp_path):
    review = Review(scripted_run(tmp_path, [PAIR]))
    id = box_ids(review)["0.png", "ship"]
    with serving(make_app(tiny_model, review.folder)) as client:
        for response in [
            client.get("/page/review/pictures/2"),
            client.get("/page/review/boxes/0.png/crop"),
            client.get("/page/review/boxes?start=x"),
            client.get("/page/review/next?only=x"),
            client.get("/page/review/reject"),
            client.post("/page/review/history", json={}),
            client.post("/page/review/reject", content=b"{"),
            client.post("/page/review/reject", json=[id]),
            client.post("/page/review/reject", json={"id": 1}),
            client.post("/page/review/decide", json={"accept": [id, 5], "reject": []}),
            client.post("/page/review/edit", json={"id": id, "box": [1, 2, "x", None]}),
            client.post("/page/review/pick", json={"id": id, "runner_up": 0}),
            client.post("/page/review/export", json={"format": "pdf"}),
            client.post("/page/review/export", json={"format": "coco", "out": "elsewhere"}),
        ]:
            assert response.is_client_error
            assert response.json()["error"]
    assert not review.history()


def test_the_export_button_writes_every_format(page, open_run):
    review = open_run(PAIR)
    press(page, "r")
    for format in page.locator("#format option").all_inner_texts():
        page.locator("#format").select_option(format)
        page.locator("#export").click()
        settle(page)
        assert Path(page.inner_text("#status").removeprefix("Wrote ")).exists()
    assert len(json.loads((review.folder / "annotations.json").read_text())["annotations"]) == 1
