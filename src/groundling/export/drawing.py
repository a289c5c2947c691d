"""Matches drawn on their photo."""

import base64
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from groundling.boxes import Box
from groundling.errors import GroundlingError
from groundling.files import atomic
from groundling.match import Explanation, Match
from groundling.media.photos import Photo, PhotoLike, open_photo

# Light enough for black text, and distinct from each other to most colour-blind eyes.
COLOURS = ("#ffd400", "#4dd2ff", "#ff8ad8", "#7dfa8c", "#ff9d4d", "#b9a6ff", "#5df2d6", "#ff8a8a")
MAX_LABEL_LENGTH = 60


def colours_by_text(matches: Iterable[Match]) -> dict[str, str]:
    """A colour for each phrase, in order of appearance."""
    texts = dict.fromkeys(match.text for match in matches)
    return {text: COLOURS[index % len(COLOURS)] for index, text in enumerate(texts)}


def draw(
    photo: PhotoLike | Photo,
    matches: Sequence[Match],
    *,
    colours: dict[str, str] | None = None,
    max_side: int | None = None,
) -> Image.Image:
    """A copy of the photo with a labelled box on each match, and its explanation if it has one."""
    photo = open_photo(photo)
    picture = photo.pixels(max_side).copy()
    if max_side:
        picture.thumbnail((max_side, max_side))
    pen = _Pen(picture, zoom=picture.width / photo.size[0])
    colours = colours or colours_by_text(matches)
    labelled: set[str] = set()
    for match in matches:
        pen.box(match.box, colours[match.text], pen.stroke)
    for match in matches:
        # In a crowd, words on every box would hide the photo, so only the best has them.
        is_first = match.text not in labelled
        labelled.add(match.text)
        lines = [f"{_shortened(match.text)} {match.score:.2f}"] if is_first else []
        if match.explanation and is_first:
            lines += explanation_lines(match.explanation)
            for landmark in match.explanation.landmarks:
                pen.box(landmark.box, "white", max(pen.stroke // 2, 1))
                words = _shortened(f"{landmark.relation}: {landmark.text}")
                pen.label(landmark.box, [words], "white")
        pen.label(match.box, lines or [f"{match.score:.2f}"], colours[match.text])
    return picture


def explanation_lines(explanation: Explanation) -> list[str]:
    """The triads and the cues' shares, largest first."""
    triads = " ".join(f"({', '.join(triad)})" for triad in explanation.triads)
    cues = sorted(explanation.cues.items(), key=lambda cue: -abs(cue[1]))
    return [_shortened(triads), *(f"{name} {share:+.0%}" for name, share in cues)]


def save_picture(picture: Image.Image, path: Path) -> None:
    if Image.registered_extensions().get(path.suffix.lower()) not in Image.SAVE:
        raise GroundlingError(f"Cannot write a picture as {path.name}: end it in .jpg or .png.")
    with atomic(path) as draft:
        picture.save(draft, quality=90)


def data_url(picture: Image.Image) -> str:
    """A picture that an HTML page can hold inside itself."""
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= MAX_LABEL_LENGTH else text[: MAX_LABEL_LENGTH - 3] + "..."


class _Pen:
    """Draws on a picture that is `zoom` times the size of the photo that boxes refer to."""

    def __init__(self, picture: Image.Image, zoom: float) -> None:
        self.size, self.zoom = picture.size, zoom
        self.canvas = ImageDraw.Draw(picture)
        self.stroke = max(2, round(max(picture.size) / 300))
        self.font = ImageFont.load_default(max(11, max(picture.size) // 50))

    def box(self, box: Box, colour: str, width: int) -> None:
        self.canvas.rectangle([value * self.zoom for value in box], outline=colour, width=width)

    def label(self, box: Box, lines: Sequence[str], colour: str) -> None:
        """Above the box where there is room, and always inside the picture."""
        text, margin = "\n".join(lines), self.stroke
        left, top, right, bottom = self.canvas.textbbox((0, 0), text, self.font)
        width, height = right - left + 2 * margin, bottom - top + 2 * margin
        x = max(0, min(box[0] * self.zoom, self.size[0] - width))
        y = max(0, box[1] * self.zoom - height)
        self.canvas.rectangle([x, y, x + width, y + height], fill=colour)
        self.canvas.text((x + margin - left, y + margin - top), text, "black", self.font)
