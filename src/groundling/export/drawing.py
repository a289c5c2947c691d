"""Matches drawn on their photo."""

import base64
import io
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from anyascii import anyascii
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont, ImageOps

from groundling.boxes import Box
from groundling.errors import GroundlingError
from groundling.export.layout import place_label
from groundling.export.signature import signed_exif
from groundling.files import atomic
from groundling.mask import Mask
from groundling.match import CUES, Match
from groundling.media.photos import Photo, PhotoLike, open_photo

# All are light enough for black text, and the darkest come last. The first eight are distinct to
# most colour-blind eyes.
COLOURS = (
    *("#ffd400", "#4dd2ff", "#ff8ad8", "#7dfa8c", "#ff9d4d", "#b9a6ff", "#5df2d6", "#ff8a8a"),
    *("#aabb55", "#ffff99", "#00cc00", "#ffbbff", "#00cc99", "#ff4422", "#5599aa", "#cc7700"),
    *("#00ff00", "#aa66ff", "#ff3388", "#2288ff", "#bb77aa", "#559944", "#dd55cc", "#ee00ff"),
)
MISS_COLOUR = "#d0d0d0"
MASK_OPACITY = 0.45
MAX_LABEL_LENGTH = 60
MAX_CUES = 3
MAX_COVERED = 0.35  # the share of a picture that explanations may hide


def colours_by_text(matches: Iterable[Match]) -> dict[str, str]:
    """A colour for each phrase, in order of appearance."""
    texts = dict.fromkeys(match.text for match in matches)
    return {text: COLOURS[index % len(COLOURS)] for index, text in enumerate(texts)}


def draw(
    photo: PhotoLike | Photo,
    matches: Iterable[Match],
    *,
    misses: Sequence[Match] = (),
    colours: dict[str, str] | None = None,
    max_side: int | None = None,
) -> Image.Image:
    """A copy of the photo with each match's labelled box, and its mask and explanation if any.

    `misses`, from `Model.why_not`, are drawn in grey with the conditions that they fail.
    """
    photo, matches = open_photo(photo), list(matches)
    picture = photo.pixels(max_side).copy()
    if max_side:
        picture.thumbnail((max_side, max_side))
    pen = _Pen(picture, zoom=picture.width / photo.size[0])
    colours = colours or colours_by_text(matches)
    marks = _marks(matches, misses, colours)
    masks = [(match.rle, colours[match.text]) for match in matches if match.rle]
    for mask, colour in sorted(masks, key=lambda pair: -pair[0].area):  # the small ones on top
        pen.mask(mask, colour)
    for mark in reversed(marks):
        pen.box(mark)
    pen.labels(marks)
    return picture


def save_picture(picture: Image.Image, path: Path) -> None:
    if Image.registered_extensions().get(path.suffix.lower()) not in Image.SAVE:
        raise GroundlingError(f"Cannot write a picture as {path.name}: end it in .jpg or .png.")
    with atomic(path) as draft:
        picture.save(draft, quality=90, exif=signed_exif())


def data_url(picture: Image.Image) -> str:
    """A picture that an HTML page can hold inside itself."""
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()


@dataclass(frozen=True)
class _Mark:
    """A box to draw, with the lines of its label."""

    box: Box
    colour: str
    headline: str
    verdicts: Sequence[str] = ()
    cues: Sequence[str] = ()
    is_thin: bool = False
    is_named: bool = True  # a label with a score alone is left out where it has no room


def _marks(
    matches: Sequence[Match], misses: Sequence[Match], colours: dict[str, str]
) -> list[_Mark]:
    """In the order in which their labels get room."""
    named: dict[object, _Mark] = {}
    landmarks, others = [], []
    for match in matches:
        colour = colours[match.text]
        score = f"{match.score:.2f}{', ambiguous' if match.is_ambiguous else ''}"
        # In a crowd, words on every box would hide the photo, so only the best has them.
        if (phrase := (match.text, match.span)) in named:
            others.append(_Mark(match.box, colour, score, is_named=False))
            continue
        headline = f"{_shortened(match.text)} {score}"
        named[phrase] = _Mark(match.box, colour, headline, _verdicts(match), _cues(match))
        for landmark in match.explanation.landmarks if match.explanation else ():
            words = _shortened(f"{landmark.relation}: {landmark.text}")
            landmarks.append(_Mark(landmark.box, "white", words, is_thin=True))
    missed = [
        _Mark(miss.box, MISS_COLOUR, headline, _verdicts(miss), is_thin=True)
        for miss in misses
        for headline in [f"No match: {_shortened(miss.text)} {miss.score:.2f}"]
    ]
    return [*named.values(), *missed, *landmarks, *others]


def _verdicts(match: Match) -> list[str]:
    return [
        f"{_shortened(condition.text)}: {'yes' if condition.met else 'no'} ({condition.chance:.2f})"
        for condition in (match.explanation.conditions if match.explanation else ())
    ]


def _cues(match: Match) -> list[str]:
    """The cues that did most to set this box apart from the others."""
    cues = match.explanation.cues if match.explanation else {}
    strongest = sorted(cues, key=lambda name: -abs(cues[name]))[:MAX_CUES]
    return [f"{cues[name]:+.0%} {CUES.get(name, name)}" for name in strongest]


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= MAX_LABEL_LENGTH else text[: MAX_LABEL_LENGTH - 3] + "..."


class _Pen:
    """Draws on a picture that is `zoom` times the size of the photo that boxes refer to."""

    def __init__(self, picture: Image.Image, zoom: float) -> None:
        self.picture, self.size, self.zoom = picture, picture.size, zoom
        self.canvas = ImageDraw.Draw(picture)
        # A panorama's short side must hold some lines too.
        scale = min(max(picture.size), 2 * min(picture.size))
        self.stroke = max(2, round(scale / 300))
        self.font = ImageFont.load_default(max(11, scale // 50))

    def mask(self, mask: Mask, colour: str) -> None:
        """A tint with a solid rim, which shows even on a thing of the same colour."""
        x1, y1, x2, y2 = map(int, self._zoomed(mask.box))
        if x1 < x2 and y1 < y2:
            inside = Image.fromarray(mask.array(mask.box)).convert("L").resize((x2 - x1, y2 - y1))
            rim = self.stroke // 2
            core = ImageOps.crop(ImageOps.expand(inside, rim).filter(ImageFilter.BoxBlur(rim)), rim)
            opacity = core.point([255] * 255 + [round(255 * MASK_OPACITY)])
            self.picture.paste(colour, (x1, y1, x2, y2), ImageChops.multiply(inside, opacity))

    def box(self, mark: _Mark) -> None:
        """With a dark edge, which keeps a yellow box visible on a yellow taxi."""
        x1, y1, x2, y2 = self._zoomed(mark.box)
        width, edge = self.stroke // 2 if mark.is_thin else self.stroke, self.stroke // 2
        outside = [x1 - edge, y1 - edge, x2 + edge, y2 + edge]
        self.canvas.rectangle(outside, outline="black", width=edge + 1)
        self.canvas.rectangle([x1, y1, x2, y2], outline=mark.colour, width=width)

    def labels(self, marks: Sequence[_Mark]) -> None:
        """With as much of the explanations as there is room for."""
        placed = (
            self._arrange(marks, [[m.headline, *m.verdicts, *m.cues] for m in marks], MAX_COVERED)
            or self._arrange(marks, [[m.headline, *m.verdicts] for m in marks], 2 * MAX_COVERED)
            or self._arrange(marks, [[m.headline] for m in marks])
        )
        for mark, _, place in placed:  # a line leads from a label to a box that it does not touch
            x1, y1, x2, y2 = self._zoomed(mark.box)
            end = np.clip(place[:2], (x1, y1), (x2, y2))
            line = [*np.clip(end, place[:2], place[2:]), *end]
            self.canvas.line(line, "black", self.stroke + 2)
            self.canvas.line(line, mark.colour, self.stroke)
        for mark, text, (x1, y1, x2, y2) in placed:
            self.canvas.rectangle([x1, y1, x2 - 1, y2 - 1], mark.colour, "black")
            left, top, _, _ = self.canvas.textbbox((0, 0), text, self.font)
            corner = x1 + self.stroke + 1 - left, y1 + self.stroke + 1 - top
            self.canvas.text(corner, text, "black", self.font)

    def _arrange(
        self, marks: Sequence[_Mark], lines: list[list[str]], max_covered: float | None = None
    ) -> list[tuple[_Mark, str, Box]]:
        """Each label's text and place. With `max_covered`, all the named ones or none."""
        placed: list[tuple[_Mark, str, Box]] = []
        covered = 0.0
        for mark, own_lines in zip(marks, lines, strict=True):
            text = self._wrapped(own_lines)
            taken = [place for _, _, place in placed]
            box, size = self._zoomed(mark.box), self._label_size(text)
            if place := place_label(size, box, self.size, taken, may_stray=mark.is_named):
                placed.append((mark, text, place))
            if max_covered and mark.is_named:
                covered += size[0] * size[1] / (self.size[0] * self.size[1])
                if not place or covered > max_covered:
                    return []
        return placed

    def _wrapped(self, lines: Sequence[str]) -> str:
        """No wider than the picture, and in ASCII, since Pillow's own font has little else."""
        lines = [anyascii(line) for line in lines]
        for columns in range(MAX_LABEL_LENGTH, 0, -5):
            text = "\n".join(textwrap.fill(line, columns) for line in lines)
            if self._label_size(text)[0] <= self.size[0]:
                break
        return text

    def _label_size(self, text: str) -> tuple[float, float]:
        left, top, right, bottom = self.canvas.textbbox((0, 0), text, self.font)
        margins = 2 * (self.stroke + 1)
        return right - left + margins, bottom - top + margins

    def _zoomed(self, box: Box) -> Box:
        x1, y1, x2, y2 = (round(value * self.zoom) for value in box)
        return x1, y1, x2, y2
