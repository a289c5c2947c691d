"""Opens files, bytes, Pillow images and arrays as upright RGB, decoded only when asked for."""

import hashlib
import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import IO, cast

import numpy as np
from PIL import ExifTags, Image

from groundling.errors import GroundlingError, UnreadableError
from groundling.media.addresses import download, is_address
from groundling.media.pixel_formats import (
    MAX_PIXELS,
    TOO_LARGE,
    TURNS,
    array_to_rgb,
    check_size,
    image_to_rgb,
    sensor_to_rgb,
    split_alpha,
    upright,
    upright_size,
)
from groundling.media.tiff import is_tiff, read_page, tiff_pages
from groundling.progress import say

PhotoLike = str | PathLike | Image.Image | np.ndarray | bytes

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff"}
    | {".avif", ".heic", ".heif", ".jp2", ".ppm", ".pgm"}
)
# Named, because Pillow's full list has formats that it opens by running other programs.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "WEBP", "AVIF", "JPEG2000")
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")

# Pillow warns at its limit and refuses at twice that, by default below a 200-megapixel photo.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS // 2)
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class Photo:
    """A snapshot of one picture. Make one with `open_photo`."""

    size: tuple[int, int]  # width and height as displayed
    name: str = "the photo"  # what messages call it
    page: int | None = None  # from 1, if it was asked for as one page of a stack
    unread: int = 0  # how many other pages or frames its file holds, if no page was asked for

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

    def thumbnail(self, longest: int) -> Image.Image:
        """A copy with no side above `longest`, shrunk by a whole factor because that is quick."""
        image = self.pixels(min_side=math.ceil(min(self.size) * longest / max(self.size)))
        return image.reduce(math.ceil(max(image.size) / longest))


def open_photo(
    photo: PhotoLike | Photo, *, name: str | None = None, page: int | None = None
) -> Photo:
    """Check a photo's header and keep its content. `name` is what errors call it.

    `page` picks one page of a TIFF stack, from 1. Without it, a file of several pictures gives
    its first, and a line on standard error says so.
    """
    if isinstance(photo, Photo):
        return photo
    if is_address(photo):
        name, photo = name or photo, _download(photo)
    if isinstance(photo, bytes | str | PathLike):
        name = name or _name_of(photo)
        with _reading(name), _open_file(photo) as file:
            if is_tiff(file):
                opened = _open_tiff(file, page)
            elif page not in (None, 1):
                raise ValueError(f"it has no page {page}")
            else:
                opened = _EncodedPhoto(file, name)
        opened.name = name
        if opened.unread:
            say(f"{name} holds {opened.unread + 1:,} pictures, and only the first is read here.")
        return opened
    if isinstance(photo, Image.Image):
        with _reading(name or getattr(photo, "filename", "") or "the image"):
            check_size(*photo.size)
            photo.load()  # first, since TIFF files turn themselves upright as they load
            image = upright(image_to_rgb(photo), _orientation(photo.getexif()))
            return _DecodedPhoto(image.copy() if image is photo else image)
    if isinstance(photo, np.ndarray):
        with _reading(name or "the array"):
            if photo.ndim != 2 and (photo.ndim != 3 or not 1 <= photo.shape[2] <= 4):
                raise ValueError(f"its shape is {photo.shape}, not (height, width, 3)")
            check_size(photo.shape[1], photo.shape[0])
            return _DecodedPhoto(array_to_rgb(photo))
    raise GroundlingError(
        "A photo is a path, an address, bytes, a Pillow image or an RGB array, "
        f"not {type(photo).__name__}."
    )


def open_pages(photo: PhotoLike | Photo, *, name: str | None = None) -> Iterator[Photo]:
    """Each page of a TIFF stack, read when its turn comes. Any other photo is one page."""
    if is_address(photo):
        name, photo = name or photo, _download(photo)
    pages = []
    if isinstance(photo, bytes) or (isinstance(photo, str | PathLike) and _is_file(photo)):
        pages = page_numbers(photo, name=name)  # not for a pipe, which can be read only once
    if not pages:
        yield open_photo(photo, name=name)
    for page in pages:
        yield open_photo(photo, name=name, page=page)


def page_numbers(photo: bytes | str | PathLike, *, name: str | None = None) -> list[int]:
    """What `open_photo` takes as `page`, if this is a stack; [] for one photo. Decodes nothing."""
    with _reading(name or _name_of(photo)), _open_file(photo) as file:
        pages = tiff_pages(file) if is_tiff(file) else []
    return pages if len(pages) > 1 else []


def _is_file(path: str | PathLike) -> bool:
    with _reading(str(path)):
        return Path(path).is_file()


def _download(address: str) -> bytes:
    download(address, "photo", content := io.BytesIO())
    return content.getvalue()


def _name_of(photo: bytes | str | PathLike) -> str:
    return "the photo" if isinstance(photo, bytes) else str(photo)


@contextmanager
def _open_file(photo: bytes | str | PathLike) -> Iterator[IO[bytes]]:
    if isinstance(photo, bytes):
        yield io.BytesIO(photo)
        return
    if Path(photo).is_dir():  # which Windows reports as a lack of permission
        raise ValueError("it is a folder")
    with Path(photo).open("rb") as file:
        yield file if file.seekable() else io.BytesIO(file.read())


def _open_tiff(file: IO[bytes], page: int | None) -> Photo:
    """A page is hashed by its pixels, so that going through a stack reads the file only once."""
    pages = tiff_pages(file) if page is None else [page]
    photo = _DecodedPhoto(read_page(file, pages[0]))
    photo.page, photo.unread = page, len(pages) - 1
    if page is None:
        file.seek(0)
        photo.digest = hashlib.file_digest(cast("io.BufferedReader", file), "sha256").hexdigest()
    return photo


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
            check_size(*header.size)
            file.seek(0)
            self._bytes = file.read()
            if header.format != "MPO":  # whose other pictures are previews and depth maps
                self.unread = getattr(header, "n_frames", 1) - 1
            if header.format == "PNG" and b"eXIf" not in self._bytes:
                # PNG's own getexif would decode the pixels to look for that chunk.
                self._orientation = _orientation(Image.Image.getexif(header))
            else:
                self._orientation = _orientation(header.getexif())
        self.size = upright_size(header.size, self._orientation)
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
        with _reading(self.name):
            image = _open_header(io.BytesIO(self._bytes))
            if shrink > 1:
                image.draft(None, (image.width // shrink, image.height // shrink))
            if image.format == "PNG" and self._bytes[24] == 16 and image.mode in ("RGB", "RGBA"):
                from imagecodecs import png_decode

                # Pillow keeps only the upper 8 of 16 bits, where a dim sensor has next to nothing.
                image = sensor_to_rgb(*split_alpha(png_decode(self._bytes)))
            image.load()
            image = upright(image_to_rgb(image), self._orientation)
        if image.format == "WEBP":  # whose reader needs its `info` on every later use
            image = image.copy()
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
    return value if isinstance(value, int) and value in TURNS else 1


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """Turn a decoder's failure into one line that names the photo."""
    try:
        yield
    except (GroundlingError, MemoryError):
        raise
    except Exception as error:  # Pillow's decoders fail with a dozen unrelated types
        if isinstance(error, Image.DecompressionBombError):
            cause = TOO_LARGE
        elif isinstance(error, Image.UnidentifiedImageError):
            cause = "it is damaged, or in no known photo format"
        else:
            cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise UnreadableError(f"Cannot read {name}: {cause.rstrip('.')}.") from error
