"""Converts any pixel format to the upright 8-bit RGB picture that a viewer would show."""

import io
from contextlib import suppress

import numpy as np
from PIL import Image

MAX_PIXELS = 250_000_000
TOO_LARGE = f"it is past the limit of {MAX_PIXELS // 10**6} megapixels; scale it down"

TURNS = {  # EXIF orientation -> what shows the stored pixels upright
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_WHITE_LEVELS = (1, 255, 65535)  # those that photos are stored with
_OVERSHOOT = 1.5  # resampling and sharpening push floats past white
_OUTLIERS = 0.05  # percent of the values at each end, so that hot pixels do not set the range


def check_size(width: int, height: int) -> None:
    """Raise ValueError for a picture that is empty or too large."""
    if width * height == 0:
        raise ValueError("it has no pixels")
    if width * height > MAX_PIXELS:
        raise ValueError(TOO_LARGE)


def upright(image: Image.Image, orientation: int) -> Image.Image:
    """Apply an EXIF orientation, from 1 to 8."""
    return image.transpose(TURNS[orientation]) if orientation in TURNS else image


def upright_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    """The size that `upright` gives."""
    return (size[1], size[0]) if orientation >= 5 else size


def image_to_rgb(image: Image.Image) -> Image.Image:
    """An RGB image comes back as it is, not copied. Transparent parts show white."""
    if image.mode == "F" or image.mode.startswith("I"):
        return sensor_to_rgb(np.asarray(image))
    if image.has_transparency_data:
        if image.mode == "La":  # Pillow converts this mode to no other
            image = image.convert("LA")
        image = image.convert("RGBA")
        page = Image.new("RGB", image.size, "white")
        page.paste(image, mask=image)
        return page
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        from PIL import ImageCms

        # Ink amounts mean little without their profile: plain conversion is garish.
        with suppress(ImageCms.PyCMSError):  # viewers, too, pass over a profile that is unusable
            inks, screen = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, inks, screen, outputMode="RGB") or image
    return image if image.mode == "RGB" else image.convert("RGB")


def array_to_rgb(array: np.ndarray) -> Image.Image:
    """A caller's (height, width) or (height, width, 1 to 4) numbers -> a new RGB image.

    Values from 0 to 1 or from 0 to 255 are taken as they are, and deeper ones as a sensor's.
    """
    if array.dtype.kind not in "buif":
        raise ValueError(f"its values are {array.dtype}, not numbers")
    bands, alpha = split_alpha(np.atleast_3d(array))
    if array.dtype == np.uint8:
        return _compose(bands, alpha)
    low, high = float(bands.min()), float(bands.max())
    if not np.isfinite([low, high]).all():
        raise ValueError("it holds values that are not finite")
    white = 1 if array.dtype.kind in "bf" and high < _OVERSHOOT else 255
    if high >= white * _OVERSHOOT:
        return sensor_to_rgb(bands, alpha)
    if low < -0.25 * white:  # most likely a tensor that was normalised for a network
        raise ValueError("it holds negative values; give pixels from 0 to 1 or from 0 to 255")
    return _compose(_to_bytes(bands, 0, white), alpha)


def split_alpha(array: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """(height, width, 1 to 4), as grey or RGB with or without alpha -> colours and alpha."""
    return (array[..., :-1], array[..., -1]) if array.shape[2] in (2, 4) else (array, None)


def sensor_to_rgb(
    bands: np.ndarray, alpha: np.ndarray | None = None, nodata: float | None = None
) -> Image.Image:
    """(height, width) or (height, width, bands) values in any range -> a new RGB image.

    The first three bands are red, green and blue. Values that are missing show black.
    """
    bands = np.atleast_3d(bands)[..., :3]
    if bands.dtype.kind not in "uif":
        raise ValueError(f"its values are {bands.dtype}, not brightnesses")
    if bands.dtype != np.uint8:
        values = bands.astype(np.float32)
        values[np.isinf(values) | (bands == nodata if nodata is not None else False)] = np.nan
        bands = _to_bytes(values, *_shown_range(values))
    if bands.shape[2] == 2:
        bands = np.pad(bands, [(0, 0), (0, 0), (0, 1)])
    return _compose(bands, alpha)


def _shown_range(values: np.ndarray) -> tuple[float, float]:
    """The values to show as black and as white.

    A photo that is merely stored deep keeps its tones. A sensor fills some other range, such as
    0 to 3,000 of the 65,535 that its file could hold, and that range is stretched.
    """
    step = max(1, round((values.size / 4e6) ** 0.5))  # a few million values tell the range
    sample = values[::step, ::step]
    sample = sample[~np.isnan(sample)]
    if not sample.size:
        return 0, 1
    low, high = np.percentile(sample, [_OUTLIERS, 100 - _OUTLIERS]).tolist()
    if low == high:  # a few spots on an even ground
        low, high = float(sample.min()), float(sample.max())
    for white in _WHITE_LEVELS:
        if low >= -0.05 * white and high <= 1.05 * white and high - low >= white / 2:
            return 0, white
    if low == high:
        return 0, next((white for white in _WHITE_LEVELS if high <= white), high)
    return low, high


def _to_bytes(values: np.ndarray, black: float, white: float) -> np.ndarray:
    scaled = np.subtract(values, black, dtype=np.float32)
    scaled *= 255 / (white - black)
    np.nan_to_num(scaled, copy=False)
    return scaled.clip(0, 255, out=scaled).round(out=scaled).astype(np.uint8)


def _compose(bands: np.ndarray, alpha: np.ndarray | None) -> Image.Image:
    """(height, width, 1 or 3) bytes, and (height, width) opacities of any type -> an RGB image."""
    if alpha is not None:
        if alpha.dtype != np.uint8:
            most = float(np.nanmax(alpha))
            alpha = _to_bytes(alpha, 0, next((w for w in _WHITE_LEVELS if most <= w), most))
        bands = np.dstack([bands, alpha])
    return image_to_rgb(Image.fromarray(bands[..., 0] if bands.shape[2] == 1 else bands))
