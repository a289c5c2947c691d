"""Matches cut out of their photo."""

import math

from PIL import Image

from groundling.match import Match
from groundling.media.photos import Photo


def crop(photo: Photo, match: Match) -> Image.Image:
    """Every pixel that the match's box touches, and at least one. Outside a mask, it is clear."""
    width, height = photo.size
    x1, y1, x2, y2 = match.box
    left, top = min(max(int(x1), 0), width - 1), min(max(int(y1), 0), height - 1)
    right, bottom = min(math.ceil(x2), width), min(math.ceil(y2), height)
    box = left, top, max(right, left + 1), max(bottom, top + 1)
    picture = photo.pixels().crop(box)
    if not match.rle:
        return picture
    # Black under what is clear, so that a reader that drops alpha still sees a cut-out.
    cut_out = Image.new("RGBA", picture.size)
    cut_out.paste(picture, mask=Image.fromarray(match.rle.array(box)))
    return cut_out
