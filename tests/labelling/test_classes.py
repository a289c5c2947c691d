import pytest

from groundling import GroundlingError
from groundling.labelling.classes import ClassList, mentions


def asked(classes, *captions):
    questions = ClassList.chosen(classes).questions([mentions(each) for each in captions])
    return [(each.text, each.name, each.count) for each in questions if each.is_mentioned]


def gathered(*captions):
    classes, settings = ClassList.gathered(x for each in captions for x in mentions(each))
    return classes.classes, settings


def test_wordings_of_one_thing_are_one_class():
    captions = ["two ships", "A Ship", "the big red ship", "An aerial photo of storage tanks."]
    assert gathered(*captions) == (["ship", "storage tank"], [])


@pytest.mark.parametrize("caption", ["a man without a hat", "A man with no hat", "No hats. A man."])
def test_what_a_caption_denies_is_not_present(caption):
    assert gathered(caption) == (["man"], [])


def test_a_setting_is_no_class_but_clothes_and_rare_places_are():
    captions = ["We saw fish at the aquarium.", "a shark in a tank", "a man in a hat"] * 5
    classes, settings = gathered(*captions, "a dog in a car")
    assert classes == ["car", "dog", "fish", "hat", "man", "shark"]
    assert settings == ["aquarium", "tank"]


@pytest.mark.parametrize(
    "classes",
    [
        "Ships=boat, dog",
        ["Ships = boat", "dog,"],
        {"Ships": "boat", "dog": "dog"},
    ],
)
def test_classes_pick_and_rename(classes):
    assert ClassList.chosen(classes).classes == ["boat", "dog"]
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
    ],
)
def test_what_counts_as_a_mention(caption, texts):
    classes = "ship,dog,person,tank,storage tank,red car"
    assert [text for text, _, _ in asked(classes, caption)] == texts


def test_counts_add_within_a_caption_and_not_across_captions():
    assert asked("dog", "a dog chases two dogs", "a dog") == [("dog", "dog", 3)]
    assert asked("dog", "a dog", "some dogs") == [("dog", "dog", None)]
    assert [count for _, _, count in asked("fish,sheep", "We saw fish and a sheep")] == [None, 1]


@pytest.mark.parametrize("classes", ["", " , ", "ship=", "=ship", "ship=a,ship=b"])
def test_a_bad_class_list_is_refused(classes):
    with pytest.raises(GroundlingError):
        ClassList.chosen(classes)
