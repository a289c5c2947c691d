"""What to ask of each picture."""

from collections.abc import Sequence
from dataclasses import dataclass

from groundling.classes import ClassList
from groundling.language.mentions import Mention


@dataclass(frozen=True)
class Question:
    """One thing to look for in a picture."""

    text: str  # what the model is asked
    name: str  # what its boxes are called: the first text of its class
    is_mentioned: bool = False
    count: int | None = None  # how many the caption speaks of, if it says


def questions_for(classes: ClassList, captions: Sequence[Sequence[Mention]]) -> list[Question]:
    """Every class, and what a picture's captions say of it."""
    counts = classes.mentioned(captions)
    # A class goes by its first text, so that a new name for it changes no question.
    first = {name: text for text, name in reversed(classes.names.items())}
    return [
        Question(text, first[name], text in counts, counts.get(text))
        for text, name in classes.names.items()
    ]
