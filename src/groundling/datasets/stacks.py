"""Splits a TIFF stack into one source file for each page."""

from dataclasses import replace

from groundling.datasets.example import SourceFile
from groundling.datasets.frames import content
from groundling.errors import GroundlingError
from groundling.media.photos import page_numbers
from groundling.media.tiff import TIFF_SUFFIXES


class Stacks:
    """Counts each TIFF file's pages once."""

    def __init__(self) -> None:
        self._numbers: dict[SourceFile, list[int]] = {}

    def pages(self, source: SourceFile) -> list[SourceFile]:
        """Every page of a stack, or the one that `source.page` names. Else just the source."""
        whole = source if source.page is None else replace(source, page=None)
        if not source.name.lower().endswith(TIFF_SUFFIXES):
            return [whole]
        if whole not in self._numbers:
            self._numbers[whole] = page_numbers(content(whole), name=whole.name)
        if not (numbers := self._numbers[whole]):
            return [whole]
        if source.page is not None:
            if source.page not in numbers:
                raise GroundlingError(f"it has no page {source.page}")
            numbers = [source.page]
        return [replace(whole, name=f"{whole.name}/page-{page}", page=page) for page in numbers]
