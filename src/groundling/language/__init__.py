"""The English parser: what a text asks for, where it is and what it is related to."""

from groundling.language.lexicon import ANYTHING, PERSON, as_caption, lemma
from groundling.language.parser import (
    MAX_TEXT_LENGTH,
    check_english,
    find_phrases,
    parse_expression,
    parse_requests,
    phrases_at,
)
from groundling.language.request import (
    SELF,
    UNKNOWN,
    Attribute,
    Direction,
    Place,
    Relation,
    RelationKind,
    Request,
    Span,
    Triad,
)
from groundling.language.tokens import words

__all__ = [
    "ANYTHING",
    "MAX_TEXT_LENGTH",
    "PERSON",
    "SELF",
    "UNKNOWN",
    "Attribute",
    "Direction",
    "Place",
    "Relation",
    "RelationKind",
    "Request",
    "Span",
    "Triad",
    "as_caption",
    "check_english",
    "find_phrases",
    "lemma",
    "parse_expression",
    "parse_requests",
    "phrases_at",
    "words",
]
