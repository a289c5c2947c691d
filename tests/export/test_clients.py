"""A reviewed run's exports, in the tools that people give them to."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from export.test_formats import export
from labelling.painted import PaintModel, small_collection
from masks.bright import lit, overlap, rings
from masks.test_exports import masked

from groundling.labelling.review import Review
from groundling.labelling.run import label

ODD = 'café <b> & "no"'
SIZE = 640, 640  # Ultralytics' own, so that it scales nothing
MASKS = {
    "ship": lit(rings(SIZE, (40, 60, 340, 300))),  # with a hole
    "no": lit(rings(SIZE, (400, 100, 639, 300), (300, 400, 560, 640))),  # in two parts
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    if not (find_spec("ultralytics") and find_spec("label_studio_sdk")):
        pytest.skip("needs both clients")
    tmp_path = tmp_path_factory.mktemp("clients")
    table = small_collection(tmp_path / "data")
    label(table, tmp_path / "run", model=PaintModel(), classes="cat,ship,dog")
    review = Review(tmp_path / "run")
    review.drop_class("cat")  # which leaves a gap in the ids
    review.rename_class("dog", ODD)
    for format in "yolo", "label-studio":
        review.export(format, tmp_path / "export")
    moved = (tmp_path / "export").rename(tmp_path / "moved elsewhere")
    outlines = export([masked(*MASKS.values())], "yolo", tmp_path / "outlines").parent

    script = Path(__file__).with_name("read_with_clients.py")
    command = [sys.executable, script, moved, outlines, tmp_path / "settings"]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(printed.splitlines()[-1])


def test_ultralytics_fills_the_outlines_into_the_same_masks(read):
    assert read["masks"].keys() == MASKS.keys()
    for name, indices in read["masks"].items():
        filled = np.isin(np.arange(SIZE[0] * SIZE[1]), indices).reshape(SIZE)
        assert overlap(filled, MASKS[name]) > 0.96  # OpenCV fills an outline's own pixels too


def test_ultralytics_and_label_studio_read_the_same_boxes(read):
    assert len(read["boxes"]) == 2
    for pictures in read["boxes"].values():
        assert {
            stem: {name: [round(edge, 2) for edge in box] for name, box in found}
            for stem, found in pictures.items()
        } == {
            "a": {"ship": [20, 10, 60, 50]},
            "b": {"ship": [0, 0, 30, 30], ODD: [150, 60, 200, 100]},
            "empty": {},
        }
