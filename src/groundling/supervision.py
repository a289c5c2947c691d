"""What is known of a photo's things. Captions and people's boxes both come down to this."""

from dataclasses import dataclass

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
