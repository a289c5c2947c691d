"""What adjectives and participles claim of a thing, and what would contradict them."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from groundling.language import vocabulary as v
from groundling.language.request import Attribute
from groundling.language.tokens import Token


def _terms(run: Sequence[Token]) -> Iterator[str]:
    """The run's describing words, with "dark blue" as one term and "blue-green" as two."""
    shade = ""
    for token, following in zip(run, [*(token.word for token in run[1:]), ""], strict=False):
        word = token.word.removeprefix("non-")
        if word in v.SHADES and following in v.COLOURS - v.TONES:
            shade = f"{word} "
        elif v.COLOURS.issuperset(word.split("-")):
            yield from (shade + part for part in word.split("-") if not part.startswith("colo"))
            shade = ""
        elif token.tag != "PREP" and word not in (*v.SIZES, *v.VERB_KINDS, *v.POINTERS, "non"):
            yield from [word] if word in v.SCALES or token.tag in ("ADJ", "ING", "ED") else []


def _scale(term: str) -> v.Scale:
    return v.SCALES.get(term.split()[-1], v.Scale("", (), ()))


def read_attributes(run: Sequence[Token], kind: str) -> Iterator[Attribute]:
    """The attributes in one run of words, such as "red wooden" or "not in black and white"."""
    negated = any(token.tag == "NEG" or token.word.split("-")[0] == "non" for token in run)
    lead = [token.word for token in run if token.tag == "PREP" or token.word in v.VERB_KINDS]
    is_person = kind.rpartition(" ")[2] in v.PEOPLE
    # "Black and white" is one claim, of which either colour suffices. "Old rusty" is two.
    for _, group in groupby(_terms(run), lambda term: _scale(term).family == "colour" or term):
        terms = list(group)
        scales = [_scale(term) for term in terms]
        if is_person and not lead and not v.COMPLEXIONS.isdisjoint(terms):
            scales = [_scale("vague")]  # "the white player" may mean a kit or a complexion
        elif is_person and terms == ["old"]:
            scales = [_scale("elderly")]
        family = scales[0].family
        meant = [basic for scale in scales for basic in scale.meant]
        is_worn = "wearing" in lead or (is_person and (lead or family in ("colour", "pattern")))
        yield Attribute(
            words=" ".join([*["not"] * negated, *lead, " and ".join(terms)]),
            family=family,
            values=tuple(dict.fromkeys(terms + [x for scale in scales for x in scale.meant[:1]])),
            alternatives=tuple(basic for basic in scales[-1].basics if basic not in meant),
            template="person wearing {}" if is_worn else "{} " + (kind or "object"),
            negated=negated,
        )


def implied_attributes(noun: str) -> Iterator[Attribute]:
    """What a word for people says of their gender and age."""
    women, men = ("woman", "girl"), ("man", "boy")
    for nouns, family, values, alternatives in (
        (v.WOMEN, "gender", women, men),
        (v.MEN, "gender", men, women),
        (v.CHILDREN, "age", ("child", "baby"), ("adult",)),
        (("adult", "grownup"), "age", ("adult",), ("child", "baby")),
    ):
        if noun in nouns:
            yield Attribute(noun, family, values, alternatives, "{}")
