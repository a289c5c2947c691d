"""The shipped model on real photos. The expected boxes are model-labelled, from the pictures."""

import numpy as np
import pytest
from PIL import Image

import groundling
from groundling.boxes import iou
from groundling.language import parse_requests
from groundling.media.photos import open_photo

LEFT_PLAYER, MIDDLE_PLAYER = (28, 102, 167, 393), (127, 87, 422, 394)
RIGHT_PLAYER, BALL = (391, 97, 549, 394), (484, 353, 534, 396)
CHILD, BEAR = (150, 115, 325, 305), (328, 133, 490, 303)
HORSE, JOCKEY, HELMET = (140, 80, 440, 405), (235, 10, 375, 170), (238, 10, 292, 55)
PILOTS = (30, 125, 230, 471), (190, 50, 385, 400), (340, 125, 555, 471)


def overlap(match, box):
    return iou(np.array([match.box]), np.array([box], float))[0, 0]


@pytest.fixture(scope="module")
def bear(photos):
    return Image.open(photos / "baby-bear.jpg").crop(BEAR)


@pytest.fixture(scope="module")
def cup(photos):
    return Image.open(photos / "coffee.jpg").crop((45, 255, 405, 570)).resize((180, 158))


def scene(size, *pasted):
    """A plain canvas with (picture, x, y) on it, and the pictures' boxes."""
    canvas = Image.new("RGB", size, (150, 145, 140))
    for picture, x, y in pasted:
        canvas.paste(picture, (x, y))
    return canvas, [(x, y, x + picture.width, y + picture.height) for picture, x, y in pasted]


@pytest.mark.parametrize(
    ("photo", "text", "box"),
    [
        ("soccer.jpg", "the man on the left", LEFT_PLAYER),
        ("soccer.jpg", "the player in the blue shirt", MIDDLE_PLAYER),
        ("soccer.jpg", "second player from the right", MIDDLE_PLAYER),
        ("soccer.jpg", "third man from the left", RIGHT_PLAYER),
        ("soccer.jpg", "the man above the ball", RIGHT_PLAYER),
        ("soccer.jpg", "the ball next to the man", BALL),
        ("soccer.jpg", "playr on teh rigth", RIGHT_PLAYER),
        ("soccer.jpg", "the player without a red shirt", MIDDLE_PLAYER),
        ("soccer.jpg", "blue shirt", MIDDLE_PLAYER),
        ("pilots.jpg", "the man in the middle", PILOTS[1]),
        ("pilots.jpg", "the man in the back", PILOTS[1]),
        ("pilots.jpg", "the man between two men", PILOTS[1]),
        ("baby-bear.jpg", "the child next to the teddy bear", CHILD),
        ("baby-bear.jpg", "the teddy bear next to the child", BEAR),
        ("jockey.jpg", "the horse under the man", HORSE),
        ("jockey.jpg", "the man riding the horse", JOCKEY),
        ("jockey.jpg", "the green helmet", HELMET),
        ("jockey.jpg", "the helmet on the man", HELMET),
    ],
)
def test_an_expression_gives_its_one_referent(real_model, photos, photo, text, box):
    (match,) = real_model.find(photos / photo, text)
    assert overlap(match, box) > 0.5


@pytest.mark.parametrize("text", ["giraffe", "a giraffe", "the violin on the left", "two bicycles"])
def test_what_is_absent_gets_no_match(real_model, photos, text):
    assert real_model.find(photos / "coffee.jpg", text) == []
    assert real_model.find(photos / "coffee.jpg", text, threshold=0)
    assert real_model.find(photos / "coffee.jpg", "mug")


@pytest.mark.parametrize("colour", ["white", "black", "grey"])
@pytest.mark.parametrize("text", ["mug", "the man on the left", "a dog"])
def test_a_blank_image_holds_nothing(real_model, colour, text):
    assert real_model.find(Image.new("RGB", (640, 480), colour), text) == []


def test_position_words_tell_copies_apart(real_model, bear):
    canvas, boxes = scene((900, 500), (bear, 60, 160), (bear, 370, 160), (bear, 680, 160))
    for place, box in zip(["on the left", "in the middle", "on the right"], boxes, strict=True):
        (match,) = real_model.find(canvas, f"the teddy bear {place}")
        assert overlap(match, box) > 0.5


def test_a_twin_makes_a_match_ambiguous_and_no_less_likely(real_model, bear):
    canvas, _ = scene((700, 500), (bear, 100, 160), (bear, 440, 160))
    first, second = real_model.find(canvas, "the teddy bear", top_k=2)
    (alone,) = real_model.find(scene((700, 500), (bear, 100, 160))[0], "the teddy bear")
    assert min(first.score, second.score) > alone.score - 0.1
    assert alone.ambiguity < 0.1 < 0.25 < first.ambiguity < 0.55


def test_size_words_outweigh_the_preference_for_large_things(real_model, bear):
    small, large = bear.resize((110, 115)), bear.resize((290, 305))
    canvas, boxes = scene((800, 550), (small, 80, 330), (large, 400, 140))
    for word, box in zip(["smaller", "bigger"], boxes, strict=True):
        assert overlap(real_model.find(canvas, f"the {word} teddy bear")[0], box) > 0.6


@pytest.mark.parametrize(
    ("text", "index"),
    [
        ("the teddy bear under the cup", 0),
        ("the teddy bear above the cup", 1),
        ("the teddy bear to the right of the cup", 2),
        ("the cup under the teddy bear", 3),
    ],
)
def test_a_relation_picks_among_copies(real_model, bear, cup, text, index):
    pasted = (bear, 110, 500), (bear, 110, 30), (bear, 520, 265), (cup, 100, 270)
    canvas, boxes = scene((800, 700), *pasted)
    assert overlap(real_model.find(canvas, text)[0], boxes[index]) > 0.5


@pytest.mark.parametrize("size", [(1200, 400), (400, 1200)])
def test_boxes_are_in_the_photos_own_pixels(real_model, bear, size):
    canvas, (box,) = scene(size, (bear, size[0] - 180, size[1] - 190))
    assert overlap(real_model.find(canvas, "the teddy bear")[0], box) > 0.7


def test_a_sideways_photo_is_read_as_displayed(real_model, photos, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(photos / "soccer.jpg").rotate(90, expand=True).save(tmp_path / "a.jpg", exif=exif)
    assert overlap(real_model.find(tmp_path / "a.jpg", "the man on the left")[0], LEFT_PLAYER) > 0.8


@pytest.mark.parametrize("text", ["players", "person", "the men"])
def test_a_plural_or_class_name_gives_each_instance_once(real_model, photos, text):
    matches = real_model.find(photos / "soccer.jpg", text)
    assert len(matches) == 3
    for box in LEFT_PLAYER, MIDDLE_PLAYER, RIGHT_PLAYER:
        assert max(overlap(match, box) for match in matches) > 0.7


def test_a_small_thing_in_a_large_photo_is_found(real_model, photos):
    canvas = Image.open(photos / "surfing.jpg").resize((4000, 3000))
    horse = Image.open(photos / "jockey.jpg").crop((120, 0, 460, 420))
    canvas.paste(horse.resize((100, 124)), (2500, 600))
    assert real_model.find(canvas.resize((1000, 750)), "a horse") == []  # too small without tiles
    assert overlap(real_model.find(canvas, "a horse")[0], (2506, 624, 2594, 720)) > 0.5


def test_every_phrase_of_a_long_caption_is_grounded(real_model, photos):
    caption = "It was a quiet and rather uneventful afternoon. " * 30 + "A boy and a teddy bear."
    matches = {m.text: m for m in real_model.ground(photos / "baby-bear.jpg", caption)}
    assert overlap(matches["A boy"], CHILD) > 0.6
    assert overlap(matches["a teddy bear"], BEAR) > 0.5
    assert all(caption[slice(*match.span)] == text for text, match in matches.items())


def test_other_phrases_change_nothing(real_model, photos):
    caption = "A boy sits. A teddy bear sits on the wooden floor of a very long bridge."
    alone = real_model.ground(photos / "baby-bear.jpg", caption, spans=[(0, 5)])
    assert real_model.ground(photos / "baby-bear.jpg", caption)[: len(alone)] == alone


def test_an_explanation_shows_triads_landmark_and_cues(real_model, photos):
    (match,) = real_model.find(photos / "soccer.jpg", "the man above the ball", explain=True)
    assert ("man", "ball", "above") in match.explanation.triads
    (landmark,) = match.explanation.landmarks
    assert overlap(landmark, BALL) > 0.6
    cues = match.explanation.cues
    assert max(cues, key=cues.get) == "fit"
    assert sum(map(abs, cues.values())) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("text", ["???", "the", "no dog", "the fifth man from the left"])
def test_a_request_that_nothing_can_meet_gets_no_match(real_model, photos, text):
    assert real_model.find(photos / "soccer.jpg", text) == []


@pytest.mark.parametrize(
    ("text", "count"),
    [("every man", 3), ("everyone", 3), ("both men", 2), ("the two men on the right", 2)],
)
def test_quantifiers_set_how_many(real_model, photos, text, count):
    assert len(real_model.find(photos / "soccer.jpg", text)) == count


def test_another_man_is_not_the_same_man(real_model, photos):
    first, second = real_model.ground(photos / "soccer.jpg", "A man runs past another man.")
    assert overlap(first, second.box) < 0.3


def test_an_absent_landmark_gets_no_box(real_model, photos):
    (match,) = real_model.why_not(photos / "soccer.jpg", "the ball under the table")
    assert match.explanation.landmarks == ()


def test_a_higher_threshold_gives_higher_precision(real_model, photos):
    things = {
        "soccer.jpg": "a ball",
        "jockey.jpg": "a horse",
        "coffee.jpg": "a cup",
        "pizza.jpg": "a pizza",
        "taxis.jpg": "a taxi",
        "baby-bear.jpg": "a teddy bear",
    }
    answers = [
        (real_model.find(photos / photo, text, threshold=0)[0].score, text == own)
        for photo, own in things.items()
        for text in things.values()
    ]
    scores, is_true = np.array(answers).T
    low, middle, high = (is_true[scores >= threshold].mean() for threshold in (0, 0.02, 0.5))
    assert low < middle < high
    assert high > 0.8


def test_a_photo_batched_with_a_larger_one_keeps_its_scores(tiny_model_folder, photos):
    alone, batched = (groundling.load(tiny_model_folder, runtime="torch") for _ in range(2))
    photo = open_photo(photos / "soccer.jpg")
    batched.encoder.runtime.batch_size = 2
    red = open_photo(Image.new("RGB", (1200, 800), "red"))
    batched.ranker.prefetch([red, photo], parse_requests("the man"))
    (first,), (second,) = (m.find(photo, "the man", threshold=0) for m in (alone, batched))
    assert second.box == pytest.approx(first.box, abs=0.1)
    assert second.score == pytest.approx(first.score, abs=1e-3)


def test_a_folder_named_like_a_hub_owner_is_harmless(photos, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "google").mkdir()
    assert groundling.load().find(photos / "soccer.jpg", "the ball")


def test_a_few_captions_leave_known_classes_alone(real_model, captions, photos, tmp_path):
    trained = groundling.train(captions, tmp_path / "model")
    for photo in "pilots.jpg", "soccer.jpg":
        assert trained.find(photos / photo, "men") == real_model.find(photos / photo, "men")
