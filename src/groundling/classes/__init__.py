"""Lists of classes: what `--classes` means, and the list that captions give without it."""

from groundling.classes.class_list import Classes, ClassList, are_rivals, class_request, one_line
from groundling.classes.gathering import Gathered, gather_classes

__all__ = [
    "ClassList",
    "Classes",
    "Gathered",
    "are_rivals",
    "class_request",
    "gather_classes",
    "one_line",
]
