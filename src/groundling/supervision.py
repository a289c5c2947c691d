"""What is known of a photo's things. Captions and people's boxes both come down to this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from groundling.boxes import Box


@dataclass(frozen=True)
class Supervision:
    """All that is known of one name in one photo.

    "Two ships" is `at_least=2, at_most=2`, "ships" is `at_least=2`, and "no ship" is `at_most=0`.
    Boxes are xyxy pixels of the photo as it is displayed.
    """

    name: str  # as one would ask for it: "red blood cell"
    at_least: int = 0
    at_most: int | None = None
    boxes: tuple[Box, ...] = ()  # each is one
    rejected: tuple[Box, ...] = ()  # none is one

    @classmethod
    def complete(cls, name: str, boxes: tuple[Box, ...]) -> "Supervision":
        """These boxes are all that there are. With none, the name is not in the photo."""
        return cls(name, len(boxes), len(boxes), boxes)

    @property
    def is_complete(self) -> bool:
        """Whether every instance has a box, so that whatever has none is something else."""
        return self.at_most == len(self.boxes)

    @property
    def is_present(self) -> bool:
        return bool(self.at_least or self.boxes)


@dataclass(frozen=True)
class SupervisedPhoto:
    """A photo or a stretch of clip, to learn names from."""

    read: Callable[[], tuple[Sequence[Any], Any]]  # its frames, and any given candidates
    known: Sequence[Supervision]  # what its captions say, and then what people have boxed
    group: str
    has_captions: bool  # so that their silence on a name means something


_BOX = "or box it in a few and pass --boxes."
# Whether the name was learned, and what to tell the user.
VERDICTS = {
    "boxes": (True, "Learned from boxes."),
    "captions": (True, "Learned from captions."),
    "synonym": (True, "Another word for {same_as}."),
    "guessed": (
        True,
        "Unproven: nearly every photo has it, so it was taken for what the other names leave. "
        f"Add photos without it, {_BOX}",
    ),
    "known": (False, "Left as it was: the model told its photos apart about as well before."),
    "conditions": (False, "Left as it was: only --boxes can teach a name with a relation in it."),
    "rare": (False, f"Not learned: too few photos to prove it. Add more that have it, {_BOX}"),
    "surplus": (False, "Not learned: commoner names filled the setting max_vocabulary."),
    "everywhere": (
        False,
        f"Not learned: nearly every photo has it. Add photos without it, {_BOX}",
    ),
    "uncounted": (
        False,
        "Not learned: nearly every photo has it, and nothing matched the captions' counts. "
        f"Add photos without it, {_BOX}",
    ),
    "unclear": (
        False,
        "Not learned: nothing told held-out photos that mention it from the others. "
        f"Name it in every photo that has it, {_BOX}",
    ),
}


@dataclass(frozen=True)
class NameOutcome:
    """What training made of one name."""

    name: str
    verdict: str  # a key of VERDICTS
    photos: int  # that have it
    boxes: int = 0
    auc_before: float | None = None  # agreement with held-out captions: 0.5 is chance
    auc_after: float | None = None
    same_as: str | None = None

    @property
    def is_learned(self) -> bool:
        return VERDICTS[self.verdict][0]

    @property
    def advice(self) -> str:
        return VERDICTS[self.verdict][1].format(same_as=self.same_as)
