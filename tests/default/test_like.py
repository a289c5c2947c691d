"""Finding by example. Expected boxes are model-labelled."""

import json
import sys
from subprocess import PIPE, run

import numpy as np
import pytest
from PIL import Image

from groundling.boxes import iou
from groundling.errors import GroundlingError

LEFT, MIDDLE, RIGHT = (28, 102, 167, 393), (127, 87, 422, 394), (391, 97, 549, 394)
BALL = (484, 353, 534, 396)


def are_on(matches, boxes):
    found = np.reshape([match.box for match in matches], (-1, 4))
    overlaps = iou(found, np.reshape(boxes, (-1, 4)))
    return len(found) == len(boxes) and (overlaps.max(axis=0, initial=0) > 0.5).all()


@pytest.mark.parametrize(
    ("example", "text", "expected"),
    [
        (LEFT, None, [LEFT, MIDDLE, RIGHT]),
        (BALL, None, [BALL]),
        (BALL, "widget", [BALL]),
        (LEFT, "the one on the right", [RIGHT]),
        (LEFT, "the players in red", [LEFT, RIGHT]),
    ],
)
def test_examples_stand_for_the_noun(real_model, photos, example, text, expected):
    photo = photos / "soccer.jpg"
    # Two boots, of the ball's size and on the same grass, score about 0.5.
    threshold = 0.65 if example == BALL else 0.5
    matches = real_model.find(photo, text, like=[(photo, example)], threshold=threshold)
    assert are_on(matches, expected)
    assert {match.text for match in matches} == {text or "things"}


def test_a_cut_out_finds_its_thing_and_nothing_where_there_is_none(real_model, photos):
    ball = Image.open(photos / "soccer.jpg").crop((478, 347, 540, 402))
    files = [photos / "soccer.jpg", photos / "jockey.jpg"]
    (_, here), (_, absent) = real_model.find_many(files, like=[(ball, (0, 0, *ball.size))])
    assert are_on(here, [BALL]) and absent == []


@pytest.mark.usefixtures("real_model")
def test_the_command_finds_in_another_photo_without_pytorch(photos):
    script = "import atexit, sys; from groundling.cli import main; "
    script += "atexit.register(lambda: print('torch' in sys.modules)); main()"
    like = f"{photos / 'soccer.jpg'}:{','.join(map(str, LEFT))}"
    command = [sys.executable, "-c", script, "find", photos / "pilots.jpg", "--like", like]
    *lines, has_torch = run([*command, "--json"], stdout=PIPE, check=True).stdout.splitlines()
    assert [json.loads(line)["score"] > 0.5 for line in lines] == [True] * 3
    assert has_torch == b"False"


@pytest.mark.parametrize(
    ("text", "boxes", "problem"),
    [
        (None, None, "Say what to find"),
        (None, [], "from 1 to 100"),
        (None, [(1, 2, 3)], "x1, y1, x2, y2"),
        (None, [(0.1, 0.2, 0.5, 0.6)], "in pixels"),
        (None, [(30, 30, 10, 10)], "no box in its photo"),
        (None, [(0, 0, float("nan"), 9)], "no box in its photo"),
        (None, [(900, 0, 990, 50)], "40x40"),
        ("cat, dog", [(0, 0, 9, 9)], "names several"),
    ],
)
def test_mistakes_are_named(tiny_model, text, boxes, problem):
    photo = Image.new("RGB", (40, 40))
    with pytest.raises(GroundlingError, match=problem):
        tiny_model.find(photo, text, like=boxes and [(photo, box) for box in boxes])


@pytest.mark.parametrize("size", [(1, 1), (40, 30), (2000, 1500)])
def test_a_plain_picture_of_any_size_gives_chances(tiny_model, size):
    photo = Image.new("RGB", size, "grey")
    matches = tiny_model.find(photo, like=[(photo, (0, 0, 1, 1))], threshold=0)
    assert matches and all(0 <= match.score <= 1 for match in matches)
