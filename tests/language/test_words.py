import pytest

from groundling.language import lemma, parse_expression, words

SLIPS = {
    "rigth": "right", "lft": "left", "girafe": "giraffe", "womna": "woman", "middel": "middle",
    "bule shirt": "blue shirt", "brocolli": "broccoli", "elepahnts": "elephants",
    "topleft": "top left", "infront": "in front", "blak": "black", "laddder": "ladder",
    "keybord": "keyboard", "cabel": "cable",
}  # fmt: skip
REAL_WORDS = """puffin stingray gochujang capacitor mirin nori dashi shiso gyoza panko dosa paneer
    mosfet varistor heatsink wrasse goby dhole quoll gabion purlin trocar kurta segway pikachu
    pothos hivis monstera hoverboard cleft plat café jalapeño"""
PLURALS = {
    "women": "woman", "people": "person", "leaves": "leaf", "gloves": "glove", "buses": "bus",
    "flakes": "flake", "tomatoes": "tomato", "cookies": "cookie", "babies": "baby", "skis": "ski",
    "benches": "bench", "vases": "vase", "Puffins": "puffin", "octopuses": "octopus",
}  # fmt: skip


@pytest.mark.parametrize(("typed", "meant"), SLIPS.items())
def test_slips_are_corrected_everywhere_but_in_text(typed, meant):
    phrase = parse_expression(typed)
    assert (phrase.text, phrase.description) == (typed, meant)


@pytest.mark.parametrize("word", REAL_WORDS.split())
def test_rare_words_are_left_alone(word):
    assert parse_expression(word).description == word


def test_names_are_left_alone():
    assert parse_expression("the dog with Bule").description == "the dog with bule"


def test_accents_read_the_same_however_they_are_encoded():
    assert parse_expression("cafe\u0301 table").name == "café table"


@pytest.mark.parametrize(("plural", "singular"), PLURALS.items())
def test_lemma_of_a_plural(plural, singular):
    assert lemma(plural) == singular


@pytest.mark.parametrize(
    "word", ["glasses", "jeans", "bus", "lens", "tennis", "ramen", "mercedes", "left", ""]
)
def test_lemma_keeps_other_words(word):
    assert lemma(word) == word


def test_words_have_spans_and_no_punctuation():
    assert words("The T-shirt, rigth!") == [
        ("the", (0, 3)),
        ("t-shirt", (4, 11)),
        ("right", (13, 18)),
    ]
