"""TIFF files: their pages, and the deep and many-banded pixels that Pillow cannot read."""

import logging
from typing import IO, Any

import numpy as np
from PIL import Image

from groundling.media.pixel_formats import check_size, image_to_rgb, sensor_to_rgb, upright

TIFF_SUFFIXES = (".tif", ".tiff")
_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")  # classic and BigTIFF, in each byte order
_MAX_BYTES = 4 * 2**30  # of one page's values, which the pixel limit does not bound


def is_tiff(file: IO[bytes]) -> bool:
    """Judges by content, and leaves the file at its start."""
    start = file.read(4)
    file.seek(0)
    return start in _SIGNATURES


def tiff_pages(file: IO[bytes]) -> list[int]:
    """The pages' numbers, from 1. Thumbnails, overviews and masks are not pages."""
    with _open(file) as tiff:
        pages = enumerate(tiff.pages, 1)
        return [number for number, page in pages if not (page.is_reduced or page.is_mask)] or [1]


def read_page(file: IO[bytes], number: int) -> Image.Image:
    """One page, upright and in RGB. The other pages' pixels are not read."""
    with _open(file) as tiff:
        if not 1 <= number <= len(tiff.pages):
            raise ValueError(f"it has no page {number}" if tiff.pages else "it is damaged")
        page = tiff.pages[number - 1]
        check_size(page.imagewidth, page.imagelength)
        if page.nbytes > _MAX_BYTES:
            raise ValueError(f"a page is past the limit of {_MAX_BYTES // 2**30} GB; crop it")
        if _holds_bands(page):
            return upright(_bands_to_rgb(page), int(page.tags.valueof("Orientation", 1)))
    # Palettes, inks, faxes and the like need no more than Pillow, which also turns them upright.
    image = Image.open(file, formats=["TIFF"])
    image.seek(number - 1)
    image.load()
    return image_to_rgb(image)


def _open(file: IO[bytes]) -> Any:
    import tifffile

    logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # it logs every unusual tag
    file.seek(0)
    return tifffile.TiffFile(file)


def _holds_bands(page: Any) -> bool:
    """Whether the stored values are brightnesses, with no colour model to undo."""
    from tifffile import PHOTOMETRIC

    if page.photometric == PHOTOMETRIC.MINISWHITE:
        return page.bitspersample > 8
    return page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB) and page.bitspersample >= 8


def _bands_to_rgb(page: Any) -> Image.Image:
    from tifffile import EXTRASAMPLE, PHOTOMETRIC

    # Bands are stored as planes or side by side: (planes, depth, height, width, samples).
    stored = page.asarray(squeeze=False)
    if stored.shape[1] > 1:
        raise ValueError("it is a volume; save it with a page for each slice")
    bands = np.moveaxis(stored[:, 0], 0, -1).reshape(page.imagelength, page.imagewidth, -1)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        bands = bands.max() - bands
    alpha = None
    if page.extrasamples and page.extrasamples[-1] != EXTRASAMPLE.UNSPECIFIED:
        bands, alpha = bands[..., :-1], bands[..., -1]
    nodata = page.nodata if "GDAL_NODATA" in page.tags else None
    return sensor_to_rgb(bands, alpha, nodata)
