"""What adjectives and participles claim of a thing, and what would contradict them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise

from groundling.language import vocabulary as v
from groundling.language.request import Attribute
from groundling.language.tokens import EDGE, Token

_NO_ATTRIBUTES = {*v.SIZES, *v.POINTERS} | v.word_set("""wearing dressed holding held colored
    coloured showing shown seen visible getting coming taken""")
_IMPLIED = (
    (v.WOMEN, "gender", ("woman", "girl"), ("man", "boy")),
    (v.MEN, "gender", ("man", "boy"), ("woman", "girl")),
    (v.CHILDREN, "age", ("child", "baby"), ("adult",)),
    (("adult",), "age", ("adult",), ("child", "baby")),
)


@lru_cache(maxsize=4096)
def _scale(term: str) -> tuple[str, list[str], list[str]]:
    """A term's family, the basic values that it means or lies between, and all of the basics."""
    for family, scales in v.SCALES.items():
        for scale in scales.split(";"):
            groups = [group.split() for group in scale.split(",")]
            if meant := [group[0] for group in groups if term.rpartition(" ")[2] in group]:
                return family, meant, [group[0] for group in groups]
    return "", [], []


def _terms(run: Sequence[Token]) -> Iterator[str]:
    """The run's describing words, with "dark blue" as one term."""
    shade = ""
    for token, following in pairwise([*run, EDGE]):
        describes = token.word in v.GRADED or token.tag in ("ADJ", "ING", "ED")
        if token.word in v.SHADES and following.word in v.COLOURS - v.TONES:
            shade = f"{token.word} "
        elif describes and token.word not in _NO_ATTRIBUTES:
            yield shade + token.word
            shade = ""


def read_attributes(runs: list[list[Token]], kind: str, is_person: bool) -> Iterator[Attribute]:
    """Those that the head implies, then those of each run of words, such as "not in red"."""
    head = kind.rpartition(" ")[2]
    for nouns, family, values, alternatives in _IMPLIED:
        if is_person and head in nouns:
            words = f"{values[0]}, not {alternatives[0]}"
            yield Attribute(words, family, values, alternatives, "{}")
    for run in runs:
        negated = any(token.tag == "NEG" or token.word == "non" for token in run)
        lead = [token.word for token in run if token.tag == "PREP" or token.word == "wearing"]
        # "Black and white" is one claim, of which either colour suffices. "Old rusty" is two.
        groups = groupby(_terms(run), lambda term: _scale(term)[0] == "colour" or term)
        claims, conjunction = [list(group) for _, group in groups], " and "
        if any(token.word == "or" for token in run):
            claims, conjunction = [list(_terms(run))][: len(claims)], " or "
        for terms in claims:
            scales = [_scale("elderly" if is_person and x == "old" else x) for x in terms]
            if is_person and not lead and not v.COMPLEXIONS.isdisjoint(terms):
                scales = [_scale("")]  # "the white player" may mean a kit or a complexion
            family, _, basics = scales[-1]
            meant = [each for _, each, _ in scales if each]
            is_worn = "wearing" in lead or (is_person and (lead or family in ("colour", "pattern")))
            yield Attribute(
                words=" ".join([*["not"] * negated, *lead, conjunction.join(terms)]),
                family=family,
                values=tuple(dict.fromkeys(terms + [each[0] for each in meant])),
                alternatives=tuple(x for x in basics if not any(x in each for each in meant)),
                template="person wearing {}" if is_worn else "{} " + (kind or "object"),
                negated=negated,
            )
