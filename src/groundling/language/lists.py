"""Cut a text into the things that it lists, and a request into what it asks for and excludes."""

from itertools import groupby, pairwise

from groundling.errors import GroundlingError
from groundling.language import vocabulary as v
from groundling.language.attachment import Reader
from groundling.language.chunks import Chunk, chunk
from groundling.language.framing import without_frame
from groundling.language.lexicon import first_guess, is_plural
from groundling.language.tokens import Token

MAX_LIST_LENGTH = 1_000
_MAX_TOKENS = 60  # of one thing, past which only a full stop ends it
_PLACING = {"the", "either", *v.POSITIONS, *v.PLACE_FILLERS}
_STOPS = frozenset(";.?!\n")
_SEPARATORS = v.CONJUNCTIONS | _STOPS | {",", "-"}


def _names_another(said: list[Token], separators: set[str], chunks: list[Chunk]) -> bool:
    """Whether these chunks name another thing, and do not go on about what has been said."""
    new, opening = chunks[0], chunks[0].tokens[0].tag
    is_clause = separators == {"and"} and any(x.kind in ("AUX", "VERB") for x in chunks[1:2])
    if new.kind != "THING" or is_clause:
        return False
    if separators & _STOPS or len(said) > _MAX_TOKENS or split_exclusions(said)[1]:
        return bool(separators & _STOPS)
    reader = Reader(said, is_request=True)
    target, is_alone = reader.subject.chunk, len(reader.chunks) == 1
    if target.kind != "THING":  # "the red and the blue cup", "left and right giraffe"
        return is_alone and said[0].tag == opening in ("DET", "PLACE", "ORD")
    if reader.between or (first_guess(" ".join(new.words)) == "ADJ" and not is_alone):
        return False
    if new.head in (target.head, "one"):  # but not "the train, the big one"
        return new.head != "one" or not separators <= {",", "-"}
    link = reader.last_link[1] if reader.last_link and reader.chunks[-1].kind != "WHERE" else None
    if new.head in v.CLOTHES | v.BODY_PARTS:  # "man, blue shirt", but "person, safety vest"
        is_told = any(token.tag != "NOUN" for token in said) or v.GRADED & {*new.words}
        wears = target.head in v.ANIMATE | v.GARMENTS and not is_plural(target.noun)
        return not (link or reader.subject.looks or (wears and is_told and opening != "DET"))
    landmark = reader.latest.chunk
    if not link or (new.head in v.PEOPLE and target.head in v.PEOPLE - {landmark.head}):
        return True
    # After a landmark, a new thing opens as the last one did: "the man in a hat and the dog".
    is_parallel = opening == "DET" and new.words[0] == target.words[0]
    rests = link.words.split()[-1] in ("on", "in") and (opening == "DET" or separators == {","})
    return rests or (is_parallel and (new.words[0] != landmark.words[0] or len(chunks) > 2))


def split_list(tokens: list[Token]) -> list[list[Token]]:
    """The tokens of each thing that a text lists: just one, for most texts."""

    def separates(i: int) -> bool:  # not in "orange and white cat"
        neighbours = [token.word for token in tokens[max(i - 1, 0) : i + 2 : 2]]
        joins_colours = tokens[i].word in v.CONJUNCTIONS and v.COLOURS.issuperset(neighbours)
        return tokens[i].word in _SEPARATORS and not joins_colours

    items: list[list[Token]] = []
    separators: list[Token] = []
    for is_separator, group in groupby(range(len(tokens)), separates):
        run = [tokens[i] for i in group]
        if is_separator:
            separators = run
            continue
        phrase = without_frame(run)
        chunks = chunk(phrase, is_request=True)
        if not items or _names_another(items[-1], {token.word for token in separators}, chunks):
            items.append(phrase)
        else:
            items[-1] += separators + run
        if len(items) > MAX_LIST_LENGTH:
            raise GroundlingError(f"The text lists over {MAX_LIST_LENGTH:,} things. Split it up.")
    return items


def up_to(tokens: list[Token], end: int) -> list[Token]:
    """The tokens before `end`, less the words that only lead on to it: "the cups *that are*"."""
    while end and tokens[end - 1].word in (*v.RELATIVES, *v.AUXILIARIES, *_SEPARATORS, "(", "but"):
        end -= 1
    return tokens[:end]


def split_exclusions(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    """What is asked for, and what follows a word such as "except"."""
    is_open = False  # several things are asked for, so "but" and "besides" take some away
    for i, (word, after) in enumerate(pairwise(token.word for token in tokens)):
        # "Animals that are not dogs" and "the cat not on the left" take some away as well.
        names = (first_guess(after) == "NOUN" and is_plural(after)) or after in v.DETERMINERS
        rest = {token.word for token in tokens[i + 2 : i + 8]}
        is_place = after in ("on", "in", "at") and rest and rest <= _PLACING
        denies = word in ("not", "isn't", "aren't") and (names or is_place)
        if denies or word in v.EXCEPTIONS or (is_open and word in ("but", "besides")):
            return up_to(tokens, i), tokens[i + 1 :]
        is_open |= i < 4 and (word in v.UNIVERSALS or is_plural(word))
    return tokens, []
