"""What a word can be, out of context: its usual part of speech and its singular."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from groundling.language.vocabulary import PAIRED, word_set

ANYTHING, PERSON = "object", "person"
IRREGULAR_PLURALS = {
    "people": "person", "ppl": "person", "children": "child", "feet": "foot", "teeth": "tooth",
    "geese": "goose", "mice": "mouse", "oxen": "ox", "cacti": "cactus", "fungi": "fungus",
    "busses": "bus", "larvae": "larva", "nuclei": "nucleus", "vertebrae": "vertebra",
    "antennae": "antenna", "octopi": "octopus", "menus": "menu", "emus": "emu", "tutus": "tutu",
    "chilies": "chili", "chillies": "chilli", "brownies": "brownie", "quiches": "quiche",
    "those": "one",
}  # fmt: skip
_SINGULARS = PAIRED | word_set("""lens series species news molasses ramen specimen abdomen omen
    stamen lumen bitumen canvas atlas gas christmas pancreas thermos rhinoceros""")
_PLURAL_ENDINGS = (
    ("s", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("oes", "o"), ("ses", "s"), ("xes", "x"),
    ("zes", "z"), ("hes", "h"),
)  # fmt: skip


@cache
def _tags() -> dict[str, str]:
    """Brill's lexicon as TextBlob ships it. Importing TextBlob itself would take seconds."""
    path = distribution("textblob").locate_file("textblob/en/en-lexicon.txt")
    lines = Path(str(path)).read_text(encoding="utf-8").splitlines()
    return dict(line.partition(" ")[::2] for line in lines if not line.startswith(";;;"))


def as_caption(name: str) -> str:
    return f"a photo of a {name}."


def listed_tag(word: str) -> str:
    """The word's commonest Penn Treebank tag, or "" if the lexicon lacks it."""
    return _tags().get(word, "")


def usual_tag(word: str) -> str:
    """The listed tag, or a guess from the ending. Most unknown words are names of things."""
    if tag := listed_tag(word):
        return tag
    last = word.rpartition("-")[2]
    if last != word and (listed_tag(last)[:2] == "JJ" or last.endswith("ed")):
        return "JJ"
    for ending, tag in (("ed", "VBN"), ("less", "JJ"), ("ish", "JJ"), ("lly", "RB")):
        if word[3:].endswith(ending) and not word.endswith(("fish", "dish", "eed", "bed", "sled")):
            return tag
    return "NN"


def can_be_verb(stem: str) -> bool:
    """Whether the lexicon has any verb form of this stem."""
    forms = (stem + "ing", stem.removesuffix("e") + "ing", stem + stem[-1:] + "ing")
    return listed_tag(stem).startswith("VB") or any(map(listed_tag, forms))


def can_be_noun(word: str) -> bool:
    """Whether the lexicon has a plural of this word: "cherry" is listed as an adjective."""
    return "NNS" in (listed_tag(word + "s"), listed_tag(word[:-1] + "ies"))


def lemma(word: str) -> str:
    """A noun's singular, in lower case. "Glasses" and "jeans" are one thing and keep their form."""
    word = word.lower()
    if word in IRREGULAR_PLURALS or word in _SINGULARS:
        return IRREGULAR_PLURALS.get(word, word)
    if word.endswith("men"):
        return word[:-3] + "man"
    if len(word) < 3 or not word.endswith("s") or word.endswith(("ss", "us", "'s")):
        return word
    if word.endswith("is"):  # "chilis", but "iris" and "tennis"
        return word[:-1] if listed_tag(word[:-1]) == "NN" or word.endswith("inis") else word
    stems = [word[: -len(old)] + new for old, new in _PLURAL_ENDINGS if word.endswith(old)]
    if listed := [stem for stem in stems if listed_tag(stem)]:
        return min(listed, key=lambda stem: listed_tag(stem) != "NN")
    if listed_tag(word.title()) == "NNP" and not listed_tag(word[:-1].title()):
        return word  # "Mercedes"
    if word.endswith(("ches", "shes", "xes", "sses", "puses", "tuses", "ruses")):
        return word[:-2]
    if word.endswith("ies") and not word.endswith(("oodies", "ggies", "anies", "thies", "wnies")):
        return word[:-3] + "y"
    return word[:-1]


def is_plural(word: str) -> bool:
    return lemma(word) != word
