import contextlib
import hashlib
import io
import struct
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from groundling.errors import GroundlingError
from groundling.media.photos import open_photo

SHOWN = np.full((64, 96, 3), 255, np.uint8)
SHOWN[:32, :32] = (204, 0, 51)
SHOWN[48:, 64:] = (0, 102, 153)
GREY = np.asarray(Image.fromarray(SHOWN).convert("L"))

# How a camera stores the picture under each EXIF orientation.
STORED = {
    1: SHOWN,
    2: SHOWN[:, ::-1],
    3: SHOWN[::-1, ::-1],
    4: SHOWN[::-1],
    5: SHOWN.transpose(1, 0, 2),
    6: np.rot90(SHOWN),
    7: SHOWN[::-1, ::-1].transpose(1, 0, 2),
    8: np.rot90(SHOWN, -1),
}


def encoded(image, kind="PNG", **settings):
    file = io.BytesIO()
    image.save(file, kind, **settings)
    return file.getvalue()


def phone_photo(orientation, kind):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return encoded(Image.fromarray(STORED[orientation]), kind, exif=exif.tobytes())


def distance(photo, expected):
    pixels = open_photo(photo).pixels()
    assert pixels.mode == "RGB"
    return np.abs(np.asarray(pixels, int) - np.atleast_3d(expected)).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_phone_photos_are_upright(tmp_path, orientation, kind):
    path = tmp_path / "photo"
    path.write_bytes(phone_photo(orientation, kind))
    with Image.open(io.BytesIO(path.read_bytes())) as image:
        for form in (path, str(path), path.read_bytes(), image):
            assert open_photo(form).size == (96, 64)
            assert distance(form, SHOWN) < 4
            assert distance(open_photo(form).pixels(), SHOWN) < 4  # and are not turned twice


def test_heic_is_upright(monkeypatch):
    pillow_heif = pytest.importorskip("pillow_heif")
    exif = Image.Exif()
    exif[0x0112] = 6
    file = io.BytesIO()
    heif = pillow_heif.from_bytes("RGB", (64, 96), STORED[6].tobytes())
    heif.save(file, exif=exif.tobytes(), quality=95)
    assert open_photo(file.getvalue()).size == (96, 64)
    assert distance(file.getvalue(), SHOWN) < 4
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(GroundlingError, match=r"groundling\[heic\]"):
        open_photo(file.getvalue())


def cut_out():
    """White parts are transparent, over black."""
    seen = (SHOWN != 255).any(axis=2, keepdims=True)
    return Image.fromarray(np.dstack([SHOWN * seen, 255 * seen]).astype(np.uint8))


@pytest.mark.parametrize(
    ("image", "kind", "plain"),
    [
        (Image.fromarray(GREY), "PNG", GREY),
        (Image.fromarray(GREY).convert("LA"), "PNG", GREY),
        (Image.fromarray(GREY > 128), "PNG", 255 * (GREY > 128)),
        (Image.fromarray(SHOWN).quantize(), "GIF", SHOWN),
        (Image.fromarray(GREY.astype(np.uint16) * 257), "PNG", GREY),
        (Image.fromarray((GREY.astype(np.uint16) * 257).astype(">u2")), "TIFF", GREY),
        (Image.fromarray(GREY).convert("I"), "TIFF", GREY),
        (Image.fromarray(GREY).convert("F"), "TIFF", GREY),
        (Image.fromarray(GREY / np.float32(255)), "TIFF", GREY),
        (Image.fromarray(SHOWN).convert("CMYK"), "TIFF", SHOWN),
        (Image.fromarray(SHOWN).convert("CMYK"), "JPEG", SHOWN),
        (cut_out(), "PNG", SHOWN),
        (cut_out().quantize(), "PNG", SHOWN),
    ],
    ids=lambda value: getattr(value, "mode", value if isinstance(value, str) else ""),
)
def test_pixel_formats_match_their_plain_copy(image, kind, plain):
    assert distance(image, plain) == 0
    assert distance(encoded(image, kind), plain) <= (kind == "JPEG")


def test_print_photo_with_an_unusable_profile_is_still_read():
    image = Image.fromarray(SHOWN).convert("CMYK")
    assert distance(encoded(image, "TIFF", icc_profile=b"not a profile"), SHOWN) == 0


def test_arrays_of_any_depth_are_the_same_photo():
    forms = [SHOWN / 255, SHOWN.astype(float), SHOWN.astype(int), SHOWN.astype(np.uint16) * 257]
    forms += [np.asarray(cut_out()), np.asfortranarray(SHOWN), Image.fromarray(SHOWN)]
    assert {open_photo(form).digest for form in forms} == {open_photo(SHOWN).digest}
    assert open_photo(SHOWN.reshape(96, 64, 3)).digest != open_photo(SHOWN).digest


def test_a_photo_is_a_snapshot(tmp_path):
    array, image, path = SHOWN.copy(), Image.fromarray(SHOWN), tmp_path / "a.png"
    path.write_bytes(content := encoded(image))
    photos = [open_photo(form) for form in (array, image, path)]
    array[:] = 0
    image.paste(0, (0, 0, 96, 64))
    image.save(path)
    assert [distance(photo, SHOWN) for photo in photos] == [0, 0, 0]
    assert photos[2].digest == hashlib.sha256(content).hexdigest()
    for photo, form in zip(photos, (array, image, path), strict=True):
        assert open_photo(form).digest != photo.digest


def test_jpegs_decode_small_but_never_below_min_side():
    photo = open_photo(phone_photo(6, "JPEG"))
    sizes = [photo.pixels(side).size for side in (None, 8, 9, 32, 33, 500)]
    assert sizes == [(96, 64), (12, 8), (24, 16), (48, 32), (96, 64), (96, 64)]
    assert photo.pixels(16) is photo.pixels(15)
    assert photo.size == (96, 64)


def png_header(width, height):
    content = encoded(Image.new("L", (1, 1)))
    chunk = b"IHDR" + struct.pack(">II", width, height) + content[24:29]
    return content[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + content[33:]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_the_pixel_limit_is_above_a_200_megapixel_photo():
    assert open_photo(png_header(16320, 12240)).size == (16320, 12240)
    for huge in (png_header(16000, 16000), np.broadcast_to(np.uint8(0), (20000, 20000, 3))):
        with pytest.raises(GroundlingError, match="limit of 250 megapixels"):
            open_photo(huge)


@pytest.mark.parametrize(
    "name", ["missing", "folder", "empty", "text", "cut.jpg", "cut.png", "eps"]
)
def test_bad_files_are_named(tmp_path, name):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8))
    (tmp_path / "folder").mkdir()
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("<html>Not found</html>")
    (tmp_path / "cut.jpg").write_bytes(encoded(noise, "JPEG")[:1500])
    (tmp_path / "cut.png").write_bytes(encoded(noise)[:1500])
    (tmp_path / "eps").write_bytes(encoded(noise, "EPS"))
    with pytest.raises(GroundlingError) as error:
        open_photo(tmp_path / name).pixels(8)
    assert str(tmp_path / name) in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    "wrong",
    [
        SHOWN.transpose(2, 0, 1),
        SHOWN[None],
        SHOWN[:0],
        GREY[0],
        SHOWN * np.nan,
        SHOWN / 128 - 1,
        SHOWN.astype(str),
        None,
        [[0]],
    ],
)
def test_wrong_arrays_are_refused(wrong):
    with pytest.raises(GroundlingError):
        open_photo(wrong)


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(["JPEG", "PNG", "WEBP"]), st.integers(0, 400), st.binary(max_size=4))
def test_damage_gives_a_picture_of_the_stated_size_or_one_line(kind, at, junk):
    content = phone_photo(6, kind)
    with contextlib.suppress(GroundlingError):
        photo = open_photo(content[:at] + junk + content[at + len(junk) :])
        assert photo.pixels().size == photo.size
