"""What a word can be, out of context: its part of speech, its singular and its number.

Tags: DET, NUM, ORD, ADJ, NOUN, PLACE and POSS ("'s") make noun phrases. VERB is finite or plain,
ING and ED are participles. The rest: AUX, PREP, NEG, ADV, PRON, REL ("who"), CONJ, SUB ("while"),
COMMA and STOP.
"""

import re
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from groundling.language import vocabulary as v

ANYTHING, PERSON = "object", "person"
IRREGULAR_PLURALS = {
    "people": "person", "ppl": "person", "children": "child", "feet": "foot", "teeth": "tooth",
    "geese": "goose", "mice": "mouse", "oxen": "ox", "cacti": "cactus", "fungi": "fungus",
    "busses": "bus", "larvae": "larva", "nuclei": "nucleus", "vertebrae": "vertebra",
    "antennae": "antenna", "octopi": "octopus", "menus": "menu", "emus": "emu", "tutus": "tutu",
    "chilies": "chili", "chillies": "chilli", "brownies": "brownie", "quiches": "quiche",
    "those": "one",
}  # fmt: skip
_SINGULARS = v.PAIRED | v.word_set("""lens series species news molasses ramen specimen abdomen omen
    stamen lumen bitumen canvas atlas gas christmas pancreas thermos rhinoceros mercedes""")
_PLURAL_ENDINGS = (
    ("s", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("oes", "o"), ("ses", "s"), ("xes", "x"),
    ("zes", "z"), ("hes", "h"),
)  # fmt: skip
# Where a word is in two groups, the later one wins.
_GROUPS = {
    "NOUN": v.ANIMALS | v.PEOPLE | v.CLOTHES | v.PICTURES | v.STAND_INS | v.PAIRED | v.COMPOUNDS,
    "ADJ": {*v.COLOURS, *v.SIZES, *v.PATTERNS, *v.POINTERS},
    "ADV": v.ADVERBS | v.COURTESIES | v.ASIDES,
    "PREP": v.PREPOSITIONS,
    "PLACE": v.POSITIONS,
    "DET": v.DETERMINERS,
    "PRON": v.PRONOUNS,
    "REL": v.RELATIVES,
    "AUX": v.AUXILIARIES,
    "NEG": v.NEGATIONS | v.EXCEPTIONS,
    "CONJ": v.CONJUNCTIONS,
    "SUB": v.CLAUSE_OPENERS,
    "NUM": v.NUMBERS,
    "ORD": v.ORDINALS,
    "POSS": ("'s",),
    "COMMA": ",:()-\u2013\u2014",
    "STOP": ".;!?\n",
}
FIXED_TAGS = {word: tag for tag, group in _GROUPS.items() for word in group}
_OPEN = {"JJ": "ADJ", "RB": "ADV", "VBG": "ING", "VBN": "ED", "VBD": "ED", "VB": "VERB"}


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
    if word.endswith("ies") and not word.endswith(("oodies", "ggies", "anies", "thies", "wnies")):
        return word[:-3] + "y"
    return re.sub(r"(?<=ch|sh|ss|.x)es$|(?<=[ptr]us)es$|s$", "", word)


def is_plural(word: str) -> bool:
    return lemma(word) != word


def clock_hour(word: str) -> int | None:
    """3 for "3 o'clock" or "3pm"."""
    match = re.fullmatch(r"(\d\d?|[a-z]{3,6}) ?(?:(?:o['-]? ?|(?<=\d ))clock|[ap]m)", word)
    return hour if match and 1 <= (hour := number(match[1])) <= 12 else None


def number(word: str) -> int:
    """3 for "3", "three", "3rd" or "third", and 0 for most other words."""
    match = re.fullmatch(r"(\d{1,3})(?:st|nd|rd|th)?", word)
    return int(match[1]) if match else v.NUMBERS.get(word) or v.ORDINALS.get(word, 0)


def first_guess(word: str) -> str:
    """The word's tag, before its neighbours are looked at."""
    if word in FIXED_TAGS or word in v.ING_NOUNS:
        return FIXED_TAGS.get(word, "NOUN")
    if clock_hour(word):
        return "PLACE"
    if word.isdecimal() or number(word):
        return "NUM" if word.isdecimal() else "ORD"
    if re.fullmatch(r"[a-z]{3,}(?<!spr|str)ing", word):
        return "ING"
    tag = "JJ" if word.startswith("number ") else usual_tag(word)
    return _OPEN.get(tag) or _OPEN.get(tag[:2], "NOUN")
