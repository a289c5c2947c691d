from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageColor, ImageDraw
from web.scripted import crowded_caption, match

from groundling.export.drawing import COLOURS, draw
from groundling.export.pictures import Label
from groundling.match import AMBIGUOUS, CUES, Match

BOX = (100, 100, 200, 200)


def written(size, matches, **options):
    """Each text that lands on the picture, and the rectangle that its letters fill."""
    texts, write = [], ImageDraw.ImageDraw.text

    def watched(canvas, corner, text, fill=None, font=None, *more, **named):
        if not more and not named:  # Pillow may call it again for each line
            texts.append((text, canvas.textbbox(corner, text, font)))
        write(canvas, corner, text, fill, font, *more, **named)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ImageDraw.ImageDraw, "text", watched)
        draw(Image.new("RGB", size), matches, **options)
    for _, (x1, y1, x2, y2) in texts:
        assert 0 <= x1 < x2 <= size[0] and 0 <= y1 < y2 <= size[1]
    for (_, a), (_, b) in combinations(texts, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
    return [text for text, _ in texts]


@st.composite
def scenes(draw):
    size = draw(st.tuples(st.integers(300, 1500), st.integers(300, 1500)))
    sides = [st.tuples(st.floats(0, side), st.floats(0, side)).map(sorted) for side in size]
    corners = draw(st.lists(st.tuples(*sides), min_size=1, max_size=12))
    return size, [(x1, y1, x2, y2) for (x1, x2), (y1, y2) in corners]


@settings(max_examples=30)
@given(scenes())
def test_every_label_is_whole_wherever_the_boxes_lie(scene):
    size, boxes = scene
    matches = [match(f"thing {index}", box) for index, box in enumerate(boxes)]
    assert written(size, matches) == [f"{match.text} 0.90" for match in matches]


def test_explanations_give_way_to_the_names_of_a_crowded_caption():
    conditions = [(f"condition {index}", 0.9) for index in range(8)]
    matches = [match(m.text, m.box, conditions=conditions) for m in crowded_caption(20)[1]]
    assert written((640, 426), matches) == [f"{match.text} 0.90" for match in matches]


def test_a_long_label_wraps_in_a_narrow_photo():
    words = "the second man from the left in a striped shirt"
    (text,) = written((120, 400), [match(words, (10, 100, 100, 200))])
    assert text.split() == [*words.split(), "0.90"]


def test_letters_that_the_font_lacks_are_spelt_out():
    assert written((640, 426), [match("the café on Straße 1", BOX)]) == [
        "the cafe on Strasse 1 0.90"
    ]


def test_verdicts_ambiguity_and_misses_are_in_plain_words(monkeypatch):
    monkeypatch.setitem(CUES, "shine", "how much it shines")
    found = match("the cup", BOX, 0.9, [("cup", 0.9)], {"shine": 1.0}, ambiguity=AMBIGUOUS)
    missed = match("the red pot", BOX, 0.03, [("pot", 0.97), ("red", 0.03)])
    assert written((640, 426), [found], misses=[missed]) == [
        "the cup 0.90, ambiguous\ncup: yes (0.90)\n+100% how much it shines",
        "No match: the red pot 0.03\npot: yes (0.97)\nred: no (0.03)",
    ]


def test_a_box_shows_on_a_photo_of_its_own_colour():
    picture = np.array(draw(Image.new("RGB", (640, 426), COLOURS[0]), [match("taxi", BOX)]))
    assert picture[150, 95:105].max(axis=1).min() == picture[195:205, 150].max(axis=1).min() == 0


def test_colours_differ_and_black_text_can_be_read_on_each():
    colours = np.array([ImageColor.getrgb(colour) for colour in COLOURS]) / 255
    assert min(np.abs(a - b).max() for a, b in combinations(colours, 2)) > 0.07
    luminance = ((colours + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722]
    assert ((luminance + 0.05) / 0.05 > 4.5).all()  # WCAG's contrast for text


def test_an_iterator_of_a_runs_labels_is_drawn_as_a_list_of_matches_is():
    photo = Image.new("RGB", (300, 300))
    expected = draw(photo, [Match(BOX, 0.5, "ship")])
    assert draw(photo, iter([Label(BOX, 0.5, "ship")])) == expected != photo
