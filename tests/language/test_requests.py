"""Everything that a request asks for: a kind, attributes, relations, exclusions and how many."""

import pytest

from groundling.language import Attribute, find_phrases, parse_expression, parse_requests

COLOURS = {
    *("black", "white", "gray", "red", "green", "blue"),
    *("yellow", "brown", "pink", "orange", "purple"),
}


def outline(request):
    """For example "cup <red> @left [not has: lid] -(cup <old>)", less implied attributes."""
    parts = [request.kind or "?"]
    parts += [f"<{each.words}>" for each in request.attributes if each.template != "{}"]
    parts += [f"@{way}{rank if rank > 1 else ''}" for way, rank in sorted(request.places)]
    for relation in request.relations:
        landmarks = " & ".join(map(outline, relation.landmarks))
        parts += ["or"] * relation.is_alternative
        parts.append(f"[{'not ' * relation.negated}{relation.kind}: {landmarks}]")
    return " ".join(parts + [f"-({outline(each)})" for each in request.exclusions])


KINDS = {
    "the red wooden cup": "cup <red> <wooden>",
    "white blood cell": "blood cell <white>",
    "cracked solar panels": "solar panel <cracked>",
    "plastic shopping bags": "shopping bag <plastic>",
    "running shoes": "running shoe",
    "the running dog": "dog <running>",
    "record player": "record player",
    "sea horse": "sea horse",
    "heat sink": "heat sink",
    "o-ring": "o-ring",
    "the left one": "? @left",
    "anything": "?",
    "something blue": "? <blue>",
    "anyone": "person",
    "spalling on the column": "spalling [on: column]",
    "pipe with pitting": "pipe [has: pitting]",
    "the clock showing 3:00": "clock",
    "sink that is dirty": "sink <dirty>",
    "missing screw": "missing screw",
    "walking stick": "walking stick",
    "no parking sign": "no parking sign",
    "a single rose": "rose",
    "blood orange": "blood orange",
    "baby polar bear": "baby polar bear",
    "multi-layer ceramic capacitor": "multi-layer capacitor <ceramic>",
    "a brown drinking glass": "drinking glass <brown>",
}
WEARERS = {
    "blue shirt": "person [has: shirt <blue>]",
    "striped jacket on the left": "person @left [has: jacket <striped>]",
    "brown shirt and blue jeans": "person [has: shirt <brown>] [has: jeans <blue>]",
    "red shirt sitting": "person [has: shirt <red>]",
    "blue shirt guy": "guy [has: shirt <blue>]",
    "man in a red shirt": "man [has: shirt <red>]",
    "the blue shirt": "shirt <blue>",
    "safety vest": "safety vest",
    "red helmet": "helmet <red>",
    "jacket on a chair": "jacket [on: chair]",
    "tank on the left": "tank @left",
    "large gear": "gear @large",
    "fish in a tank": "fish [inside: tank]",
}
ATTRIBUTES = {
    "the men in red": "man <in red>",
    "men not in red": "man <not in red>",
    "the cup that's not empty": "cup <not empty>",
    "non-red cars": "car <not red>",
    "black-and-white cat": "cat <black and white>",
    "the chair made of wood": "chair <wood>",
    "the woman sitting on the bench": "woman <sitting> [on: bench]",
    "the woman not sitting on the bench": "woman [not on: bench]",
    "woman not smiling": "woman <not smiling>",
    "the shiny one": "? <shiny>",
    "something orange": "? <orange>",
    "people sitting or standing": "person <sitting or standing>",
    "cracked or broken tiles": "tile <cracked or broken>",
}
RELATIONS = {
    "the player closest to the ball": "player [closest: ball]",
    "the nearest player to the ball": "player [closest: ball]",
    "the player farthest from the ball": "player [farthest: ball]",
    "the man far from the door": "man [not near: door]",
    "the handle of the cup": "handle [part: cup]",
    "the right man's hands": "hand [part: man @right]",
    "the face of the man in the middle": "face [part: man @middle]",
    "the left wheel of the red car": "wheel @left [part: car <red>]",
    "a cup of coffee": "cup [other: coffee]",
    "man looking at a dog": "man [other: dog]",
    "man about to catch the ball": "man [other: ball]",
    "the lid for the pot": "lid [other: pot]",
    "the cup behind the red one": "cup [behind: cup <red>]",
    "the dog next to the other": "dog [near: dog]",
    "the cup with no handle": "cup [not has: handle]",
    "person with a helmet but no vest": "person [has: helmet] [not has: vest]",
    "worker wearing a helmet or a cap": "worker [has: helmet] or [has: cap]",
    "people in a hat, a cap or a hood": "person [has: hat] or [has: cap] or [has: hood]",
    "cats on the bed or under the table": "cat [on: bed] or [below: table]",
    "men without hat, vest or tie": "man [not has: hat] [not has: vest] [not has: tie]",
}
LACKS = ["without a hat", "with no hat", "not wearing a hat", "lacking a hat", "missing a hat"]
LACKS += ["w/o a hat", "who has no hat"]
RELATIONS |= dict.fromkeys(
    ("hatless man", *(f"the man {each}" for each in LACKS)), "man [not has: hat]"
)
EXCLUSIONS = {
    "all players except the one in blue": "player -(player <in blue>)",
    "the cat not on the left": "cat -(cat @left)",
    "the man who is not the tallest": "man -(man @large)",
    "anything but the dog": "? -(dog)",
    "all but the left cup": "cup -(cup @left)",
    "animals apart from the dog and the cat": "animal -(dog) -(cat)",
    "people other than those wearing helmets": "person -(person [has: helmet])",
    "everyone besides the bride": "person -(bride)",
    "the players, excluding the goalkeeper": "player -(goalkeeper)",
    "cups but not the red one": "cup -(cup <red>)",
    "animals that are not dogs": "animal -(dog)",
    "people not in the front row": "person -(person @front)",
    "find all people, ignore the ones sitting down": "person -(person <sitting>)",
    "the dog, not the girl": "dog -(girl)",
    "lights that are not on": "light",
    "the man besides the car": "man [near: car]",
}
# A box that fails a condition is refused, so none may be made up or given to the wrong thing.
NO_FALSE_CONDITIONS = {
    "a carafe of water sitting on a table": "carafe [other: water] [on: table]",
    "box of donuts": "box [other: donut]",
    "the baby's bottle": "bottle [near: baby]",
    "the rider of the horse": "rider [other: horse]",
    "people not dressed in red": "person <not in red>",
    "the pizza that hasn't been cut": "pizza <not cut>",
    "the box that the cat is sitting in": "box [other: cat <sitting>]",
    "the woman whose hair is red": "woman [has: hair <red>]",
    "the cow that's looking at me": "cow",
    "womans hair": "hair [part: woman]",
    "boy to the left of the one in the black shirt": "boy [left: boy [has: shirt <black>]]",
    "woman in camisole": "woman [other: camisole]",
    "woman in a green sari": "woman [has: sari <green>]",
    "man in the red car": "man [inside: car <red>]",
    "a man in a white v - neck tshirt": "man [has: v-neck tshirt <white>]",
    "the pipe covered in rust": "pipe [has: rust]",
    "guy on lefty": "guy @left",
    "donut at 3 clock": "donut @right",
    "column with rebar": "column [has: rebar]",
    "couch with cupholder": "couch [has: cupholder]",
    "car in motion": "car",
    "the lamp next to the picture": "lamp [near: picture]",
    "man on one knee": "man",
    "the man with his arms crossed": "man",
    "the cup in his hand": "cup [inside: hand]",
    "the doll without a head": "doll [not has: head]",
    "the cake with strawberries on top": "cake [has: strawberry]",
    "the cup rather than the glass": "cup -(glass)",
    "zebra not cut off": "zebra",
    "gray car with a boy behind it": "car <gray> [near: boy]",
    "the woman with a dog": "woman [near: dog]",
    "the bag of the lady": "bag [near: lady]",
    "the van with a ladder on its roof": "van [has: ladder]",
    "man not looking at the dog": "man",
    "donut where you cant see the people": "donut",
    "a chair that nobody is sitting in": "chair",
    "the cook with her back to the camera": "cook",
    "person with both helmet and gloves": "person [has: helmet] [has: glove]",
    "third person from the left guy in sweater": "person @left3 [has: sweater]",
    "the kid trying to grab a banana": "kid [other: banana]",
    "a slice that is closer to the fork than any other": "slice [closest: fork]",
    "rear wheel of the motorcycle": "rear wheel [part: motorcycle]",
}


@pytest.mark.parametrize(
    ("text", "expected"),
    (KINDS | WEARERS | ATTRIBUTES | RELATIONS | EXCLUSIONS | NO_FALSE_CONDITIONS).items(),
)
def test_outline(text, expected):
    assert outline(parse_expression(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        "cats and dogs except the black ones": ["cat -(cat <black>)", "dog -(dog <black>)"],
        "left and right giraffe": ["giraffe @left", "giraffe @right"],
    }.items(),
)
def test_a_lists_ending_is_shared(text, expected):
    assert [outline(each) for each in parse_requests(text)] == expected


@pytest.mark.parametrize(
    ("text", "words"),
    {
        "the worker who isn't wearing a helmet": "not wearing",
        "the worker with no helmet": "without",
        "the worker lacking a helmet": "lacking",
        "the cup not next to the plate": "not next to",
        "the cup far from the plate": "far from",
        "the cup not far from the plate": "not far from",
    }.items(),
)
def test_a_relations_words_say_its_negation(text, words):
    assert parse_expression(text).relations[0].words == words


@pytest.mark.parametrize(
    ("text", "rank"),
    {
        "the player closest to the ball": 1,
        "the second closest to the ball": 2,
        "the player second closest to the ball": 2,
        "the third farthest chair from the door": 3,
    }.items(),
)
def test_an_ordinal_counts_by_distance(text, rank):
    request = parse_expression(text)
    assert ([each.rank for each in request.relations], request.places) == ([rank], ())


@pytest.mark.parametrize(
    ("text", "is_person"),
    {
        "the yellow chick": False,
        "cake batter": False,
        "the batter": True,
    }.items(),
)
def test_some_words_name_a_person_only_in_context(text, is_person):
    assert parse_expression(text).is_person == is_person


def test_excluded_words_are_struck_out():
    request = parse_expression("all red cars except the small one")
    assert (request.subject, request.description) == ("red cars", "all red cars")
    assert request.exclusions[0].text == "the small one"


@pytest.mark.parametrize(
    "text",
    [
        *("mugs", "the mugs", "all sheep", "every dog", "each cup", "any dog", "dog", "red cup"),
        *("golden retriever", "white blood cell", "person without a helmet", "worker in a vest"),
        *("anything on the table", "everyone in red", "three dogs", "person not in red"),
    ],
)
def test_asks_for_every_instance(text):
    assert parse_expression(text).every


@pytest.mark.parametrize(
    "text",
    [
        *("the dog", "a dog", "that dog", "one dog", "the sheep", "dog on left", "small dog"),
        *("blue shirt", "guy in blue shirt", "darkest horse", "dog under a car", "one of the dogs"),
        *("zebra in focus", "man on one knee"),
    ],
)
def test_asks_for_one(text):
    assert not parse_expression(text).every


@pytest.mark.parametrize(
    ("text", "values", "tolerated"),
    [
        ("the red cup", ("red",), set()),
        ("black and white dog", ("black", "white"), set()),
        ("the navy car", ("navy", "blue"), set()),
        ("the dark blue car", ("dark blue", "blue"), set()),
        ("the tan dog", ("tan", "brown"), {"yellow"}),
        ("the teal mug", ("teal", "blue"), {"green"}),
    ],
)
def test_a_colour_is_contradicted_by_the_other_basic_colours(text, values, tolerated):
    (colour,) = parse_expression(text).attributes
    assert (colour.family, colour.values) == ("colour", values)
    assert set(colour.alternatives) == COLOURS - set(values) - tolerated


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the dark horse", Attribute("dark", "colour", ("dark",), ("light",), "{} horse")),
        ("the open one", Attribute("open", "state", ("open",), ("closed",), "{} object")),
        ("rusty bolts", Attribute("rusty", "", ("rusty",), (), "{} bolt")),
        (
            "the lady",
            Attribute("woman, not man", "gender", ("woman", "girl"), ("man", "boy"), "{}"),
        ),
        ("the toddler", Attribute("child, not adult", "age", ("child", "baby"), ("adult",), "{}")),
    ],
)
def test_attribute(text, expected):
    assert parse_expression(text).attributes == (expected,)


def test_a_persons_colour_is_worn():
    gender, colour = parse_expression("the men not in red").attributes
    assert (gender.family, gender.values) == ("gender", ("man", "boy"))
    assert (colour.template.format("red"), colour.negated) == ("person wearing red", True)


def test_a_word_that_may_mean_a_complexion_contradicts_nothing():
    (attribute,) = parse_expression("the white player").attributes
    assert attribute.alternatives == ()


def test_a_caption_says_who_is_new():
    found = find_phrases("A man greets another man, and the man feeds a dog.")
    assert [(each.is_person, each.is_new) for each in found] == [
        (True, True),
        (True, True),
        (True, False),
        (False, True),
    ]
