"""Files, bytes, Pillow images and arrays into upright RGB pixels, decoded only when asked for."""

import hashlib
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image

from groundling.errors import GroundlingError
from groundling.media.pixel_formats import array_to_rgb, image_to_rgb

PhotoLike = str | PathLike | Image.Image | np.ndarray | bytes

MAX_PIXELS = 250_000_000
_TOO_LARGE = f"it is past the limit of {MAX_PIXELS // 10**6} megapixels; scale it down"

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff"}
    | {".avif", ".heic", ".heif", ".jp2", ".ppm", ".pgm"}
)
# Named, because Pillow's full list has formats that it opens by running other programs.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "WEBP", "TIFF", "AVIF", "JPEG2000")
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")

# Pillow warns at its limit and refuses at twice that, by default below a 200-megapixel photo.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS // 2)
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

_TURNS = {  # EXIF orientation -> what shows the stored pixels upright
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Photo:
    """A snapshot of one picture. Make one with `open_photo`."""

    size: tuple[int, int]  # width and height as displayed

    @cached_property
    def digest(self) -> str:
        """A hex hash of the content: a file's bytes, or else the pixels."""
        content = hashlib.sha256(f"{self.size}".encode())
        content.update(self.pixels().tobytes())
        return content.hexdigest()

    def pixels(self, min_side: int | None = None) -> Image.Image:
        """The upright RGB picture. It is remembered, so copy it before drawing on it.

        With `min_side` it may come smaller than `size`, but with no side shrunk below that.
        """
        raise NotImplementedError


def open_photo(photo: PhotoLike | Photo, *, name: str | None = None) -> Photo:
    """Check a photo's header and keep its content. `name` is what errors call it."""
    if isinstance(photo, Photo):
        return photo
    if isinstance(photo, bytes):
        return _EncodedPhoto(io.BytesIO(photo), name or "the photo")
    if isinstance(photo, str | PathLike):
        name = name or str(photo)
        with _reading(name):
            if Path(photo).is_dir():
                raise ValueError("it is a folder")
            with Path(photo).open("rb") as file:
                return _EncodedPhoto(file if file.seekable() else io.BytesIO(file.read()), name)
    if isinstance(photo, Image.Image):
        with _reading(name or getattr(photo, "filename", "") or "the image"):
            _check_size(*photo.size)
            photo.load()  # first, since TIFF files turn themselves upright as they load
            image = upright(image_to_rgb(photo), _orientation(photo.getexif()))
            return _DecodedPhoto(image.copy() if image is photo else image)
    if isinstance(photo, np.ndarray):
        with _reading(name or "the array"):
            if photo.ndim != 2 and (photo.ndim != 3 or not 1 <= photo.shape[2] <= 4):
                raise ValueError(f"its shape is {photo.shape}, not (height, width, 3)")
            _check_size(photo.shape[1], photo.shape[0])
            return _DecodedPhoto(array_to_rgb(photo))
    raise GroundlingError(
        f"A photo is a path, bytes, a Pillow image or an RGB array, not {type(photo).__name__}."
    )


def upright(image: Image.Image, orientation: int) -> Image.Image:
    """Apply an EXIF orientation, from 1 to 8."""
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def upright_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    """The size that `upright` gives."""
    return (size[1], size[0]) if orientation >= 5 else size


class _DecodedPhoto(Photo):
    def __init__(self, image: Image.Image) -> None:
        image.info = {}  # a saved copy must not carry the orientation that was just applied
        self.size = image.size
        self._image = image

    def pixels(self, min_side: int | None = None) -> Image.Image:
        return self._image


class _EncodedPhoto(Photo):
    def __init__(self, file: IO[bytes], name: str) -> None:
        with _reading(name):
            header = _open_header(file)  # first, so that a huge file of another kind is not read
            _check_size(*header.size)
            file.seek(0)
            self._bytes = file.read()
            if header.format == "TIFF":  # Pillow turns these itself
                self._orientation = 1
            elif header.format == "PNG" and b"eXIf" not in self._bytes:
                # PNG's own getexif would decode the pixels to look for that chunk.
                self._orientation = _orientation(Image.Image.getexif(header))
            else:
                self._orientation = _orientation(header.getexif())
        self.size = upright_size(header.size, self._orientation)
        self._name = name
        self._is_jpeg = header.format in ("JPEG", "MPO")
        self._last: tuple[int, Image.Image] | None = None

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self._bytes).hexdigest()

    def pixels(self, min_side: int | None = None) -> Image.Image:
        shrink = 1
        if min_side and self._is_jpeg:
            shrink = next((by for by in (8, 4, 2) if min(self.size) // by >= min_side), 1)
        # A larger decoding is never reused: the answer must not depend on earlier calls.
        last = self._last
        if last is None or last[0] != shrink:
            last = self._last = shrink, self._decode(shrink)
        return last[1]

    def _decode(self, shrink: int) -> Image.Image:
        with _reading(self._name):
            image = _open_header(io.BytesIO(self._bytes))
            if shrink > 1:
                image.draft(None, (image.width // shrink, image.height // shrink))
            image.load()
            image = upright(image_to_rgb(image), self._orientation)
        image.info = {}
        return image


def _open_header(file: IO[bytes]) -> Image.Image:
    start = file.read(64)
    if start[4:8] != b"ftyp" or start[8:12] not in _HEIC_BRANDS or b"avif" in start:
        return Image.open(file, formats=_FORMATS)
    try:
        from pillow_heif import HeifImageFile
    except ImportError:
        raise ValueError('HEIC needs the extra "heic": pip install "groundling[heic]"') from None
    file.seek(0)
    return HeifImageFile(file)


def _orientation(exif: Image.Exif) -> int:
    value = exif.get(ExifTags.Base.Orientation)
    return value if isinstance(value, int) and value in _TURNS else 1


def _check_size(width: int, height: int) -> None:
    if width * height == 0:
        raise ValueError("it has no pixels")
    if width * height > MAX_PIXELS:
        raise ValueError(_TOO_LARGE)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """Turn a decoder's failure into one line that names the photo."""
    try:
        yield
    except (GroundlingError, MemoryError):
        raise
    except Exception as error:  # Pillow's decoders fail with a dozen unrelated types
        if isinstance(error, Image.DecompressionBombError):
            cause = _TOO_LARGE
        elif isinstance(error, Image.UnidentifiedImageError):
            cause = "it is damaged, or in no known photo format"
        else:
            cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise GroundlingError(f"Cannot read {name}: {cause.rstrip('.')}.") from error
