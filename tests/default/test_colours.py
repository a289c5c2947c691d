"""Colour naming, against the colours that CSS gives those names."""

import numpy as np
import pytest
from PIL import Image

from groundling.language.common import SWATCHES
from groundling.methods.default.colours import colour_share

CSS = {
    "black": "black", "gray": "dimgray", "white": "ivory", "brown": "saddlebrown", "red": "crimson",
    "orange": "darkorange", "yellow": "gold", "green": "forestgreen", "blue": "navy",
    "purple": "rebeccapurple", "pink": "hotpink",
}  # fmt: skip


@pytest.mark.parametrize("name", CSS)
def test_a_box_has_the_colour_at_its_middle(name):
    photo = Image.new("RGB", (90, 60), "green" if name != "green" else "red")
    photo.paste(CSS[name], (52, 12, 68, 28))
    box = np.array([[50 / 90, 10 / 60, 70 / 90, 30 / 60]])
    shares = {each: colour_share(np.asarray(photo), box, [each])[0] for each in SWATCHES}
    assert max(shares, key=shares.get) == name
    assert sum(shares.values()) == pytest.approx(1)


def test_shares_add_up_and_boxes_may_touch_the_edges():
    photo = Image.new("RGB", (100, 50), "navy")
    photo.paste("gold", (50, 0, 100, 50))
    boxes = np.array([[0, 0, 1, 1], [1, 1, 1, 1], [0, 0, 0, 0]], np.float32)
    assert colour_share(np.asarray(photo), boxes, ["blue"]) == pytest.approx([0.5, 0, 1], abs=0.05)
    assert colour_share(np.asarray(photo), boxes, ["blue", "yellow"]) == pytest.approx(1, abs=0.05)
