"""The run's own copy of each picture, and what a picture is recognised by."""

import hashlib
from pathlib import Path

from groundling.backbones.cache import digest
from groundling.datasets.example import SourceFile
from groundling.datasets.frames import content
from groundling.errors import GroundlingError
from groundling.export.pictures import KEPT_SUFFIXES, read_copy
from groundling.files import atomic
from groundling.labelling.store import PRIVATE, Db, one
from groundling.media.photos import Photo
from groundling.media.text_files import os_errors

FINGERPRINT_SIDE = 128  # a JPEG decodes quickly at a fraction of its size


class Copies:
    """A folder of image files, each named by a hash of its bytes."""

    def __init__(self, run: Path) -> None:
        self.folder = run.absolute() / PRIVATE / "pictures"

    def path(self, name: str) -> Path:
        name = Path(name).name  # a run may come from anyone
        return self.folder / name[:2] / name

    def is_whole(self, name: str) -> bool:
        try:
            read_copy(self.path(name))
        except GroundlingError:
            return False
        return True

    def add(self, image: bytes) -> str:
        """Keep a JPEG or PNG file, and return its name."""
        suffix = ".png" if image.startswith(b"\x89PNG") else ".jpg"
        name = hashlib.sha256(image).hexdigest() + suffix
        if not self.is_whole(name):
            with atomic(self.path(name)) as draft:
                draft.write_bytes(image)
        return name

    def remove_unused(self, db: Db) -> None:
        for path in self.folder.glob("??/*"):
            if not one(db, "select 1 from pictures where copy = ?", path.name):
                path.unlink()


def original_bytes(source: SourceFile) -> bytes | None:
    """A photo's file, if it is of a kind that may be kept as it is."""
    if Path(source.name).suffix.lower() not in KEPT_SUFFIXES:
        return None
    with os_errors(source.path):
        found = content(source)
        return found.read_bytes() if isinstance(found, Path) else found


def photo_fingerprint(photo: Photo) -> str:
    """A hash of the pixels, which a new tag in the file or a lossless conversion leaves alone."""
    pixels = photo.pixels(FINGERPRINT_SIDE).tobytes()
    return digest(photo.size, hashlib.sha256(pixels).hexdigest())


def frame_fingerprint(clip_hash: str, frame: int) -> str:
    """Not of the pixels: decoders differ in them, and unrelated clips share black frames."""
    return digest(clip_hash, frame)
