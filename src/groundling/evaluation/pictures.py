"""Pictures of right and wrong cases, with the true box beside the predicted one."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from anyascii import anyascii
from PIL import Image, ImageDraw, ImageOps

from groundling.evaluation.asking import photo_of
from groundling.evaluation.outcomes import Outcome
from groundling.export.drawing import save_picture
from groundling.media.photos import Photo
from groundling.progress import track

PICTURES = 24  # of each kind
SIDE, CAPTION_HEIGHT = 640, 24
TRUE, RIGHT, WRONG = "#7dfa8c", "#4dd2ff", "#ff8a8a"
_NAMES = "groundling-*-[0-9][0-9].jpg"


def draw_cases(trials: Sequence[Outcome], folder: Path) -> None:
    """A seeded sample of each kind. It replaces the pictures of an earlier run."""
    for stale in folder.glob(_NAMES):
        stale.unlink()
    for kind, is_hit in (("right", True), ("wrong", False)):
        found = [trial for trial in trials if trial.hit == is_hit]
        sample = random.Random(0).sample(found, min(len(found), PICTURES))
        for number, trial in enumerate(track(sample, f"Drawing {kind} cases"), 1):
            save_picture(side_by_side(trial), folder / f"groundling-{kind}-{number:02}.jpg")


def side_by_side(trial: Outcome) -> Image.Image:
    """The truth on the left, and the top box on the right."""
    photo = photo_of(trial.case, trial.target)
    phrase = anyascii(" ".join(trial.target.phrase.split()))
    verdict = "no box"
    if len(trial.boxes):
        verdict = f"IoU {trial.overlap:.2f}, score {trial.scores[0]:.2f}"
    left = _panel(photo, trial.target.boxes, f"True: {phrase}", TRUE)
    right = _panel(photo, trial.boxes[:1], f"Predicted: {verdict}", RIGHT if trial.hit else WRONG)
    picture = Image.new("RGB", (2 * left.width, left.height))
    picture.paste(left)
    picture.paste(right, (left.width, 0))
    return picture


def _panel(photo: Photo, boxes: np.ndarray, caption: str, colour: str) -> Image.Image:
    """The words go under the photo, where they hide no box of a crowd."""
    picture = photo.pixels(SIDE).copy()
    picture.thumbnail((SIDE, SIDE))
    canvas = ImageDraw.Draw(picture)
    for box in boxes * picture.width / photo.size[0]:
        canvas.rectangle(box.tolist(), outline=colour, width=3)
    panel = ImageOps.expand(picture, (0, 0, 0, CAPTION_HEIGHT), colour)
    ImageDraw.Draw(panel).text((4, picture.height + 3), caption, "black", font_size=14)
    return panel
