"""A caption that brings in a man and then another man, or a woman, means different boxes."""

from collections.abc import Sequence

from groundling.language import Request, vocabulary
from groundling.methods.ranking import wants_all

NEW_THING = {"a", "an", "one", "another", "other", "second"}
MAX_RIVALS = 8


def rivals(phrases: Sequence[Request]) -> list[list[int]]:
    """For each phrase, the earlier ones that cannot be the same thing."""
    earlier: dict[str, list[int]] = {}
    found = []
    for index, phrase in enumerate(phrases):
        is_single = phrase.name and not phrase.is_request and not wants_all(phrase)
        kind = "person" if phrase.head in vocabulary.PEOPLE else phrase.name
        of_kind = earlier.setdefault(kind, []) if is_single else []
        # "The man" may well be one who came before.
        is_new = not NEW_THING.isdisjoint(phrase.text.lower().split()[:2])
        found.append(of_kind[-MAX_RIVALS:] if is_new else [])
        of_kind.append(index)
    return found
