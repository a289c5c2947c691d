"""The English parser: what a text asks for, where it is and what it is related to."""

# ruff: noqa: F401 (these imports are the package's interface)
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
)
from groundling.language.tokens import words
