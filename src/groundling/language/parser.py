"""From text to phrases: tokenize, tag, chunk, attach, then describe each thing."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from operator import index

from groundling.errors import GroundlingError
from groundling.language.attachment import Reader
from groundling.language.chunks import chunk
from groundling.language.describing import describe, join
from groundling.language.framing import without_frame
from groundling.language.lists import split_exclusions, split_list
from groundling.language.pointing import as_request
from groundling.language.request import Request, Span
from groundling.language.tagging import tag
from groundling.language.tokens import Token, tokenize

MAX_TEXT_LENGTH = 100_000
MAX_LIST_LENGTH = 1_000


def _check(text: str) -> None:
    if not isinstance(text, str):
        raise GroundlingError(f"A text is one string, not a {type(text).__name__}.")
    if not text.strip():
        raise GroundlingError("The text is empty. Say what to find, such as 'the red mug'.")
    if len(text) > MAX_TEXT_LENGTH:
        raise GroundlingError(
            f"The text has {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}. "
            "Split it into shorter texts."
        )


def check_english(text: str) -> None:
    """Refuse a text that is mostly in another script, since any answer to it would be a guess."""
    _check(text)
    is_latin = ["LATIN" in unicodedata.name(letter, "") for letter in text if letter.isalpha()]
    if sum(is_latin) < len(is_latin) / 2:
        raise GroundlingError("groundling reads English. Write the text in English.")


def _read(tokens: list[Token], is_request: bool) -> Reader:
    tag(tokens, is_request)
    return Reader(chunk(tokens), is_request)


def _parse(tokens: list[Token], source: str, span: Span, like: str = "") -> Request:
    """Read these tokens of `source` by themselves. With no noun, they take the kind `like`."""
    text = source[span[0] : span[1]]
    reader = _read(tokens, is_request=True)
    request = describe(reader.subject, source, tokens, reader.denied, like)
    description = join(token for i, token in enumerate(tokens) if i not in reader.denied)
    return replace(
        request,
        text=text,
        span=span,
        description=description if tokens else text.strip().lower(),
        bare=request.bare and description == request.subject,
    )


def _parse_request(tokens: list[Token], source: str, span: Span, like: str = "") -> Request:
    asked, excluded = split_exclusions(tokens)
    request = _parse(asked, source, span, like)
    if tokens and not asked:
        request = replace(request, description="")
    request = as_request(request, asked)
    exclusions = (
        _parse(item.tokens + item.borrowed, source, item.span, request.kind)
        for item in split_list(excluded, source)
    )
    return replace(request, exclusions=(*request.exclusions, *exclusions))


def _is_sentence(tokens: list[Token]) -> bool:
    """Whether there is a main verb, or more than one sentence."""
    tags = [token.tag for token in tokens]
    main = tags[: tags.index("REL")] if "REL" in tags else tags
    return "VERB" in main or "AUX" in main or "STOP" in tags[:-1]


def parse_expression(text: str) -> Request:
    """Read the whole text as one request, such as "the mug to the left of the laptop"."""
    _check(text)
    return _parse_request(without_frame(tokenize(text)), text, (0, len(text)))


def parse_requests(text: str) -> list[Request]:
    """One request for each thing of a list, such as "cat, dog, person"; else just the one."""
    check_english(text)
    items = list(islice(split_list(without_frame(tokenize(text)), text), MAX_LIST_LENGTH + 1))
    if len(items) > MAX_LIST_LENGTH:
        raise GroundlingError(
            f"The text lists more than {MAX_LIST_LENGTH:,} things. Split it into shorter lists."
        )
    if len(items) < 2:
        return [parse_expression(text)]
    requests: list[Request] = []
    for item in items:
        like = requests[-1].kind if requests else ""  # "the red cup and the blue one"
        requests.append(_parse_request(item.tokens + item.borrowed, text, item.span, like))
    return requests


def find_phrases(caption: str) -> list[Request]:
    """Every noun phrase of a caption that could get a box, in order.

    A caption with no verb of its own is a referring expression, so its target leads: "the woman's
    hat" gives the hat, then the woman. That target may lack a noun, as in "next to the door".
    """
    _check(caption)
    tokens = tokenize(caption)
    reader = _read(tokens, is_request=False)
    things = sorted(
        (thing for thing in reader.things if thing.head not in ("one", "everything")),
        key=lambda thing: thing.chunk.first if thing.chunk else thing.first,
    )
    if reader.things and not _is_sentence(tokens):
        target = reader.things[0]
        while target.owner:
            target = target.owner
        things = [target, *(thing for thing in things if thing is not target)]
    phrases = [describe(thing, caption, tokens, reader.denied) for thing in things]
    return [p if p.text else replace(p, text=caption, span=(0, len(caption))) for p in phrases]


def _checked_span(caption: str, span: Span) -> Span:
    try:
        start, end = map(index, span)
    except (TypeError, ValueError):
        raise GroundlingError(
            f"A span is two whole numbers, start and end, not {span!r}."
        ) from None
    if not 0 <= start < end <= len(caption) or caption[start:end].isspace():
        raise GroundlingError(
            f"The span [{start}, {end}] marks no words in a caption of {len(caption)} characters."
        )
    return start, end


def phrases_at(caption: str, spans: Iterable[Span]) -> list[Request]:
    """The caller's own phrases, with the caption parsed once.

    A span that is a found phrase, or the end of one, gets that phrase's context. Any other is read
    by itself.
    """
    found = {phrase.span[1]: phrase for phrase in find_phrases(caption)}
    phrases = []
    for span in spans:
        start, end = _checked_span(caption, span)
        text = caption[start:end]
        match = found.get(start + len(text.rstrip()))
        if match and match.span[0] <= end - len(text.lstrip()):
            phrases.append(replace(match, text=text, span=(start, end)))
        else:
            tokens = [Token(t.word, t.start + start, t.end + start) for t in tokenize(text)]
            phrases.append(_parse(tokens, caption, (start, end)))
    return phrases


def phrase_at(caption: str, span: Span) -> Request:
    """The phrase at `caption[start:end]`. For several spans, use `phrases_at`."""
    return phrases_at(caption, [span])[0]
