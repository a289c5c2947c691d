import json
from dataclasses import replace

import pytest

from groundling.errors import GroundlingError
from groundling.language import Place, find_phrases, lemma, parse_expression, phrases_at

# Brackets mark the phrases.
CAPTIONS = [
    "[The man] with [pierced ears] is wearing [glasses] and [an orange hat] .",
    "[A group of people] stand in front of [a building]. [A dog] runs toward them.",
    "[A man] fishes by [a tree] while [two dogs] play in [the snow].",
    "[A black and white dog] jumps over [a snow covered log]",
    "[A girl] in red smiles at the camera on the left.",
    "[The woman]'s [hat] is red.",
    "An aerial photo of [baseball diamonds] and [a ground track field].",
    "Overhead view with [storage tanks] and [harbors]",
    "[tennis courts] seen from above",
    "A close-up of [a bee] on [a flower]",
    "[fish], [sharks] and [stingrays] in [a tank]",
    "We saw [puffins] at [the aquarium].",
    "add [flour] [corn starch] [salt] and [water] to [a bowl] and stir",
    "slice [the onion] and place it in [a plastic bag] for 10 minutes",
    "top with [cheese]",
    "[slice] on the left",
    "[a red\nball]",
    "upper left",
]


@pytest.mark.parametrize("marked", CAPTIONS)
def test_phrases_are_found_in_order(marked):
    caption = marked.replace("[", "").replace("]", "")
    expected = [part.partition("]")[0] for part in marked.split("[")[1:]]
    assert [phrase.text for phrase in find_phrases(caption)] == expected


@pytest.mark.parametrize(
    ("name", "plural"),
    [("baseball diamond", "baseball diamonds"), ("stingray", "stingrays"), ("ferry", "ferries")],
)
def test_a_class_has_one_name(name, plural):
    found = find_phrases(f"A photo of a {name}") + find_phrases(f"{plural} seen from above")
    assert [phrase.name for phrase in [*found, parse_expression(name)]] == [name] * 3


@pytest.mark.parametrize(
    "text",
    [
        "man in red shirt on the left",
        "2nd zebra from right",
        "cup next to the left laptop",
        "woman's hat",
        "man blue shirt no hat",
        "the red one by the door",
        "behind the pole",
    ],
)
def test_a_referring_expression_gives_its_target_first(text):
    first, target = find_phrases(text)[0], parse_expression(text)
    assert (first.head, first.places) == (target.head, target.places)
    assert first.relations == target.relations


def test_each_subject_has_its_own_clause():
    man, hat, dog = find_phrases("A man in a hat on the left and a dog on the right.")
    assert (man.places, hat.places, dog.places) == ((Place("left"),), (), (Place("right"),))
    assert ([each.landmarks[0].text for each in man.relations], dog.relations) == (["a hat"], ())


def test_a_span_gets_the_captions_context():
    caption = "A tall man on the left holds a red cup."
    man, cup = phrases_at(caption, [(7, 10), (29, 38)])
    assert (man.text, man.span) == ("man", (7, 10))
    assert Place("left") in man.places
    assert man.relations[0].landmarks == (replace(cup, in_sentence=False),)


def test_any_other_span_is_read_by_itself():
    phrase = phrases_at("Look: a cup near a jar", [(6, 22)])[0]
    assert (phrase.head, phrase.relations[0].landmarks[0].span) == ("cup", (17, 22))


@pytest.mark.parametrize("span", [(-1, 3), (3, 3), (4, 2), (0, 99), (1, 2), (0.0, 1), (1,), None])
def test_bad_spans_are_refused(span):
    with pytest.raises(GroundlingError, match="span"):
        phrases_at("a dog", [span])


@pytest.mark.parametrize("half", [0, 1], ids=["development", "held out"])
def test_flickr30k_phrases_are_found(shared_data, half):
    lines = (shared_data / "flickr30k_entities" / "test.jsonl").read_text("utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    photos = sorted({row["file_name"] for row in rows})[half::2]
    hits = []
    for row in (row for row in rows if row["file_name"] in photos):
        found = find_phrases(row["text"])
        for truth in row["truth"]:
            (start, end), head = truth["span"], lemma(truth["phrase"].split()[-1])
            hits.append(
                any(p.head == head and p.span[0] < end and start < p.span[1] for p in found)
            )
    assert sum(hits) / len(hits) >= 0.95
