"""From text to requests: tokenize, tag, chunk, attach, then describe each thing."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import index

from groundling.errors import GroundlingError
from groundling.language.attachment import Reader
from groundling.language.describing import as_request, describe
from groundling.language.framing import without_frame
from groundling.language.lists import split_exclusions, split_list, up_to
from groundling.language.request import Request, Span
from groundling.language.tokens import Token, join, span_of, tokenize
from groundling.language.vocabulary import LACKS

MAX_TEXT_LENGTH = 100_000
_MAX_SHARED = 30  # words of a list's exclusion, which is read again for each of its things
_BREAK = re.compile(r"[\n|]|(?<!\S)\d\d?[.)](?= \w)")  # or the number of an entry: "2. gloves"
_SLASH = re.compile(r"(?<=\w{3})/(?=\w{3})|(?<= )/(?= )")  # but not "w/o"


def _check(text: str) -> None:
    if not isinstance(text, str):
        raise GroundlingError(f"A text is one string, not a {type(text).__name__}.")
    if not text.strip():
        raise GroundlingError("The text is empty. Say what to find, such as 'the red mug'.")
    if len(text) > MAX_TEXT_LENGTH:
        raise GroundlingError(
            f"The text has {len(text):,} characters, past the limit of {MAX_TEXT_LENGTH:,}."
        )


def check_english(text: str) -> None:
    """Refuse a text that is mostly in another script, since any answer to it would be a guess."""
    _check(text)
    is_latin = ["LATIN" in unicodedata.name(letter, "") for letter in text if letter.isalpha()]
    if sum(is_latin) < len(is_latin) / 2:
        raise GroundlingError("groundling reads English, and this text is in another script.")


def _parse(tokens: list[Token], source: str, span: Span, like: str = "") -> Request:
    """Read these tokens of `source` by themselves. With no noun, they take the kind `like`."""
    found = describe(Reader(tokens, is_request=True).subject, source, like)
    # Text encoders read "no hat" as "hat", so the description stops at a negation.
    denials = (i for i, token in enumerate(tokens) if token.tag == "NEG" or token.word in LACKS)
    said, text = join(up_to(tokens, next(denials, len(tokens)))), source[span[0] : span[1]]
    bare = found.bare and said == found.subject
    return replace(found, text=text, span=span, description=said if tokens else text, bare=bare)


def _parse_request(
    tokens: list[Token], source: str, like: str = "", shared: Sequence[Token] = ()
) -> Request:
    """`shared` is an exclusion for the whole list that the request is in."""
    asked, excluded = split_exclusions(tokens)
    found = as_request(_parse(asked, source, span_of(tokens), like))
    others = [_parse(x, source, span_of(x), found.kind) for x in split_list(excluded or [*shared])]
    kind = others[0].kind if others and found.description == "all" else found.kind  # "all but"
    return replace(found, kind=kind, exclusions=tuple(others))


def parse_expression(text: str) -> Request:
    """Read the whole text as one request, such as "the mug to the left of the laptop"."""
    _check(text)
    request = _parse_request(without_frame(tokenize(text)), text)
    return replace(request, text=text, span=(0, len(text)))


def parse_requests(text: str) -> list[Request]:
    """One request for each thing of a list, such as "cat, dog, person"; else just the one."""
    check_english(text)
    punctuated = _BREAK.sub(lambda match: ";" * len(match[0]), _SLASH.sub(",", text))
    items = split_list(without_frame(tokenize(punctuated)))
    if len(items) < 2:
        return [parse_expression(text)]
    # "The blue one" is of the kind before it, and the first thing may share the last one's noun.
    requests = [_parse_request(items[-1], text)]
    shared = split_exclusions(items[-1])[1][:_MAX_SHARED]
    for item in items:
        requests.append(_parse_request(item, text, requests[-1].kind, shared))
    return requests[1:]


def find_phrases(caption: str) -> list[Request]:
    """Every noun phrase of a caption that could get a box, in order.

    A caption with no verb of its own is a referring expression, so its target leads: "the woman's
    hat" gives the hat, then the woman. That target may lack a noun, as in "next to the door".
    """
    _check(caption)
    tokens = tokenize(caption)
    reader, tags = Reader(tokens, is_request=False), [token.tag for token in tokens]
    things = [thing for thing in reader.things if thing.chunk.head not in ("one", "everything")]
    things.sort(key=lambda thing: thing.chunk.tokens[0].start)
    main_clause = tags[: [*tags, "REL"].index("REL")]
    is_sentence = bool({"VERB", "AUX"} & {*main_clause}) or "STOP" in tags[:-1]
    if reader.things and not is_sentence:
        things = [reader.target, *(thing for thing in things if thing is not reader.target)]
    phrases = [replace(describe(thing, caption), in_sentence=is_sentence) for thing in things]
    if phrases and not phrases[0].text:
        whole = (0, len(caption))
        phrases[0] = replace(phrases[0], text=caption, span=whole, description=join(tokens))
    return phrases


def phrases_at(caption: str, spans: Iterable[Span]) -> list[Request]:
    """The caller's own phrases. A span that is a found phrase, or ends one, gets its context."""
    found, phrases = {phrase.span[1]: phrase for phrase in find_phrases(caption)}, []
    for span in spans:
        try:
            start, end = map(index, span)
        except (TypeError, ValueError):
            message = f"A span is two whole numbers, start and end, not {span!r}."
            raise GroundlingError(message) from None
        text = caption[start:end]
        if not 0 <= start < end <= len(caption) or text.isspace():
            raise GroundlingError(f"The span [{start}, {end}] marks no words of the caption.")
        match = found.get(start + len(text.rstrip()))
        if match and match.span[0] <= end - len(text.lstrip()):
            phrases.append(replace(match, text=text, span=(start, end)))
        else:
            tokens = [Token(t.word, t.start + start, t.end + start) for t in tokenize(text)]
            phrases.append(_parse(tokens, caption, (start, end)))
    return phrases
