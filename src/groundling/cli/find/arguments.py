"""Which of `find`'s arguments are files, and which files they stand for."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from groundling import batches
from groundling.errors import GroundlingError, UnreadableError
from groundling.media.addresses import is_address
from groundling.media.clips import MEDIA_SUFFIXES
from groundling.progress import say


def split_arguments(arguments: list[str], needs_text: bool = True) -> tuple[list[str], list[str]]:
    """The names of files, and the texts that follow them. The first argument is always a name."""
    count = 1 + max((i for i, each in enumerate(arguments) if _is_path(each)), default=0)
    # A plain word may name a folder by chance, so it is a text unless another text follows.
    end = count
    while end < len(arguments) and _holds_files(arguments[end]):
        end += 1
    if count < end and (end < len(arguments) or not needs_text):
        if not batches.is_folder(arguments[0]):
            word = arguments[count]
            say(f"Taking {word!r} for the folder. To search for it, write '{word}.' with a stop.")
        count = end
    return arguments[:count], arguments[count:]


def parse_example(argument: str) -> tuple[str, list[float]]:
    """The photo and the box of `--like`. A name may have colons of its own, as in C:/a.jpg."""
    name, _, box = argument.rpartition(":")
    with suppress(ValueError):
        if name and len(edges := list(map(float, box.strip(" []()").split(",")))) == 4:
            return name, edges
    raise GroundlingError(f"--like takes PHOTO:X1,Y1,X2,Y2, not {argument!r}.")


def _is_path(argument: str) -> bool:
    """Whether nobody would mean this as a text. A mistyped file name is not one either."""
    suffix = Path(argument).suffix.lower()
    if batches.exists(argument):
        return "/" in argument or os.sep in argument or bool(suffix)
    return (
        is_address(argument)
        or suffix in MEDIA_SUFFIXES
        or argument.endswith(("/", "/*", os.sep))
        or ("*" in argument and _holds_files(argument))
    )


def _holds_files(argument: str) -> bool:
    return (batches.is_folder(argument) or "*" in argument) and any(batches.files_in(argument))


class InputFiles:
    """The files to search, and a count of those that could not be read."""

    def __init__(
        self, names: list[str], leave_out: Sequence[Path | None] = (), expand: bool = True
    ) -> None:
        """Files under the folders `leave_out` are this command's earlier output, and not input."""
        self.failures, self.are_several = 0, len(names) > 1
        outputs = [folder.absolute() for folder in leave_out if folder and folder.is_dir()]
        self.files: list[str] = []
        for name in names:
            # An output folder that holds the very name is where the user keeps the photos.
            within = [out for out in outputs if not Path(name).absolute().is_relative_to(out)]
            for file in batches.expand([name], self.skip) if expand else [name]:
                self.are_several |= file != name
                if not any(map(Path(file).absolute().is_relative_to, within)):
                    self.files.append(str(file))

    def skip(self, error: UnreadableError) -> None:
        """Among several, a bad file is named and the rest goes on."""
        if not self.are_several:
            raise error
        self.failures += 1
        say(str(error))

    def raise_if_skipped(self) -> None:
        if self.failures:
            count = "One file" if self.failures == 1 else f"{self.failures:,} files"
            raise GroundlingError(f"{count} could not be read. The rest are done.")
