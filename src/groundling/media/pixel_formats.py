"""Any pixel format into the 8-bit RGB picture that a viewer would show."""

import io
from contextlib import suppress

import numpy as np
from PIL import Image


def image_to_rgb(image: Image.Image) -> Image.Image:
    """An RGB image comes back as it is, not copied. Transparent parts show white."""
    if image.mode == "F" or image.mode.startswith("I"):
        return array_to_rgb(np.asarray(image))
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
    """(height, width) or (height, width, 1 to 4) numbers -> a new RGB image."""
    if array.dtype.kind not in "buif":
        raise ValueError(f"its values are {array.dtype}, not numbers")
    if array.dtype != np.uint8:
        scaled = array.astype(np.float32) * (255 / _white_level(array))
        array = scaled.clip(0, 255).round().astype(np.uint8)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    return image_to_rgb(Image.fromarray(array))


def _white_level(array: np.ndarray) -> float:
    """The value that means white. The type cannot say: 8-bit values are often stored wider."""
    low, high = float(array.min()), float(array.max())
    if not np.isfinite([low, high]).all():
        raise ValueError("it holds values that are not finite")
    if array.dtype.kind == "b":
        white = 1.0
    elif array.dtype.kind == "f" and high < 384:
        white = 1.0 if high < 1.5 else 255.0  # resampling and sharpening overshoot a little
    else:
        white = 255.0 if high <= 255 else max(65535.0, high)
    if low < -0.25 * white:
        raise ValueError("it holds negative values; give pixels from 0 to 1 or from 0 to 255")
    return white
