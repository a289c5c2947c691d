import pytest

from groundling.errors import GroundlingError
from groundling.language import MAX_TEXT_LENGTH, parse_expression


def outline(phrase):
    """For example "cup @left2 [not has: lid]": head, places, then relations."""
    parts = [phrase.head or "?"]
    parts += [f"@{way}{rank if rank > 1 else ''}" for way, rank in sorted(phrase.places)]
    for relation in phrase.relations:
        landmarks = " & ".join(map(outline, relation.landmarks))
        parts.append(f"[{'not ' * relation.negated}{relation.kind}: {landmarks}]")
    return " ".join(parts)


PLACES = {
    "the mug on the left": "mug @left",
    "left guy": "guy @left",
    "LEFT GUY": "guy @left",
    "on the left, a man": "man @left",
    "upper left": "? @left @top",
    "the left one": "? @left",
    "top-right mug": "mug @right @top",
    "person in the lower right hand corner": "person @bottom @right",
    "far right chair": "chair @right",
    "cow farthest to the left": "cow @left",
    "man on the left side of the picture": "man @left",
    "farthest from the left": "? @right",
    "the chair furthest from the right edge": "chair @left",
    "the second farthest cup from the top": "cup @bottom2",
    "the closest cup to the left": "cup @left",
    "the next to last sheep": "sheep @right2",
    "front row 2nd from left": "? @front @left2",
    "second row, third from the left": "? @left3 @top2",
    "centre vase": "vase @middle",
    "2nd zebra from right": "zebra @right2",
    "third mug from the left": "mug @left3",
    "second from left suitcase": "suitcase @left2",
    "book 2 from the top": "book @top2",
    "the second biggest box": "box @large2",
    "last car": "car @right",
    "last car on the left": "car @left",
    "last cow from the left": "cow @right",
    "second to last car": "car @right2",
    "boat closest to us": "boat @front",
    "cat close to the camera": "cat @front",
    "cow in the distance": "cow @back",
    "the far cow": "cow @back",
    "smaller bear in the foreground": "bear @front @small",
    "donut at 3 o'clock": "donut @right",
    "banana 7 o clock": "banana @bottom @left",
    "apple at 12": "apple @top",
    "the cut off arm": "arm @edge",
    "partially visible bus": "bus @edge",
    "left half of the sandwich": "sandwich @left",
    "the larger of the two elephants": "elephant @large",
    "leftmost of the three cups": "cup @left",
    "the middle of the three dogs": "dog @middle",
}
NOT_PLACES = {
    "man with left hand raised": "man",
    "back of a chair": "chair",
    "man with back to us": "man",
    "the white top": "top",
    "tank top": "top",
    "side mirror": "mirror",
    "zebra facing left": "zebra",
    "woman looking to the right": "woman",
    "man leaning back": "man",
    "a short sleeved shirt": "shirt",
    "the mug right next to the laptop": "mug [near: laptop]",
    "the dog that is not on the left": "dog",
}
RELATIONS = {
    "book under clock": "book [below: clock]",
    "woman's hat": "hat [part: woman]",
    "woman\u2019s hat": "hat [part: woman]",
    "the torso of a brown teddy bear": "torso [part: bear]",
    "the cup between the plate and the laptop": "cup [between: plate & laptop]",
    "cup between the man in a hat and the dog": "cup [between: man [has: hat] & dog]",
    "cup next to the left laptop": "cup [near: laptop @left]",
    "cup next to the laptop on the left": "cup [near: laptop @left]",
    "man in red shirt on the left": "man @left [has: shirt]",
    "man on right brown shirt": "man @right [has: shirt]",
    "face of girl on left": "face [part: girl @left]",
    "book on the top shelf": "book [on: shelf @top]",
    "mug to the right of the jar": "mug [right: jar]",
    "zebra behind a tree and eating grass": "zebra [behind: tree] [near: grass]",
    "left of the man": "? [left: man]",
    "dog on top of the car": "dog [on: car]",
    "the car in front of the bus": "car [front: bus]",
    "dog in the back of the truck": "dog [inside: truck]",
    "girl lifting a mug": "girl [near: mug]",
    "man riding a horse": "man [on: horse]",
    "boy in blue top catching the ball": "boy [has: top] [near: ball]",
    "woman next to man with tie": "woman [near: man [has: tie]]",
    "man near a table holding a cup": "man [near: table] [has: cup]",
    "girl in white shirt and tan pants": "girl [has: shirt] [has: pants]",
    "horse closest to the wagon": "horse [closest: wagon]",
    "person farthest from the door": "person [farthest: door]",
    "man without a hat": "man [not has: hat]",
    "man no hat": "man [not has: hat]",
    "man who isn't wearing a hat": "man [not has: hat]",
    "kid not on a skateboard": "kid [not on: skateboard]",
    "pie nearest fries": "pie [closest: fry]",
    "box with paper on top of it": "box [has: paper]",
    "the left wheel of the car on the right": "wheel @left [part: car @right]",
    "the chair that the man is sitting on": "chair [other: man]",
    "seat she is on": "seat",
    "where is the cat?": "cat",
    "show me the dog on the left": "dog @left",
}


@pytest.mark.parametrize(("text", "expected"), (PLACES | NOT_PLACES | RELATIONS).items())
def test_heads_places_and_relations(text, expected):
    assert outline(parse_expression(text)) == expected


def test_every_field():
    text = "the two big Brown sheep dgos on the left, under a tree"
    phrase = parse_expression(text)
    assert (phrase.text, phrase.span) == (text, (0, len(text)))
    assert (phrase.head, phrase.name, phrase.subject) == (
        "dog",
        "sheep dog",
        "big brown sheep dogs",
    )
    assert phrase.description == "the two big brown sheep dogs on the left, under a tree"
    assert (phrase.plural, phrase.count, phrase.bare) == (True, 2, False)
    assert phrase.relations[0].landmarks[0].text == "a tree"


@pytest.mark.parametrize(
    ("text", "subject", "description"),
    [
        ("man in red", "man in red", "man in red"),
        ("man in a red shirt", "man", "man in a red shirt"),
        ("man on the left without a hat", "man", "man on the left"),
        ("the umbrella that is not purple", "umbrella", "the umbrella"),
        ("woman not smiling", "woman", "woman"),
    ],
)
def test_subject_and_description(text, subject, description):
    phrase = parse_expression(text)
    assert (phrase.subject, phrase.description) == (subject, description)


@pytest.mark.parametrize(
    "name",
    [
        *("St. Bernard", "café table", "storage tank", "ground track field", "stop sign", "can"),
        *("watch", "orange", "remote", "saw", "hot dog", "traffic light", "dining table", "jeans"),
        *("potted plant", "orange juice", "top hat", "pipe fitting", "submersible", "cherry"),
    ],
)
def test_a_class_name_is_bare_and_unchanged(name):
    phrase = parse_expression(name)
    assert (phrase.name, phrase.bare, phrase.plural) == (name.lower(), True, False)


@pytest.mark.parametrize(
    ("text", "head", "plural", "count"),
    [
        ("mugs", "mug", True, None),
        ("both men", "man", True, 2),
        ("three dogs", "dog", True, 3),
        ("3 sheep", "sheep", True, 3),
        ("both sheep", "sheep", True, 2),
        ("a dozen eggs", "egg", True, 12),
        ("a group of people", "person", True, None),
        ("a pair of scissors", "scissors", False, None),
        ("glasses", "glasses", False, None),
        ("wine glasses", "glass", True, None),
        ("one of the dogs", "dog", False, 1),
        ("the 42 bus", "bus", False, None),
    ],
)
def test_number(text, head, plural, count):
    phrase = parse_expression(text)
    assert (phrase.head, phrase.plural, phrase.count) == (head, plural, count)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("kettle", ["kettle kettle self"]),
        ("green kettle", ["kettle kettle green"]),
        ("biggest kettle", ["kettle kettle large"]),
        ("man in red", ["man man red"]),
        ("mug on the right", ["mug mug right"]),
        ("mug under a shelf", ["mug shelf under"]),
        ("mug on the left of the jar", ["mug jar left"]),
        ("third mug from left", ["mug mug third", "mug mug left"]),
        ("chipped mug", ["mug mug chipped"]),
        ("girl lifting a mug", ["girl mug lifting"]),
        ("upper left", ["unknown unknown top", "unknown unknown left"]),
        ("green mug under a shelf", ["mug shelf under", "mug mug green"]),
        ("?!", ["unknown unknown self"]),
    ],
)
def test_triads(text, expected):
    assert [" ".join(triad) for triad in parse_expression(text).triads] == expected


@pytest.mark.parametrize("text", ["", " \n\t", "a" * (MAX_TEXT_LENGTH + 1)], ids=len)
def test_empty_and_oversized_texts_are_refused(text):
    with pytest.raises(GroundlingError, match=r"empty|limit"):
        parse_expression(text)
