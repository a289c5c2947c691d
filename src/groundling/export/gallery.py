"""Static pages that show a run's pictures. Boxes are drawn over the exported images."""

import math
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import quote

from groundling.datasets.example import Skipped
from groundling.export.drawing import COLOURS
from groundling.export.formats import File
from groundling.export.pages import render_page
from groundling.export.pictures import Picture

FIRST_PAGE, OTHER_PAGES = "gallery.html", "gallery"
PAGE_LENGTH = 60


def gallery(
    picture_at: Callable[[int], Picture],
    total: int,
    classes: Sequence[str],
    image_path: Callable[[Picture], str],
    skipped: Sequence[Skipped],
) -> Iterator[File]:
    """Pages of `total` pictures, in the order of `picture_at`."""
    colours = {name: COLOURS[index % len(COLOURS)] for index, name in enumerate(classes)}
    pages = max(1, math.ceil(total / PAGE_LENGTH))
    for page in range(1, pages + 1):
        positions = range((page - 1) * PAGE_LENGTH, min(page * PAGE_LENGTH, total))
        # Steps that grow tenfold reach any page of a large run in a few clicks.
        near = {page + sign * 10**power for sign in (-1, 1) for power in range(6)}
        linked = sorted(other for other in {1, page, pages, *near} if 1 <= other <= pages)
        html = render_page(
            "gallery.html",
            root="" if page == 1 else "../",
            pictures=[(each, quote(image_path(each))) for each in map(picture_at, positions)],
            colours=colours,
            total=total,
            page=page,
            links=[(other, _page_path(other)) for other in linked] if pages > 1 else [],
            skipped=skipped if page == 1 else [],
        )
        yield _page_path(page), [html]


def _page_path(page: int) -> str:
    return FIRST_PAGE if page == 1 else f"{OTHER_PAGES}/{page}.html"
