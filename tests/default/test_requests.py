"""Answers meet the whole request, through every interface. Expected boxes are model-labelled."""

import json
import math

import numpy as np
import pytest
from PIL import Image, ImageOps
from typer.testing import CliRunner

import groundling
from groundling.boxes import iou
from groundling.cli import app

LEFT, MIDDLE, RIGHT = (28, 102, 167, 393), (127, 87, 422, 394), (391, 97, 549, 394)
BALL, CUP, HANDLE = (484, 353, 534, 396), (90, 268, 380, 503), (305, 392, 388, 470)
DOG, WOMAN, JOCKEY = (75, 38, 374, 540), (50, 82, 266, 558), (225, 12, 380, 210)
FACES = (123, 158, 176, 231), (265, 72, 314, 142), (410, 166, 462, 238)
TAXIS = (31, 252, 255, 333), (199, 255, 377, 349), (313, 271, 510, 395)

ANSWERS = [
    ("coffee", "the red cup", []),
    ("coffee", "the black cup", [CUP]),
    ("soccer", "the orange ball", []),
    ("jockey", "the white horse", []),
    ("soccer", "the players in red", [LEFT, RIGHT]),
    ("soccer", "the men in purple", []),
    ("soccer", "the player in the green shirt", []),
    ("soccer", "the woman", []),
    ("jockey", "person without a helmet", []),
    ("jockey", "person with a helmet", [JOCKEY]),
    ("pilots", "person with a helmet", []),
    ("jockey", "person with an umbrella or a helmet", [JOCKEY]),
    ("soccer", "people with an umbrella or a guitar", []),
    ("soccer", "all players except the one in blue", [LEFT, RIGHT]),
    ("soccer", "the players not on the left", [MIDDLE, RIGHT]),
    ("dog-human", "anything but the dog", [WOMAN]),
    ("dog-human", "the dog under the car", []),
    ("jockey", "the second horse from the left", []),
    ("soccer", "the player closest to the ball", [RIGHT]),
    ("soccer", "the player farthest from the ball", [LEFT]),
    ("soccer", "the players not closest to the ball", [LEFT, MIDDLE]),
    ("soccer", "the two people on the left", [LEFT, MIDDLE]),
    ("soccer", "people except the two on the left", [RIGHT]),
    ("soccer", "the ball on the grass", [BALL]),
    ("soccer", "people on the grass", [LEFT, MIDDLE, RIGHT]),
    ("taxis", "the second taxi from the left", [TAXIS[1]]),
    ("dog-human", "cat, dog, person", [DOG, WOMAN]),
    ("dog-human", "dog . woman .", [DOG, WOMAN]),
    ("dog-human", "dog and woman", [DOG, WOMAN]),
    ("dog-human", "a dog looking for something", [DOG]),
    ("dog-human", "golden retriever", [DOG]),
    ("coffee", "the handle of the cup", [HANDLE]),
    ("pilots", "the face of the man in the middle", [FACES[1]]),
    ("soccer", "the blue jersey", [(195, 130, 310, 255)]),
    ("jockey", "the green helmet", [(233, 12, 279, 54)]),
    ("soccer", "tank on the left", []),
    ("soccer", "large gear", []),
    ("soccer", "record player", []),
    ("jockey", "sea horse", []),
]


def overlaps(boxes, expected):
    return iou(np.array(boxes, float).reshape(-1, 4), np.array(expected, float).reshape(-1, 4))


def assert_same(boxes, expected):
    assert len(boxes) == len(expected)
    assert (overlaps(boxes, expected).max(axis=0, initial=0) > 0.5).all()


def boxes_of(matches):
    return [match.box for match in matches]


@pytest.mark.parametrize(("photo", "text", "expected"), ANSWERS)
def test_an_answer_is_all_that_fits_and_nothing_else(real_model, photos, photo, text, expected):
    assert_same(boxes_of(real_model.find(photos / f"{photo}.jpg", text)), expected)


@pytest.mark.parametrize(
    ("photo", "asked", "bare"),
    [
        ("coffee", "pick up the black cup", "the black cup"),
        ("soccer", "Can you show me the ball?", "the ball"),
        ("dog-human", "point to the dog", "the dog"),
        ("soccer", "where are the players in red?", "the players in red"),
    ],
)
def test_a_command_gives_what_the_bare_phrase_gives(real_model, photos, photo, asked, bare):
    found, expected = (real_model.find(photos / f"{photo}.jpg", text) for text in (asked, bare))
    assert expected
    assert [(m.box, m.score) for m in found] == [(m.box, m.score) for m in expected]


def test_each_thing_of_a_list_has_its_own_words(real_model, photos):
    photo, text = photos / "dog-human.jpg", "a cat, the dog and the woman"
    assert [match.text for match in real_model.find(photo, text)] == ["the dog", "the woman"]
    assert [miss.text for miss in real_model.why_not(photo, text)] == ["a cat"]


def test_a_part_goes_with_its_owner(real_model, photos):
    hands = real_model.find(photos / "pilots.jpg", "the right man's hands")
    assert 1 <= len(hands) <= 2
    assert all(match.box[0] > 330 and match.box[1] > 350 for match in hands)


def test_faint_things_are_found(real_model, photos):
    faces = boxes_of(real_model.find(photos / "pilots.jpg", "face"))
    assert faces
    assert (overlaps(faces, FACES).max(axis=1) > 0.5).all()
    # Boxes near the threshold come and go with the processor, so only clear ones count.
    assert_same(boxes_of(real_model.find(photos / "pilots.jpg", "faces", threshold=0.5)), FACES)
    signs = (5, 202, 37, 254), (167, 266, 214, 330), (444, 235, 559, 310)
    found = boxes_of(real_model.find(photos / "bakery.jpg", "signs"))
    assert (overlaps(found, signs).max(axis=0) > 0.5).all()
    assert len(found) <= 8  # as many as there are
    # Two signs that touch can pass for one, which is then the largest.
    (largest,) = real_model.find(photos / "bakery.jpg", "the largest sign")
    assert overlaps([largest.box], [signs[2], (442, 301, 555, 376)]).max() > 0.5


def test_a_large_look_alike_borrows_nothing_from_a_small_true_thing(real_model, photos):
    canvas = Image.open(photos / "dog-human.jpg").crop((0, 0, 700, 640))
    canvas.paste(
        Image.open(photos / "jockey.jpg").crop((140, 0, 480, 420)).resize((150, 185)), (500, 400)
    )
    assert_same(boxes_of(real_model.find(canvas, "the horse")), [(510, 425, 644, 575)])


def test_a_compound_counts_as_its_head_where_it_looks_like_it(real_model, photos):
    assert real_model.find(photos / "taxis.jpg", "the hire car")
    assert not real_model.find(photos / "dog-human.jpg", "the prairie dog")


def test_no_box_goes_round_a_group(real_model, photos):
    on_taxis = overlaps(boxes_of(real_model.find(photos / "taxis.jpg", "taxis")), TAXIS)
    assert (on_taxis.max(axis=0) > 0.7).all()
    assert ((on_taxis > 0.25).sum(axis=1) <= 1).all()


@pytest.mark.parametrize("mirror", [False, True])
def test_copies_are_counted_once_each(real_model, photos, mirror):
    canvas = Image.new("RGB", (900, 340), (203, 199, 189))
    cup = Image.open(photos / "coffee.jpg").crop((30, 230, 410, 590)).resize((260, 246))
    for x in 30, 320, 610:
        canvas.paste(cup, (x, 50))
    canvas = ImageOps.mirror(canvas) if mirror else canvas

    def columns(text):
        return sorted((m.box[0] + m.box[2]) // 600 for m in real_model.find(canvas, text))

    assert columns("cups") == [0, 1, 2]
    assert columns("the second cup from the left") == [1]
    assert columns("the left mug") == [0]
    assert columns("the fourth cup from the left") == []


def test_a_candidate_that_is_given_twice_is_counted_once(real_model, photos):
    candidates = [LEFT, LEFT, MIDDLE, RIGHT]
    (match,) = real_model.find(
        photos / "soccer.jpg", "the second man from the left", candidates=candidates
    )
    assert match.box == MIDDLE


def test_verdicts_multiply_to_the_score_and_name_what_failed(real_model, photos):
    photo = photos / "coffee.jpg"
    (match,), (miss,) = (
        real_model.find(photo, "the black cup", explain=True),
        real_model.why_not(photo, "the red cup"),
    )
    assert [(c.text, c.met) for c in match.explanation.conditions] == [
        ("cup", True),
        ("black", True),
    ]
    assert [(c.text, c.met) for c in miss.explanation.conditions] == [("cup", True), ("red", False)]
    for each in match, miss:
        product = math.prod(condition.chance for condition in each.explanation.conditions)
        assert product == pytest.approx(each.score, abs=1e-3)
    assert real_model.why_not(photo, "the black cup") == []


def test_an_answer_does_not_depend_on_what_was_asked_before(real_model, photos):
    photo, text = photos / "soccer.jpg", "the player without a red shirt"
    fresh = groundling.load().find(photo, text)
    for earlier in "players", "the red shirt", "a giraffe":
        real_model.find(photo, earlier)
    assert real_model.find(photo, text) == fresh


@pytest.mark.parametrize("ask", ["find", "ground"])
def test_another_script_is_refused_in_one_line(real_model, photos, ask):
    with pytest.raises(groundling.GroundlingError, match="English"):
        getattr(real_model, ask)(photos / "soccer.jpg", "左边的男人")


@pytest.mark.parametrize(
    ("photo", "caption", "expected"),
    [
        ("coffee", "the red cup", []),
        ("dog-human", "the dog under the car", []),
        ("dog-human", "A dog sits under a car.", [DOG]),
        ("soccer", "the players in red", [LEFT, RIGHT]),
        ("dog-human", "cat, dog, person", [DOG, WOMAN]),
    ],
)
def test_ground_checks_conditions_too(real_model, photos, photo, caption, expected):
    assert_same(boxes_of(real_model.ground(photos / f"{photo}.jpg", caption)), expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the orange ball", []),
        ("the players in red", [LEFT, RIGHT]),
        ("the two people on the left", [LEFT, MIDDLE]),
        ("the ball and the player in blue", [BALL, MIDDLE]),
    ],
)
def test_track_checks_conditions_too(real_model, photos, text, expected):
    matches = real_model.track([Image.open(photos / "soccer.jpg")] * 3, text)
    assert_same([match.box for match in matches if match.frame == 2], expected)


def test_label_checks_conditions_even_when_a_caption_names_the_class(photos, tmp_path):
    row = {"file_name": str(photos / "jockey.jpg"), "text": "A red helmet on a person."}
    (tmp_path / "data.jsonl").write_text(json.dumps(row))
    classes = ["red helmet", "green helmet", "person without a helmet"]
    run = groundling.label(
        tmp_path / "data.jsonl", tmp_path / "run", classes=classes, format="jsonl"
    )
    (line,) = map(json.loads, run.path.read_text().splitlines())
    assert [each["class"] for each in line["objects"]] == ["green helmet"]


def test_the_command_says_which_condition_failed(photos):
    result = CliRunner().invoke(app, ["find", str(photos / "coffee.jpg"), "the red cup, the cup"])
    assert "No match for 'the red cup'. The nearest box: cup: yes" in result.stderr
    assert "red: no" in result.stderr
    assert result.stdout.count("\n") == 1
