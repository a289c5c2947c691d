import json
from dataclasses import replace

import numpy as np
from labelling.painted import PaintModel, write_table
from masks.bright import lit, rings, with_bright_masks
from playwright.sync_api import expect
from web.scripted import Scripted, match
from web.test_review_page import drag, point, press, settle

import groundling
from groundling.labelling.review import Review
from groundling.mask import Mask
from groundling.web.app import make_app

PAINTED = """canvas => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return Array.from(data.filter((_, index) => index % 4 === 3), (alpha) => alpha > 127);
}"""


def test_the_endpoints_give_masks_only_when_asked(client, jockey, sliding_square):
    fields = {"text": "the man", "threshold": 0}
    for path in "/api/find", "/api/ground":
        plain, masked = (
            client.post(path, files={"photo": jockey}, data=fields | more).json()
            for more in ({}, {"masks": "true"})
        )
        assert "mask" not in plain["matches"][0]
        assert masked["matches"][0]["mask"]["size"] == [masked["height"], masked["width"]]
    clip = {"clip": sliding_square(frames=3)}
    _, *lines = client.post("/api/track", files=clip, data=fields | {"masks": 1}).text.splitlines()
    assert [json.loads(line)["mask"]["size"] for line in lines] == [[96, 160]] * 3


def test_the_find_page_paints_every_pixel_of_a_mask(page, serving, tmp_path):
    (picture := rings((400, 90), (20, 0, 380, 90))).save(tmp_path / "a.png")

    class Masking(Scripted):
        def find(self, photo, text, threshold, masks, **_):
            found = super().find(photo, text, threshold)
            found[0] = replace(found[0], rle=Mask.from_array(lit(picture)) if masks else None)
            return found

    with serving(make_app(Masking(match("ring", (20, 0, 380, 90))))) as client:
        page.goto(client.address)
        page.fill("#text", "ring")
        page.set_input_files("#file", tmp_path / "a.png")
        expect(page.locator(".box")).to_have_count(1)
        expect(page.locator(".mask")).to_have_count(0)
        page.get_by_label("Masks").check()
        painted = page.locator(".box .mask").evaluate(PAINTED)
    assert np.array_equal(painted, lit(picture)[:, 20:380].ravel())


def test_in_review_a_click_adds_a_thing_and_its_mask_follows_its_box(page, serving, tmp_path):
    picture, other = rings((200, 100), (20, 10, 90, 70)), (120, 30, 180, 90)
    picture.paste(rings((200, 100), other, colour="blue").crop(other), other)
    picture.save(tmp_path / "a.png")
    model, table = (
        with_bright_masks(PaintModel()),
        write_table(tmp_path / "t.csv", [("a.png", "x")]),
    )
    groundling.label(table, tmp_path / "run", model=model, classes=["ship"], masks=True)
    with serving(make_app(model, tmp_path / "run")) as client:
        page.goto(f"{client.address}/review")
        expect(page.locator(".mask")).to_have_count(1)
        page.mouse.dblclick(*point(page, 125, 60))
        expect(page.locator(".mask")).to_have_count(2)
        _, added = Review(tmp_path / "run").items(1)
        assert np.allclose(added.box, other, atol=2)

        mask = page.locator(".selected .mask")
        whole = sum(mask.evaluate(PAINTED))
        drag(page, (added.box[2], 60), (150, 60))
        assert 0.45 < sum(mask.evaluate(PAINTED)) / whole < 0.55
        press(page, "u")
        settle(page)
        assert sum(mask.evaluate(PAINTED)) == whole
