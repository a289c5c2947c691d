"""Names are learned from planted things whose places are known, and looked up by any wording."""

from types import SimpleNamespace

import numpy as np
import pytest

from groundling.language import parse_expression
from groundling.methods.default.learned import Learned
from groundling.methods.default.names.bags import UNBOUNDED, Bags, find_peaks
from groundling.methods.default.names.fitting import Fitter
from groundling.methods.default.names.solving import solve
from groundling.methods.default.names.teaching import size_line
from groundling.methods.default.settings import Settings
from groundling.methods.ranking import sigmoid
from groundling.supervision import SupervisedPhoto, Supervision

PHOTOS, BOXES, WIDTH = 80, 25, 24
CELLS = np.array([[x, y, x + 0.9, y + 0.9] for y in range(5) for x in range(5)], np.float32) / 5


def planted(counts, seed=0):
    """Bags with `counts` (P, C) things of each kind, of which the backbones know nothing.

    Also each box's kind (P, M), or -1.
    """
    random, kinds = np.random.default_rng(seed), np.full((PHOTOS, BOXES), -1)
    for row, each in zip(kinds, counts, strict=True):
        row[random.permutation(BOXES)[: each.sum()]] = np.repeat(np.arange(len(each)), each)
    features = 0.08 * random.normal(size=(PHOTOS, BOXES, WIDTH)) + 0.6 * np.eye(WIDTH)[kinds]
    features[..., -1] = 1
    nothing = np.zeros((PHOTOS, BOXES, counts.shape[1]), np.float32)
    bags = Bags(
        boxes=np.tile(CELLS, (PHOTOS, 1, 1)),
        features=features.astype(np.float32),
        thingness=(0.5 * (kinds >= 0) + random.normal(size=kinds.shape) / 2).astype(np.float32),
        frozen=nothing - 6,
        hint=nothing,
        accepted=nothing.copy(),
        rejected=nothing.copy(),
        boxed=0 * counts,
        at_least=counts.copy(),
        at_most=counts.copy(),
        half=np.arange(PHOTOS) % 2,
        rivals=~np.eye(counts.shape[1], dtype=bool),
        priors=np.zeros((counts.shape[1], WIDTH), np.float32),
    )
    return bags, kinds


def solved(bags):
    """Each name's verdict, and the boxes (C, P, M) that it then gets."""
    fitter = Fitter(bags, Settings(), np.random.default_rng(0))
    solutions = solve(fitter, np.zeros(bags.boxed.shape[1], bool))
    found = [
        fitter.logits([name], each.classifier[None])[0] > 0 if each.trust else None
        for name, each in enumerate(solutions)
    ]
    return [each.verdict for each in solutions], found


def f1(found, true):
    return 2 * (found & true).sum() / (found.sum() + true.sum())


@pytest.mark.parametrize("seed", range(3))
def test_presence_counts_and_elimination_each_find_their_name(seed):
    random = np.random.default_rng(seed)
    sometimes, one, many = random.integers(0, 3, PHOTOS), np.ones(PHOTOS, int), np.full(PHOTOS, 9)
    bags, kinds = planted(np.stack([sometimes, one, many], axis=1), seed)
    bags.at_least[:, 2], bags.at_most[:, 2] = 2, UNBOUNDED
    verdicts, found = solved(bags)
    assert verdicts == ["captions", "captions", "guessed"]
    assert min(f1(found[name], kinds == name) for name in (0, 1)) > 0.95
    assert (kinds[found[2]] == 2).mean() > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_captions_of_other_photos_teach_nothing(seed):
    random = np.random.default_rng(seed)
    bags, _ = planted(random.integers(0, 2, (PHOTOS, 3)), seed)
    bags.at_least[:] = bags.at_most[:] = random.permutation(bags.at_least)
    assert solved(bags)[0] == ["unclear"] * 3


@pytest.mark.parametrize("seed", range(3))
def test_a_name_does_not_take_the_thing_of_a_rival_that_is_always_beside_it(seed):
    is_there = np.arange(PHOTOS) % 4 < 2
    bags, kinds = planted(np.stack([is_there, is_there], axis=1).astype(int), seed)
    # In half of the photos, the backbones take the second name's thing for the first too.
    is_clear = np.arange(PHOTOS)[:, None] < PHOTOS / 2
    bags.frozen[..., 0] += np.where(is_clear, 9, 2) * (kinds == 0) + 3 * (kinds == 1)
    bags.frozen[..., 1] += 6 * (kinds == 1) + np.random.default_rng(seed).normal(size=kinds.shape)
    found = solved(bags)[1]
    assert min(f1(found[name], kinds == name) for name in (0, 1)) > 0.9


def test_two_words_for_one_thing_both_learn_it():
    counts = (np.arange(PHOTOS) % 4 < 2).astype(int)[:, None] * [1, 0]
    bags, kinds = planted(counts)
    bags.at_least[:, 1] = bags.at_most[:, 1] = counts[:, 0]
    noise = np.random.default_rng(0).normal(size=bags.frozen.shape)
    bags.frozen[:] += 3 * (kinds == 0)[..., None] + noise
    assert min(f1(found, kinds == 0) for found in solved(bags)[1]) > 0.9


def test_things_are_answered_where_they_look_less_like_those_that_were_learned():
    counts = (np.arange(PHOTOS) % 4 < 2).astype(int)[:, None]
    bags, kinds = planted(counts)
    (solution,) = solve(Fitter(bags, Settings(), np.random.default_rng(0)), np.zeros(1, bool))
    others, kinds = planted(counts, seed=1)
    others.features[..., 0] -= 0.2 * (kinds == 0)
    (logits,) = Fitter(others, Settings(), None).logits([0], solution.classifier[None])
    assert f1(sigmoid(logits) >= Settings().threshold, kinds == 0) > 0.8


def test_one_of_many_like_things_is_not_learned_from_a_count_of_one():
    bags, _ = planted(np.full((PHOTOS, 1), 8))
    bags.at_least[:] = bags.at_most[:] = 1
    assert solved(bags) == (["uncounted"], [None])


def test_a_partly_boxed_photo_is_not_taken_as_complete():
    bags, kinds = planted(np.full((PHOTOS, 2), 6))
    bags.at_least[:], bags.at_most[:] = 0, UNBOUNDED
    for photo in range(6):
        bags.accepted[photo, np.flatnonzero(kinds[photo] == 0)[:2], 0] = 1
        bags.rejected[photo, np.flatnonzero(kinds[photo] == 1)[0], 0] = 1
        bags.boxed[photo, 0] = bags.at_least[photo, 0] = 2
    verdicts, found = solved(bags)
    assert verdicts[0] == "boxes"
    assert f1(found[0], kinds == 0) > 0.9


def test_peaks_pass_over_parts_and_groups():
    boxes = np.array([[[0, 0, 4, 4], [1, 1, 2, 2], [0, 0, 9, 9], [5, 5, 8, 8]]], np.float32)
    peaks = find_peaks(boxes, np.array([[4.0, 3, 2, 1]]), 3)
    assert peaks.scores.tolist() == [[4, 1, -np.inf]]
    assert peaks.iou[0, 0] == pytest.approx([1, 1 / 16, 16 / 81, 0])


NAMES = ["ship", "dog", "bear", "red blood cell", "white blood cell", "small vehicle", "airplane"]
LEARNED = Learned(
    {},
    {"vocabulary": [*NAMES, "class_1", "0", "no_helmet"], "synonyms": {"leukocyte": NAMES[4]}},
    ["teddy bear"],
)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Ships", "ship"),
        ("the rusty cargo ship on the left", "ship"),
        ("a hot dog", None),
        ("the teddy bear", None),
        ("two planes", "airplane"),
        ("the big red blood cell", "red blood cell"),
        ("WBCs", "white blood cell"),
        ("a leukocyte", "white blood cell"),
        ("blood cell", None),
        ("small vehicles", "small vehicle"),
        ("the large vehicle", None),
        ("class_1", "class_1"),
        ("class_2", None),
        ("0", "0"),
        ("no helmet", "no_helmet"),
    ],
)
def test_a_name_is_known_by_any_of_its_wordings(text, name):
    assert LEARNED.name_in(parse_expression(text)) == name


def test_a_names_own_words_are_no_conditions_but_the_others_are():
    cell = LEARNED.as_named(parse_expression("the striped red blood cell"))
    assert [each.words for each in cell.attributes] == ["striped"]
    vehicle = LEARNED.as_named(parse_expression("the small vehicle on the left"))
    assert [place.direction for place in vehicle.places] == ["left"]


def test_a_learned_landmark_is_noticed():
    for landmark, names in ("ship", [None, "ship"]), ("car", [None, None]):
        things = parse_expression(f"the man next to the {landmark}").things()
        assert list(map(LEARNED.name_in, things)) == names


def test_boxes_take_the_size_that_people_draw():
    found = np.tile(np.float32([0.4, 0.4, 0.5, 0.5]), (20, 1, 1))
    drawn = Supervision("cell", boxes=((37.5, 37.5, 52.5, 52.5),))
    photo = SupervisedPhoto(lambda: ([SimpleNamespace(size=(100, 100))], None), [drawn], "", False)
    line = size_line("cell", [photo] * 20, found, np.zeros((20, 1)))
    learned = Learned({"names.size": line[None]}, {"vocabulary": ["cell"]})
    assert learned.resized(found[0], "cell")[0] == pytest.approx(
        np.divide(drawn.boxes[0], 100), abs=0.003
    )
