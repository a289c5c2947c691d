import pytest

from groundling import GroundlingError
from groundling.classes import ClassList, are_rivals, gather_classes
from groundling.labelling.classes import questions_for
from groundling.language.mentions import find_mentions

THINGS = [
    "apple", "barrel", "candle", "drum", "fork", "guitar", "hammer", "kettle", "ladder", "mirror",
    "needle", "pillow", "rocket", "saddle", "tractor", "violin", "wallet", "whistle", "zebra",
    "anchor", "basket", "camel", "dolphin", "engine", "feather", "glove",
]  # fmt: skip


def asked(classes, *captions):
    questions = questions_for(ClassList.parse(classes), list(map(find_mentions, captions)))
    return [(each.text, each.name, each.count) for each in questions if each.is_mentioned]


def gathered(*captions):
    """The classes, and what is no thing, for a picture with each caption."""
    pictures = [[find_mentions(caption)] for caption in captions]
    return gather_classes(lambda: pictures)[:2]


def test_wordings_of_one_thing_are_one_class():
    captions = ["two ships", "A Ship", "the big red ship", "An aerial photo of storage tanks."]
    assert gathered(*captions) == (["ship", "storage tank"], [])


@pytest.mark.parametrize(
    "caption",
    ["a man without a hat", "A man with no hat", "No hats. A man.", "A man; hats not seen"],
)
def test_what_a_caption_denies_is_not_present(caption):
    assert gathered(caption) == (["person"], [])


def test_a_setting_is_no_class_but_clothes_and_rare_places_are():
    captions = ["We saw fish at the aquarium.", "a shark in a tank", "a man in a hat"] * 5
    classes, settings = gathered(*captions, "a dog in a car")
    assert classes == ["car", "dog", "fish", "hat", "person", "shark"]
    assert sorted(settings) == ["aquarium", "tank"]


@pytest.mark.parametrize(
    "classes",
    [
        "Ships=boat, dog",
        ["Ships = boat", "dog,"],
        {"Ships": "boat", "dog": "dog"},
    ],
)
def test_classes_pick_and_rename(classes):
    assert ClassList.parse(classes).classes == ["boat", "dog"]
    assert asked(classes, "two ships near a bridge") == [("Ships", "Ships", 2)]


@pytest.mark.parametrize(
    ("caption", "texts"),
    [
        ("a cargo ship", ["ship"]),
        ("a hot dog", []),
        ("a woman", ["person"]),
        ("storage tanks", ["storage tank"]),
        ("a red car", ["red car"]),
        ("a blue car", []),
        ("a red automobile", ["red car"]),
        ("two puppies", ["dog"]),
        ("a football player", ["person"]),
        ("a man without a helmet", ["person", "person without a helmet"]),
        ("a man with a helmet", ["person"]),
        ("one WBC", ["white blood cell"]),
    ],
)
def test_what_counts_as_a_mention(caption, texts):
    classes = "ship,dog,person,tank,storage tank,red car,person without a helmet,white blood cell"
    assert [text for text, _, _ in asked(classes, caption)] == texts


def test_counts_add_within_a_caption_and_not_across_captions():
    assert asked("dog", "a dog chases two dogs", "a dog") == [("dog", "dog", 3)]
    assert asked("dog", "a dog", "some dogs") == [("dog", "dog", None)]
    assert [count for _, _, count in asked("fish,sheep", "We saw fish and a sheep")] == [None, 1]


@pytest.mark.parametrize("classes", ["", " , ", "ship=", "=ship", "ship=a,ship=b"])
def test_a_bad_class_list_is_refused(classes):
    with pytest.raises(GroundlingError):
        ClassList.parse(classes)


def test_synonyms_and_kinds_of_person_are_joined():
    captions = ["a man rides a bike", "a girl with a bicycle", "two surfers", "a puppy", "a dog"]
    assert gathered(*captions, "a crowd", "a sofa")[0] == ["bicycle", "dog", "person", "sofa"]


def test_stuff_places_events_and_someones_parts_are_no_class():
    captions = ["A bear lifts its head on the grass.", "A sink near a residential area", "a party"]
    classes, no_things = gathered(*captions, "a hand")
    assert classes == ["bear", "hand", "sink"]
    assert sorted(no_things) == ["grass", "head", "party", "residential area"]


def test_the_long_tail_of_free_text_is_cut_off():
    common = ["a dog", "a ball", "a storage tank"] * 20
    rare = [f"a {thing}" for thing in THINGS] + ["a tennis ball", "a hot dog", "a tank"]
    assert gathered(*common, *rare)[0] == ["ball", "dog", "storage tank"]


def test_captions_made_from_a_list_of_classes_keep_them_all():
    assert gathered(*(f"a {thing}" for thing in THINGS * 2))[0] == sorted(THINGS)


def test_sorts_are_told_apart_only_where_captions_keep_doing_so():
    cells = ["red blood cells and a large white blood cell", "a WBC among normal red blood cells"]
    dogs = ["a black dog and a white dog", "a dog", "a brown dog", "two dogs", "a dog"]
    assert gathered(*(cells + dogs) * 4)[0] == ["dog", "red blood cell", "white blood cell"]


@pytest.mark.parametrize(
    ("first", "second", "compete"),
    [
        ("fish", "shark", True),
        ("red helmet", "white helmet", True),
        ("person with a helmet", "person without a helmet", True),
        ("helmet", "red helmet", False),
        ("ball", "tennis ball", False),
        ("person", "woman", False),
        ("person with a helmet", "person with a vest", False),
    ],
)
def test_classes_compete_only_if_a_thing_cannot_be_both(first, second, compete):
    assert are_rivals(first, second) == are_rivals(second, first) == compete


def said(classes, *captions):
    mentions = [find_mentions(caption, denials=True) for caption in captions]
    return {x.name: (x.at_least, x.at_most) for x in ClassList.parse(classes).supervision(mentions)}


@pytest.mark.parametrize(
    "caption",
    [
        "A wall without a crack",
        "no crack",
        "cracks absent",
        "A wall; cracks were not detected",
        "a wall free of cracks",
        "no sign of cracks",
        "no rust, pits or cracks",
        "neither rust nor cracks",
    ],
)
def test_a_denial_is_a_count_of_none(caption):
    assert said("crack", caption) == {"crack": (0, 0)}


def test_counts_bound_the_boxes():
    assert said("dog,cat,bird,fish", "a dog and two dogs chase cats, with no bird") == {
        "dog": (2, 3),
        "cat": (2, None),
        "bird": (0, 0),
    }
    assert said("dog", "no dog", "a dog") == {"dog": (1, 1)}
    assert said("car,red car", "no red cars") == {"red car": (0, 0)}
    assert said("cat,bird", "no cats, and a bird") == {"cat": (0, 0), "bird": (1, 1)}


@pytest.mark.parametrize(
    ("caption", "classes"),
    [
        ("pipe with pitting", ["pipe", "pitting"]),
        ("spalling on the column", ["column", "spalling"]),
        ("weld with porosity and undercut", ["porosity", "undercut", "weld"]),
        ("steel strip showing crazing", ["crazing"]),
        ("a plate with a pitted surface", ["pitted surface", "plate"]),
        ("a man with a hat and smiling", ["hat", "person"]),
    ],
)
def test_a_fields_names_are_found_whatever_their_part_of_speech(caption, classes):
    assert gathered(*[caption] * 5)[0] == classes


def test_a_verb_that_was_read_as_a_noun_makes_no_class():
    captions = ["a tennis court"] * 6 + ["It is a tennis court compose of sand"] * 4
    assert gathered(*captions, "a road go through tanks of different size")[0] == [
        "tank",
        "tennis court",
    ]


def test_clothes_and_scenery_are_incidental_unless_the_captions_are_about_them():
    def incidental(others, times):
        captions = [f"a {thing}" for thing in others] * 3
        captions += ["a man in a shirt and a helmet under a tree"] * times
        return gather_classes(lambda: ([find_mentions(x)] for x in captions)).incidental

    assert incidental(THINGS, 10) == ["shirt", "tree"]
    assert incidental(THINGS, 40) == incidental(THINGS[:8], 3) == []


@pytest.mark.parametrize(
    ("captions", "classes"),
    [
        (["a black bear", "two brown bears"], ["black bear", "brown bear"]),
        (["a black bear", "a brown bear", "a bear"], ["bear"]),
        (["small and large vehicles", "a small vehicle"], ["large vehicle", "small vehicle"]),
    ],
)
def test_sorts_that_captions_always_name_are_classes(captions, classes):
    assert gathered(*captions * 4)[0] == classes
