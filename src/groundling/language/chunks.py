"""Group tagged tokens into noun phrases, place phrases and the words between them."""

from dataclasses import dataclass

from groundling.language import vocabulary as v
from groundling.language.lexicon import is_plural, lemma
from groundling.language.tags import FIXED_TAGS
from groundling.language.tokens import Token

_MAX_TOKENS = 16  # in one chunk, so that a heap of nouns cannot make one huge phrase
_OPENERS = ("DET", "NUM", "ORD", "ADJ", "NOUN", "PLACE")
# In a run-on list, these finish a name ("olive *oil*"), start one ("*soy* milk") or stand alone.
_NAME_ENDERS = v.word_set("""oil sauce powder juice paste stock broth seed leaf flake starch vinegar
    breast thigh wing crumb mixture slice piece ball ring cheese cream yolk zest extract sheet pan
    dish processor bowl bean sprout wrapper cube strip fillet mix batter dough wine syrup noodle
    tray pot board paper towel wrap bun patty chop shell""")
_NAME_STARTERS = v.word_set("""soy sesame olive sea bell cayenne vegetable coconut peanut spring
    oyster chili chilli curry bay ground parmesan mozzarella""")
_NEVER_MODIFIERS = v.word_set("salt oil sauce sugar flour water butter powder juice paste vinegar")
_OWNERS = v.word_set("man woman guy person girl boy lady dude")


@dataclass(slots=True)
class Chunk:
    """Tokens first to last, exclusive. `kind` is THING, WHERE, LOOK (adjectives), or a tag."""

    kind: str
    first: int
    last: int
    tokens: list[Token]

    @property
    def words(self) -> list[str]:
        return [token.word for token in self.tokens]

    @property
    def noun(self) -> str:
        """The last noun, as written."""
        return next((t.word for t in reversed(self.tokens) if t.tag == "NOUN"), "")

    @property
    def head(self) -> str:
        return lemma(self.noun.rpartition(" ")[2])


def _is_place_word(token: Token) -> bool:
    return token.tag in ("DET", "PLACE", "ORD") or token.word in v.PLACE_FILLERS


def _is_list_break(last: Token, token: Token, following: list[Token]) -> bool:
    """Whether two nouns of an instruction are separate items: "add flour | corn starch | salt"."""
    if is_plural(last.word) or last.word in _NEVER_MODIFIERS:
        return lemma(token.word) not in ("mixture", "pan", "bowl", "pot")
    if lemma(token.word) in _NAME_ENDERS or last.word in _NAME_STARTERS:
        return False
    tags = [after.tag for after in following]
    return tags[:1] in (["NOUN"], ["ADJ"]) or (tags[:1] == ["CONJ"] and tags[1:] != ["VERB"])


def _continues(run: list[Token], token: Token, following: list[Token], in_list: bool) -> bool:
    """Whether a token belongs to the noun phrase under way."""
    last = run[-1]
    next_tag = following[0].tag if following else "STOP"
    if token.word in v.PLACE_FILLERS and last.tag in ("PLACE", "DET", "ORD"):
        return True
    compares = token.word in v.NEARER | v.FARTHER and next_tag == "PREP"
    if compares and last.tag != "DET" and following[0].word.endswith(("to", "from")):
        return False  # "back row | closest to the door"
    if last.word == "half" and token.tag == "DET":
        return True
    if last.tag == "NOUN" and not all(map(_is_place_word, run)):
        if token.tag == "ADJ":  # "snow covered hill", but "man | red shirt"
            joins = token.word.endswith("ed") and token.word not in (*v.COLOURS, "striped")
            return joins and not in_list and next_tag == "NOUN" and last.word not in v.PEOPLE
        if token.tag != "NOUN":
            return False
        if last.word in _OWNERS:  # "man | baseball cap", but "woman skier"
            return lemma(token.word) in v.PEOPLE | v.BODY_PARTS
        return not (
            in_list and run[0].word not in ("a", "an") and _is_list_break(last, token, following)
        )
    if token.tag in ("CONJ", "COMMA"):  # "black and white dog"
        return (
            last.tag == "ADJ"
            and next_tag in ("ADJ", "CONJ")
            and token.word in ("and", "or", "&", ",")
        )
    if token.tag == "ADV":
        return last.tag in ("DET", "ADJ") and next_tag in ("ADJ", "PLACE")
    if token.tag == "DET":
        return last.word == "all" or token.word == "few"
    if token.tag == "PLACE" and last.tag == "ADJ":
        return next_tag in ("NOUN", "ADJ", "PLACE") and (len(run) > 1 or next_tag != "PLACE")
    return token.tag in _OPENERS


def _kind(run: list[Token]) -> str:
    if all(map(_is_place_word, run)) and any(t.tag in ("PLACE", "ORD") for t in run):
        return "WHERE"
    if any(token.tag == "NOUN" for token in run):
        return "THING"
    return "LOOK" if any(t.tag in ("ADJ", "NUM") for t in run) else "ADV"


def _promote_last_adjective(run: list[Token]) -> None:
    """After "a", the last word names a thing whatever the lexicon says: "a marine", "a mobile"."""
    last = run[-1]
    describes = last.word in FIXED_TAGS or " " in last.word or last.word.endswith(("ed", "est"))
    if run[0].word in ("a", "an", "the") and last.tag == "ADJ" and not describes:
        last.tag = "NOUN"


def _place_prefix(run: list[Token], earlier: list[Chunk]) -> int:
    """Length of a leading place that belongs to an earlier thing: "man on *left* blue shirt"."""
    length = next((i for i, token in enumerate(run) if not _is_place_word(token)), 0)
    if not earlier or not any(token.tag == "PLACE" for token in run[:length]):
        return 0
    before, rest = earlier[-1], run[length:]
    if before.kind in ("THING", "WHERE", "LOOK") and run[0].tag != "DET":
        return length
    if before.words == ["from"] and any(t.tag == "ORD" for c in earlier[-3:] for t in c.tokens):
        return length  # "second from *left* suitcase"
    # "On the left table" is one phrase, but nobody is on a shirt.
    noun = lemma(rest[-1].word)
    personal = noun in v.CLOTHES or noun in v.PEOPLE or noun == "hair"
    terse = rest[0].tag == "ADJ" and (run[0].tag != "DET" or rest[-1].tag != "NOUN")
    return length if before.words[0] in ("on", "in", "at") and (personal or terse) else 0


def chunk(tokens: list[Token]) -> list[Chunk]:
    chunks: list[Chunk] = []
    i, in_list, is_first = 0, False, True
    while i < len(tokens):
        token = tokens[i]
        if is_first and token.tag not in ("ADV", "SUB", "ADJ"):
            in_list, is_first = token.tag == "VERB" and token.word in v.INSTRUCTIONS, False
        is_first |= token.tag == "STOP"
        run = [token]
        qualifies = token.word.endswith("ly") and [t.tag for t in tokens[i + 1 : i + 2]] == ["ADJ"]
        if token.tag not in _OPENERS and not (token.tag == "ADV" and qualifies):
            chunks.append(Chunk(token.tag, i, i + 1, run))
            i += 1
            continue
        while len(run) < _MAX_TOKENS and (end := i + len(run)) < len(tokens):
            if not _continues(run, tokens[end], tokens[end + 1 : end + 3], in_list):
                break
            run.append(tokens[end])
        run = run[: _place_prefix(run, chunks) or None]
        _promote_last_adjective(run)
        chunks.append(Chunk(_kind(run), i, i + len(run), run))
        i += len(run)
    return _join_partitives(chunks)


def _join_partitives(chunks: list[Chunk]) -> list[Chunk]:
    """Make one chunk of "a group of people", "a slice of pizza" or "the back of a chair"."""
    joined: list[Chunk] = []
    for current in chunks:
        joined.append(current)
        if len(joined) < 3 or current.kind != "THING" or joined[-2].words != ["of"]:
            continue
        part, before = joined[-3], joined[-4].kind if len(joined) > 3 else "STOP"
        if part.kind in ("WHERE", "LOOK") and before == "STOP" and is_plural(current.noun):
            joins = part.words[-1] not in ("left", "right")  # "the larger of the two dogs"
        elif part.kind == "WHERE":
            # "Left of the jar" and "at the top of the hill" are relations.
            sided = part.words[-1] in ("left", "right")
            joins = before == "STOP" and not sided and current.head not in (*v.PICTURES, "screen")
        else:
            counts = part.words[-1] in ("all", "any", "some", "both", "each", *v.NUMBERS)
            joins = counts or part.head in v.GROUPS or part.head in v.PORTIONS
        tokens = [token for piece in joined[-3:] for token in piece.tokens]
        if joins and len(tokens) <= _MAX_TOKENS:
            joined[-3:] = [Chunk("THING", part.first, current.last, tokens)]
    return joined
