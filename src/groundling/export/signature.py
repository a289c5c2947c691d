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


def check_replaceable(path: Path) -> None:
    """Refuse to overwrite a file, unless it is empty or groundling wrote it."""
    if path.is_file() and path.stat().st_size and not _is_signed(path):
        raise GroundlingError(
            f"That would overwrite {path}, which groundling did not draw. "
            "Choose another name, or delete it."
        )


def _is_signed(path: Path) -> bool:
    with suppress(OSError, GroundlingError):
        if is_clip(path):
            with open_container(path) as clip:
                return SIGNATURE in (clip.metadata.get("comment"), clip.metadata.get("COMMENT"))
        with Image.open(path) as picture:
            return picture.getexif().get(ExifTags.Base.Software) == SIGNATURE
    return False
