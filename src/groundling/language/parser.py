"""From text to phrases: tokenize, tag, chunk, attach, then describe each thing."""

from collections.abc import Iterable
from dataclasses import replace

from groundling.errors import GroundlingError
from groundling.language import vocabulary as v
from groundling.language.attachment import Reader, Thing
from groundling.language.chunks import Chunk, chunk
from groundling.language.lexicon import lemma
from groundling.language.phrase import Phrase, Relation, Span
from groundling.language.places import read_places
from groundling.language.tagging import tag
from groundling.language.tokens import Token, tokenize
from groundling.language.triads import build_triads

MAX_TEXT_LENGTH = 100_000
_MAX_DESCRIPTION = 30  # tokens; text encoders read little more


def _join(tokens: Iterable[Token]) -> str:
    text = " ".join(token.word for token in tokens if token.tag != "STOP")
    return text.replace(" 's", "'s").replace(" ,", ",").strip(" ,:-")


def _own_tokens(chunk: Chunk) -> list[Token]:
    """A chunk's words without its article, count and places."""
    words = chunk.words
    cut = words.index("of") if "of" in words else len(words)
    own = []
    for i, token in enumerate(chunk.tokens):
        is_region = i == cut - 1 and cut < len(words) and token.tag != "NUM"  # "*back* of a chair"
        placing = token.tag in ("DET", "NUM", "ORD", "PLACE") or (
            token.word in v.PLACE_FILLERS
            and i + 1 < len(words)
            and (token.tag == "ADV" or i > 0 and chunk.tokens[i - 1].tag == "PLACE")
        )
        if is_region or (i > cut and own) or not (placing or i == cut):
            own.append(token)
        elif i == cut and own:
            own.append(token)
    return own


def _name(tokens: list[Token], head: str) -> str:
    """The class name: "sheep dog" for "big brown sheep dogs"."""
    words: list[str] = []
    for token in tokens:
        if token.word == "of" or (head in v.PEOPLE and lemma(token.word) in v.CLOTHES | {"hair"}):
            words = []  # "group of people", "blue shirt guy"
        elif token.tag == "NOUN" or (
            token.tag == "ADJ"
            and not (
                token.word in v.SIZES
                or token.word == "other"
                or v.COLOURS.issuperset(token.word.split("-"))
            )
        ):
            words += token.word.split()
    return " ".join([*words[:-1], head]) if head else ""


def _count(tokens: list[Token]) -> int | None:
    """The number before a noun. One after it is a label: "player 7"."""
    for token in tokens[:3]:
        if token.tag == "NUM" and len(token.word) <= 9:
            return v.NUMBERS.get(token.word) or int(token.word)
    return None


class _Parse:
    """One text, read once."""

    def __init__(self, text: str, is_request: bool) -> None:
        if not text.strip():
            raise GroundlingError("The text is empty. Say what to find, such as 'the red mug'.")
        if len(text) > MAX_TEXT_LENGTH:
            raise GroundlingError(
                f"The text has {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}. "
                "Split it into shorter texts."
            )
        self.text, self.tokens = text, tokenize(text)
        tag(self.tokens, is_request)
        if all(t.tag in ("ADJ", "ING", "ED", "VERB", "ADV") for t in self.tokens) and self.tokens:
            last = self.tokens[-1]  # a bare class name, whatever the lexicon says: "submersible"
            if not any(
                last.word in known for known in (v.COLOURS, v.SIZES, v.PATTERNS, v.ADVERBS)
            ) and not last.word.endswith(("ing", "ed", "est")):
                last.tag = "NOUN"
        self.reader = Reader(chunk(self.tokens), is_request)

    def describe(self, first: int, last: int) -> str:
        denied = self.reader.denied
        return _join(self.tokens[i] for i in range(first, last) if i not in denied)

    def phrase(self, thing: Thing) -> Phrase:
        core = thing.chunk or Chunk("LOOK", thing.first, thing.first, [])
        tokens, own, head = core.tokens, _own_tokens(core), core.head
        if core.noun in v.STAND_INS and core.noun.startswith("one"):
            head, own = "", [token for token in own if token.word != core.noun]
        if core.noun == "glasses" and {"wine", "drinking", "beer", "shot"} & set(core.words):
            head = "glass"

        # "With left hand raised" says which hand, not where in the picture it is.
        words = core.words
        placing = [] if thing.is_part and head in v.BODY_PARTS else tokens
        if "of" in words and words[words.index("of") - 1] in v.POSITIONS:
            cut = words.index("of")
            placing = tokens[: cut - 1] + tokens[cut:]
        places = read_places([placing, *thing.places])
        relations = tuple(
            Relation(link.words, link.kind, tuple(map(self.phrase, link.landmarks)), link.negated)
            for link in thing.links
        )
        adjectives = [t.word for t in [*own, *thing.looks] if t.tag == "ADJ" and t.word != "other"]
        name, count = _name(own, head), _count(tokens)
        noun = core.noun.rpartition(" ")[2]
        portion = "of" in words and lemma(words[words.index("of") - 1])
        plural = bool(head) and (noun != head or (portion in v.GROUPS and head not in v.PAIRED))
        if count and count > 1 and not plural and tokens[0].tag != "NUM":
            count = None  # "the 747 jet"
        plural = plural or (count or 0) > 1 or bool(v.PLURAL_DETERMINERS.intersection(words))
        if words[:2] == ["one", "of"]:
            plural = False
        span = (tokens[0].start, tokens[-1].end) if tokens else (0, 0)
        first = max(thing.first, core.first - _MAX_DESCRIPTION // 3)
        if core.first in self.reader.denied:
            description = _join(tokens)
        else:
            description = self.describe(first, min(thing.last, first + _MAX_DESCRIPTION))
        return Phrase(
            text=self.text[span[0] : span[1]],
            span=span,
            head=head,
            name=name,
            subject=_join([*own, *thing.looks[:_MAX_DESCRIPTION]]),
            description=description,
            plural=plural,
            bare=bool(head)
            and not (places or relations or thing.looks)
            and len(name.split()) == len(" ".join(words).split()),
            count=count,
            places=places,
            relations=relations,
            triads=build_triads(head, adjectives[:_MAX_DESCRIPTION], places, relations),
        )


def parse_expression(text: str) -> Phrase:
    """Read the whole text as one request, such as "the mug to the left of the laptop"."""
    parse = _Parse(text, is_request=True)
    phrase = parse.phrase(parse.reader.subject)
    description = parse.describe(0, len(parse.tokens))
    core = parse.reader.subject.chunk
    alone = core is not None and description == _join(core.tokens)
    return replace(
        phrase, text=text, span=(0, len(text)), description=description, bare=phrase.bare and alone
    )


def find_phrases(caption: str) -> list[Phrase]:
    """Every noun phrase of a caption that could get a box, in order."""
    parse = _Parse(caption, is_request=False)
    phrases = map(parse.phrase, parse.reader.things)
    return [phrase for phrase in phrases if phrase.head and phrase.head not in v.MEASURES]


def phrases_at(caption: str, spans: Iterable[Span]) -> list[Phrase]:
    """The caller's own phrases. One that ends where a found phrase ends gets its context."""
    found = {phrase.span[1]: phrase for phrase in find_phrases(caption)}
    phrases = []
    for start, end in spans:
        if not 0 <= start < end <= len(caption) or caption[start:end].isspace():
            raise GroundlingError(
                f"The span [{start}, {end}] holds no words of its {len(caption)}-character caption."
            )
        text = caption[start:end]
        match = found.get(start + len(text.rstrip()))
        if match is None or start < match.span[0] - len(text) + len(text.lstrip()):
            match = parse_expression(text)
        phrases.append(replace(match, text=text, span=(start, end)))
    return phrases


def phrase_at(caption: str, span: Span) -> Phrase:
    """The phrase at `caption[start:end]`. For several spans, `phrases_at` parses only once."""
    return phrases_at(caption, [span])[0]
