"""Static pages that show a run's pictures. Boxes are drawn over the exported images."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from urllib.parse import quote

from groundling.datasets.example import Skipped
from groundling.export.drawing import COLOURS
from groundling.export.formats import File, Names
from groundling.export.pages import render_page
from groundling.export.pictures import Picture

FIRST_PAGE, OTHER_PAGES = "gallery.html", "gallery"
PAGE_LENGTH = 60


def gallery(
    pictures: Iterator[Picture],
    total: int,
    classes: Names,
    image_path: Callable[[Picture], str],
    skipped: Sequence[Skipped],
) -> Iterator[File]:
    """Pages of `total` pictures, in the order given."""
    colours = {name: COLOURS[index % len(COLOURS)] for index, name in enumerate(classes)}
    pages = max(1, math.ceil(total / PAGE_LENGTH))
    for page in range(1, pages + 1):
        # Steps that grow tenfold reach any page of a large run in a few clicks.
        near = {page + sign * 10**power for sign in (-1, 1) for power in range(6)}
        linked = sorted(other for other in {1, page, pages, *near} if 1 <= other <= pages)
        html = render_page(
            "gallery.html",
            root="" if page == 1 else "../",
            pictures=[(each, quote(image_path(each))) for each in islice(pictures, PAGE_LENGTH)],
            colours=colours,
            total=total,
            page=page,
            links=[(other, _page_path(other)) for other in linked] if pages > 1 else [],
            skipped=skipped if page == 1 else [],
        )
        yield _page_path(page), [html]


def _page_path(page: int) -> str:
    return FIRST_PAGE if page == 1 else f"{OTHER_PAGES}/{page}.html"
