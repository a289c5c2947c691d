"""Cut a text into the things that it lists, and a request into what it asks for and excludes."""

from dataclasses import dataclass, field
from itertools import groupby, pairwise

from groundling.errors import GroundlingError
from groundling.language import vocabulary as v
from groundling.language.chunks import Chunk, chunk
from groundling.language.framing import without_frame
from groundling.language.lexicon import is_plural
from groundling.language.request import Span
from groundling.language.tags import first_guess
from groundling.language.tokens import Token

MAX_LIST_LENGTH = 1_000
_STOPS = frozenset(";.?!\n")
_SEPARATORS = v.CONJUNCTIONS | _STOPS | {",", "-"}
_BINDING = ("except", "between")  # the "and" after these is theirs


@dataclass(slots=True)
class Item:
    """One thing of a list, and what has been said of it so far."""

    tokens: list[Token]
    borrowed: list[Token] = field(default_factory=list)  # "cup", in "*the red* and the blue cup"
    target: Chunk | None = None
    landmark: Chunk | None = None  # the latest, unless a place has followed it
    link: str = ""  # the kind of relation to that landmark, or "except"

    @property
    def span(self) -> Span:
        return self.tokens[0].start, self.tokens[-1].end

    def read(self, chunks: list[Chunk]) -> None:
        for each in chunks:
            word = each.words[0]
            if each.kind == "THING" and not (self.target or self.link):
                self.target = each
            elif each.kind in ("THING", "WHERE") or (each.kind == "LOOK" and self.link == "has"):
                self.landmark = None if each.kind == "WHERE" else each
            elif word in v.EXCEPTIONS or word == "but":
                self.link = "except"
            elif each.kind in ("PREP", "VERB", "ING", "NEG") and self.link not in _BINDING:
                self.link = v.PREPOSITIONS.get(word) or v.VERB_KINDS.get(word, "other")

    def ends_before(self, separators: set[str], chunks: list[Chunk]) -> bool:
        """Whether these chunks name another thing, and do not go on about this one."""
        target, landmark, new = self.target, self.landmark, chunks[0]
        opening = new.tokens[0].tag
        is_look = self.link and not new.words[1:] and first_guess(new.noun) == "ADJ"
        is_clause = separators == {"and"} and any(x.kind in ("AUX", "VERB") for x in chunks[1:2])
        if new.kind != "THING" or is_look or is_clause:
            return False
        if not target:  # "the red and the blue cup", "left and right giraffe"
            if self.tokens[0].tag == opening in ("DET", "PLACE", "ORD") and not self.link:
                self.borrowed = [token for token in new.tokens if token.tag == "NOUN"]
            return bool(self.borrowed)
        if self.tokens[-1].word in v.STAPLES and separators == {"and"} and new.head in v.CONTAINERS:
            self.borrowed = new.tokens[1:][-1:] if opening == "NOUN" else []  # "salt [shakers] and"
        if separators & _STOPS or self.link in _BINDING:
            self.link = "near" if self.link == "between" else self.link
            return bool(separators & _STOPS)
        if new.head in (target.head, "one"):  # but not "the train, the big one"
            return new.head != "one" or separators != {","}
        if new.head in v.CLOTHES | v.BODY_PARTS:  # "man, blue shirt", but "person, helmet"
            is_terse = opening != "DET" and len(self.tokens) + len(new.tokens) + len(chunks) > 3
            wears = target.head in v.ANIMATE | v.GARMENTS and not is_plural(target.noun)
            return not (landmark or (wears and is_terse))
        if not landmark or (new.head in v.PEOPLE and target.head in v.PEOPLE - {landmark.head}):
            return True
        # After a landmark, a new thing opens as the last one did: "the man in a hat and the dog".
        is_parallel = opening == "DET" and new.words[0] == target.words[0]
        rests = self.link in ("on", "inside") and (opening == "DET" or separators == {","})
        return rests or (is_parallel and (new.words[0] != landmark.words[0] or len(chunks) > 2))


def split_list(tokens: list[Token]) -> list[Item]:
    """The things that a text lists: just one, for most texts."""

    def separates(i: int) -> bool:  # not in "orange and white cat"
        neighbours = [token.word for token in tokens[max(i - 1, 0) : i + 2 : 2]]
        joins_colours = tokens[i].word in v.CONJUNCTIONS and v.COLOURS.issuperset(neighbours)
        return tokens[i].word in _SEPARATORS and not joins_colours

    items: list[Item] = []
    separators: list[Token] = []
    for is_separator, group in groupby(range(len(tokens)), separates):
        run = [tokens[i] for i in group]
        if is_separator:
            separators = run
            continue
        phrase = without_frame(run)
        chunks = chunk(phrase, is_request=True)
        if not items or items[-1].ends_before({token.word for token in separators}, chunks):
            items.append(Item(phrase))
        else:
            items[-1].tokens += separators + run
        items[-1].read(chunks)
        if len(items) > MAX_LIST_LENGTH:
            raise GroundlingError(f"The text lists over {MAX_LIST_LENGTH:,} things. Split it up.")
    return items


def split_exclusions(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    """What is asked for, and what follows a word such as "except"."""
    is_open = False  # several things are asked for, so "but" and "besides" take some away
    for i, (word, after) in enumerate(pairwise(token.word for token in tokens)):
        names = (first_guess(after) == "NOUN" and is_plural(after)) or after in v.DETERMINERS
        denies = names and word in ("not", "isn't", "aren't")  # "animals that are not dogs"
        if denies or word in v.EXCEPTIONS or (is_open and word in ("but", "besides")):
            asked = tokens[:i]
            while asked and asked[-1].word in (*v.RELATIVES, *v.AUXILIARIES, *_SEPARATORS, "("):
                asked.pop()
            return asked, tokens[i + 1 :]
        is_open |= i < 4 and (word in v.UNIVERSALS or is_plural(word))
    return tokens, []
