import tracemalloc

import numpy as np

from groundling.export.pictures import Label
from groundling.labelling.classes import Question
from groundling.labelling.rivals import distinct, without_rivals

BOX, MOST_OF_IT, APART = (0, 0, 40, 40), (0, 0, 40, 31), (50, 0, 90, 40)


def kept(*labels, mentioned=()):
    questions = [Question(name, name, True) for name in mentioned]
    return set(without_rivals(distinct(labels), questions))


def test_a_class_keeps_one_box_for_a_thing():
    best, repeat = Label(BOX, 0.8, "fish"), Label(MOST_OF_IT, 0.6, "fish")
    assert kept(repeat, best) == {best}


def test_the_likelier_class_takes_a_box_and_a_caption_tips_the_scale():
    fish, shark, other = (
        Label(BOX, 0.6, "fish"),
        Label(BOX, 0.8, "shark"),
        Label(APART, 0.7, "fish"),
    )
    assert kept(fish, shark, other) == {shark, other}
    assert kept(fish, shark, other, mentioned=["fish"]) == {fish, other}


def test_no_class_takes_anothers_box_just_by_overlapping_it():
    rider, motorbike = Label(BOX, 0.5, "person"), Label(MOST_OF_IT, 0.9, "motorcycle")
    assert kept(rider, motorbike) == {rider, motorbike}
    helmet, red = Label(BOX, 0.9, "helmet"), Label(BOX, 0.5, "red helmet")
    assert kept(helmet, red) == {helmet, red}


def test_a_mentioned_class_keeps_its_best_box():
    hiker, stick = Label(BOX, 0.9, "person"), Label(BOX, 0.99, "hiking stick")
    assert kept(hiker, stick, mentioned=["person", "hiking stick"]) == {hiker, stick}


def test_memory_does_not_grow_with_the_square_of_the_classes():
    random = np.random.default_rng(0)
    boxes = [(x, 0, x + 9, 9) for x in range(0, 400, 10)]
    labels = [Label(box, random.random(), f"thing{n}") for n in range(100) for box in boxes]
    tracemalloc.start()
    left = kept(*labels)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sorted(label.box for label in left) == boxes
    assert peak < 8 * len(labels) ** 2 / 4  # far below one table of every pair
