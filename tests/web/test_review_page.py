import json
import shutil
from pathlib import Path

import pytest
from labelling.painted import scripted_run
from playwright.sync_api import expect

import groundling
from groundling.web.app import make_app

MARKUP = "<img src=x onerror=alert(1)>"
LABELS = [
    ("sure", (10, 10, 30, 30), 0.9),
    ("wrong", (40, 10, 60, 30), 0.1),
    ("misplaced", (10, 50, 50, 80), 0.4),
    ("misplaced", (100, 10, 140, 40), 0.03),
    ("misplaced", (150, 50, 190, 90), 0.02),
    ("fine", (60, 50, 90, 90), 0.6),
]


def make_run(folder, labels=LABELS):
    return scripted_run(folder, [labels], f"A caption {MARKUP}")


def shows(page, name, position):
    expect(page.locator("#name")).to_contain_text(name)
    expect(page.locator("#position")).to_have_text(f"Box {position} of 4")


def exported_boxes(page):
    page.locator("#format").select_option("coco")
    page.locator("#export").click()
    expect(page.locator("#status")).to_contain_text("Wrote ")
    coco = json.loads(Path(page.inner_text("#status").removeprefix("Wrote ")).read_bytes())
    names = {category["id"]: category["name"] for category in coco["categories"]}
    return sorted((names[box["category_id"]], box["bbox"]) for box in coco["annotations"])


@pytest.mark.parametrize("device", ["keyboard", "mouse"])
def test_decisions_survive_a_restart_and_shape_the_export(
    page, serving, tiny_model, tmp_path, device
):
    def use(key, selector):
        page.keyboard.press(key) if device == "keyboard" else page.locator(selector).click()

    run = make_run(tmp_path)
    with serving(make_app(tiny_model, run)) as client:
        page.goto(f"{client.address}/review")
        shows(page, "wrong", 1)
        use("r", "#reject")
        shows(page, "misplaced", 2)
        use("2", ".runner-up span >> text=2")
        shows(page, "fine", 3)
        use("r", "#reject")
        shows(page, "sure", 4)
        use("u", "#undo")
        shows(page, "fine", 3)
        expect(page.locator("#decided")).to_have_text("2 decided")
        use("a", "#accept")
        shows(page, "sure", 4)

    with serving(make_app(tiny_model, run)) as client:
        page.goto(f"{client.address}/review")
        shows(page, "sure", 4)
        for verdict in "accepted", "replaced", "rejected":
            use("ArrowLeft", "#previous")
            expect(page.locator("#verdict")).to_have_text(verdict)
        assert exported_boxes(page) == [
            ("fine", [60, 50, 30, 40]),
            ("misplaced", [150, 50, 40, 40]),
            ("sure", [10, 10, 20, 20]),
        ]


def test_only_a_deliberate_key_decides(page, serving, tiny_model, tmp_path):
    with serving(make_app(tiny_model, make_run(tmp_path))) as client:
        page.goto(f"{client.address}/review")
        shows(page, "wrong", 1)
        for key in "Control+a", "Alt+r", "1", "u":
            page.keyboard.press(key)
        page.keyboard.down("a")
        shows(page, "misplaced", 2)
        page.keyboard.down("a")  # still held
        page.keyboard.press("ArrowRight")
        shows(page, "fine", 3)
        expect(page.locator("#decided")).to_have_text("1 decided")


def test_names_stay_text_in_a_narrow_window(page, serving, tiny_model, tmp_path):
    page.set_viewport_size({"width": 340, "height": 700})
    with serving(make_app(tiny_model, make_run(tmp_path))) as client:
        page.goto(f"{client.address}/review")
        expect(page.locator("#source")).to_have_text("0.png")
        expect(page.locator("#captions")).to_have_text(f"A caption {MARKUP}")
        expect(page.locator("img[src=x]")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_no_run_and_an_empty_run_say_so(page, serving, client, tiny_model, tmp_path):
    page.goto(f"{client.address}/review")
    expect(page.get_by_text("groundling serve --run DIR")).to_be_visible()
    with serving(make_app(tiny_model, make_run(tmp_path, labels=()))) as empty:
        page.goto(f"{empty.address}/review")
        expect(page.locator("#status")).to_contain_text("has no boxes")


def test_wrong_requests_change_nothing(serving, tiny_model, tmp_path):
    with serving(make_app(tiny_model, make_run(tmp_path))) as client:
        box = f"/page/review/boxes/{client.get('/page/review/at/0').json()['id']}"
        for response in [
            client.get("/page/review/at/4"),
            client.get("/page/review/boxes/photo.png/photo"),
            client.get(f"{box}/reject"),
            client.post(f"{box}/reject", headers={"Origin": "https://other.test"}),
            client.post(f"{box}/pick/0"),
            client.post("/page/review/export/pdf"),
        ]:
            assert response.is_client_error
            assert response.json()["error"]
        assert client.get("/page/review/at/0").json()["decided"] == 0


def test_a_run_of_label_is_reviewed_and_exported_in_every_format(
    page, serving, tiny_model, photos, tmp_path
):
    (data := tmp_path / "data").mkdir()
    shutil.copy(photos / "jockey.jpg", data)
    (data / "jockey.txt").write_text("A man rides a horse.")
    groundling.label(data, out=tmp_path / "run", model=tiny_model, threshold=0)
    before = json.loads((tmp_path / "run" / "annotations.json").read_bytes())["annotations"]
    with serving(make_app(tiny_model, tmp_path / "run")) as client:
        page.goto(f"{client.address}/review")
        expect(page.locator("#position")).to_have_text(f"Box 1 of {len(before)}")
        page.keyboard.press("r")
        expect(page.locator("#decided")).to_have_text("1 decided")
        assert len(exported_boxes(page)) == len(before) - 1
        for format in page.locator("#format option").all_inner_texts():
            assert Path(client.post(f"/page/review/export/{format}").json()["path"]).exists()
