"""A reviewed run's exports, in the tools that people give them to."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from labelling.painted import PaintModel, small_collection

from groundling.labelling.review import Review
from groundling.labelling.run import label

ODD = 'café <b> & "no"'


@pytest.mark.skipif(
    not (find_spec("ultralytics") and find_spec("label_studio_sdk")), reason="needs both clients"
)
def test_ultralytics_and_label_studio_read_the_same_boxes(tmp_path):
    table = small_collection(tmp_path / "data")
    label(table, tmp_path / "run", model=PaintModel(), classes="cat,ship,dog")
    review = Review(tmp_path / "run")
    review.drop_class("cat")  # which leaves a gap in the ids
    review.rename_class("dog", ODD)
    for format in "yolo", "label-studio":
        review.export(format, tmp_path / "export")
    moved = (tmp_path / "export").rename(tmp_path / "moved elsewhere")

    script = Path(__file__).with_name("read_with_clients.py")
    command = [sys.executable, script, moved, tmp_path / "settings"]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    read = json.loads(printed.splitlines()[-1])
    assert len(read) == 2
    for pictures in read.values():
        assert {
            stem: {name: [round(edge, 2) for edge in box] for name, box in found}
            for stem, found in pictures.items()
        } == {
            "a": {"ship": [20, 10, 60, 50]},
            "b": {"ship": [0, 0, 30, 30], ODD: [150, 60, 200, 100]},
            "empty": {},
        }
