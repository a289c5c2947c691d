from dataclasses import replace

import pytest

from groundling.errors import GroundlingError
from groundling.language import check_english, find_phrases, parse_expression, parse_requests

# Brackets mark the things.
LISTS = [
    "[cat], [dog], [person]",
    "[dog] . [woman] .",
    "[the cup] and [the spoon]",
    "[cats] or [dogs]",
    "[a cat], [a dog], and [a bird]",
    "[cat]; [dog]\n[bird] | [fish]/[frog]",
    "- [cat]\n- [dog]",
    "[person], [helmet], [vest]",
    "[person], [hard hat], [safety vest], [gloves]",
    "[red apple], [red orange]",
    "1. [helmet] 2. [gloves] 3) [boots]",
    "[weeds] / [crops]",
    "[sink], [bear], [watch], [saw], [orange], [can]",
    "[the man on the left] and [the woman in blue]",
    "[left giraffe] and [right giraffe]",
    "[people with helmets] and [people without helmets]",
    "[the man in a red shirt] and [the dog]",
    "[the cup on the table] and [the spoon in the bowl]",
    "[orange and white cat] and [black dog]",
    "[cats] and [dogs on the left]",
    "Can you find [the cup] and [the spoon]?",
]
NOT_LISTS = [
    "black and white dog",
    "red, white and blue flag",
    "man with a hat and a scarf",
    "pizza with ham, cheese and olives",
    "between the cup and the plate",
    "the seat between a girl in red and a girl in white",
    "man, blue shirt",
    "the man who smiles and holds a cup",
    "man in front, on the left",
    "white shirt and brown pants",
    "the train, the big one",
    "cup - the blue one",
    "the man wearing red and a hat",
    "all animals except the dog and the cat",
    "pick up the cup and wash it",
    "?!",
]
# What is typed, and the bare phrase that it asks for.
COMMANDS = {
    "pick up the black cup": "the black cup",
    "Can you show me the ball?": "the ball",
    "point to the dog": "the dog",
    "follow that woman": "that woman",
    "I am looking for my cup": "my cup",
    "I can't find my phone": "my phone",
    "I'd like to see the cat on the left": "the cat on the left",
    "where is the dog": "the dog",
    "hey, where's my cup?": "my cup",
    "tell me where the dogs are": "the dogs",
    "is there a cat in this picture?": "a cat",
    "how many dogs are there": "dogs",
    "how many red cars can you see?": "red cars",
    "how many people are not wearing helmets?": "people not wearing helmets",
    "which player is closest to the ball": "the player closest to the ball",
    "which one is the dog?": "the dog",
    "who is wearing a helmet": "person wearing a helmet",
    "what is on the table?": "anything on the table",
    "please highlight all cups except the red one": "all cups except the red one",
    "hand me the screwdriver, please": "the screwdriver",
    "what about the cat?": "the cat",
    "just the dog": "the dog",
    "whoever is holding the cup": "person holding the cup",
    "wipe the table": "the table",
    "count sheep": "sheep",
    "find blue shirt": "blue shirt",
    "zoom in on the face": "the face",
    "draw a box around the dog": "the dog",
    "pick up the cup and put it on the table": "the cup",
    "put the cup on the left in the sink": "the cup on the left",
    "move the cup on the left": "the cup on the left",
    "keep an eye on the jumping man": "the jumping man",
    "would you mind finding the red mug": "the red mug",
    "point to the camera": "the camera",
    "draw boxes around each apple": "each apple",
    "return bounding boxes for all pedestrians": "all pedestrians",
    "I need the location of the exit sign": "the exit sign",
    "check if there is a dog in the image": "a dog",
    "close the left window": "the left window",
    "find and count the ducks": "the ducks",
    "wheres my phone": "my phone",
}


def without_positions(request):
    relations = [
        replace(each, landmarks=tuple(map(without_positions, each.landmarks)))
        for each in request.relations
    ]
    exclusions = [without_positions(each) for each in request.exclusions]
    return replace(request, text="", span=(0, 0), relations=relations, exclusions=exclusions)


@pytest.mark.parametrize("marked", LISTS)
def test_a_list_gives_each_thing_as_if_asked_alone(marked):
    text = marked.replace("[", "").replace("]", "")
    things = [part.partition("]")[0] for part in marked.split("[")[1:]]
    requests = parse_requests(text)
    assert [each.text for each in requests] == [text[slice(*x.span)] for x in requests] == things
    for request in requests:
        assert without_positions(request) == without_positions(parse_expression(request.text))


@pytest.mark.parametrize("text", ["the red and the blue cup", "the red cup and the blue one"])
def test_things_can_share_a_noun(text):
    found = [(each.kind, each.attributes[0].words) for each in parse_requests(text)]
    assert found == [("cup", "red"), ("cup", "blue")]


@pytest.mark.parametrize("text", NOT_LISTS)
def test_anything_else_is_one_request(text):
    assert parse_requests(text) == [parse_expression(text)]


@pytest.mark.parametrize(
    ("text", "kind"),
    [("Does the photo contain a dog?", "dog"), ("How many doors does the car have?", "door")],
)
def test_a_question_names_what_it_asks_about(text, kind):
    assert [each.kind for each in parse_requests(text)] == [kind]


def test_a_list_has_a_limit():
    assert len(parse_requests("cat, " * 1000)) == 1000
    with pytest.raises(GroundlingError, match="1,000"):
        parse_requests("cat, " * 1001)


def test_referring_expressions_are_rarely_split(shared_data):
    lines = (shared_data / "refcoco" / "expressions.txt").read_text("utf-8").splitlines()
    joined = [line for line in lines if " and " in line or " or " in line]
    assert sum(len(parse_requests(line)) > 1 for line in joined) / len(lines) < 0.005


@pytest.mark.parametrize(("typed", "bare"), COMMANDS.items())
def test_a_command_or_question_asks_what_its_bare_phrase_does(typed, bare):
    (request,) = parse_requests(typed)
    assert request.text == typed
    assert without_positions(request) == without_positions(parse_expression(bare))


@pytest.mark.parametrize(
    "text",
    [
        *("point guard", "box cutters", "stand mixer", "search light", "can of soda", "watch"),
        *("sink to the left of the stove", "label on the bottle", "stand for the laptop"),
    ],
)
def test_a_name_that_could_be_a_verb_is_no_command(text):
    assert parse_expression(text).description == text


@pytest.mark.parametrize("text", ["左边的男人", "собака", "الكلب", "左边的男人 ok"])
def test_another_script_is_refused(text):
    for refusing in (check_english, parse_requests):
        with pytest.raises(GroundlingError, match="reads English"):
            refusing(text)
    assert parse_expression(text).text == text
    find_phrases(text)


@pytest.mark.parametrize("text", ["jalapeño", "the sign that says 出口", "10 µm beads", "42"])
def test_english_with_other_letters_is_read(text):
    assert parse_requests(text)[0].text == text
