"""The mark on the pictures and videos that groundling writes, which tells them from the user's."""

from contextlib import suppress
from pathlib import Path

from PIL import ExifTags, Image

from groundling.errors import GroundlingError
from groundling.media.clips import is_clip
from groundling.media.containers import open_container

SIGNATURE = "groundling"


def signed_exif() -> Image.Exif:
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = SIGNATURE
    return exif


def is_signed(path: Path) -> bool:
    with suppress(OSError, GroundlingError):
        if is_clip(path):
            with open_container(path) as clip:
                return SIGNATURE in (clip.metadata.get("comment"), clip.metadata.get("COMMENT"))
        with Image.open(path) as picture:
            return picture.getexif().get(ExifTags.Base.Software) == SIGNATURE
    return False
