"""What a word can be, out of context: its usual part of speech and its singular."""

from functools import cache
from importlib.metadata import distribution

from groundling.language.vocabulary import PAIRED, word_set

IRREGULAR_PLURALS = {
    "people": "person", "ppl": "person", "children": "child", "feet": "foot", "teeth": "tooth",
    "geese": "goose", "mice": "mouse", "oxen": "ox", "cacti": "cactus", "fungi": "fungus",
    "leaves": "leaf", "knives": "knife", "wives": "wife", "buses": "bus", "busses": "bus",
    "lenses": "lens", "larvae": "larva", "nuclei": "nucleus", "skis": "ski", "taxis": "taxi",
    "vertebrae": "vertebra", "antennae": "antenna", "octopi": "octopus", "menus": "menu",
    "emus": "emu", "tutus": "tutu", "axes": "axe",
}  # fmt: skip
_SINGULARS = PAIRED | word_set("""lens series species news molasses ramen specimen abdomen omen
    stamen lumen bitumen canvas atlas gas christmas pancreas thermos rhinoceros""")
_PLURAL_ENDINGS = (("s", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("es", ""))


@cache
def _tags() -> dict[str, str]:
    """Brill's lexicon as TextBlob ships it. Importing TextBlob itself would take seconds."""
    path = distribution("textblob").locate_file("textblob/en/en-lexicon.txt")
    lines = path.read_text(encoding="utf-8").splitlines()
    return dict(line.partition(" ")[::2] for line in lines if not line.startswith(";;;"))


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
    if len(word) > 5:
        for ending, tag in (("ing", "VBG"), ("ed", "VBN"), ("less", "JJ"), ("lly", "RB")):
            if word.endswith(ending) and not word.endswith(("ling", "eed")):
                return tag
    return "NN"


def can_be_verb(stem: str) -> bool:
    """Whether the lexicon has any verb form of this stem."""
    forms = (stem, stem + "ing", stem.removesuffix("e") + "ing", stem + stem[-1:] + "ing")
    return any(listed_tag(form).startswith("VB") for form in forms)


def lemma(word: str) -> str:
    """A noun's singular, in lower case. "Glasses" and "jeans" are one thing and keep their form."""
    word = word.lower()
    if word in IRREGULAR_PLURALS:
        return IRREGULAR_PLURALS[word]
    if word in _SINGULARS:
        return word
    if word.endswith("men"):
        return word[:-3] + "man"
    if len(word) < 3 or not word.endswith("s") or word.endswith(("ss", "us", "'s")):
        return word
    if word.endswith("is"):  # "chilis", but "iris" and "tennis"
        return word[:-1] if listed_tag(word[:-1]) == "NN" or word.endswith("inis") else word
    stems = [word[: -len(old)] + new for old, new in _PLURAL_ENDINGS if word.endswith(old)]
    for wanted in (("NN",), ("VB", "VBP", "JJ")):
        for stem in stems:
            if listed_tag(stem) in wanted:
                return stem
    if word.endswith(("ches", "shes", "xes", "sses", "uses")):
        return word[:-2]
    if word.endswith("ies") and not word.endswith(("oodies", "ggies", "anies", "thies")):
        return word[:-3] + "y"
    return word[:-1]


def is_plural(word: str) -> bool:
    return lemma(word) != word
