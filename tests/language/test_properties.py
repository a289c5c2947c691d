import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundling.language import (
    MAX_TEXT_LENGTH,
    find_phrases,
    parse_expression,
    parse_requests,
    phrases_at,
    words,
)
from groundling.language.lexicon import FIXED_TAGS

COMMON = ["the", "of", "and", "on", "left", "man", "'s", ",", "2", "3rd", "add", "holding", "from"]
COMMON += ["find", "which", "is", "except", "not", "red", "one", "closest", "to", "cups", "shirt"]
word_salad = st.lists(st.sampled_from(COMMON) | st.sampled_from(sorted(FIXED_TAGS))).map(" ".join)
texts = (st.text() | word_salad).filter(str.strip)


def check(phrase, source, depth=0):
    assert source[phrase.span[0] : phrase.span[1]] == phrase.text != ""
    assert phrase.triads
    assert all(place.rank >= 1 for place in phrase.places)
    assert depth <= 6
    for relation in phrase.relations:
        assert len(relation.landmarks) in ((1, 2) if relation.kind == "between" else (1,))
        for landmark in relation.landmarks:
            check(landmark, source, depth + 1)
    for attribute in phrase.attributes:
        assert attribute.values[0] in attribute.template.format(attribute.values[0])
        assert not set(attribute.values) & set(attribute.alternatives)
    for exclusion in phrase.exclusions:
        check(exclusion, source, depth + 1)


@given(texts)
def test_any_text_parses_and_spans_slice_back(text):
    whole = parse_expression(text)
    assert whole.text == text
    for phrase in [whole, *find_phrases(text)]:
        check(phrase, text)
    assert all(0 <= start < end <= len(text) for _, (start, end) in words(text))


@given(word_salad.filter(str.strip))
def test_a_lists_things_are_in_order_and_apart(text):
    requests = parse_requests(text)
    for request in requests:
        check(request, text)
    assert all(a.span[1] <= b.span[0] for a, b in pairwise(requests))


@given(texts, st.data())
def test_any_span_with_words_parses(text, data):
    start = data.draw(st.sampled_from([i for i, letter in enumerate(text) if letter.strip()]))
    end = data.draw(st.integers(start + 1, len(text)))
    phrase = phrases_at(text, [(start, end)])[0]
    assert phrase.span == (start, end)
    check(phrase, text)


@pytest.mark.parametrize(
    "unit", ["cup of ", "man next to a ", "dog's ", "left ", "9", "a-", "but not "]
)
def test_the_longest_texts_parse_with_bounded_nesting(unit):
    text = unit * (MAX_TEXT_LENGTH // len(unit))
    check(parse_expression(text), text)


def test_parsing_imports_nothing_heavy():
    code = (
        "import sys; from groundling.language import parse_expression as parse; parse('left mug');"
        "assert not {'textblob', 'nltk', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
