import io

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from groundling.errors import GroundlingError
from groundling.media.photos import open_pages, open_photo

SHOWN = np.random.default_rng(0).integers(0, 256, (60, 90, 3), np.uint8)
UNIT = SHOWN / 255
SENSOR = (UNIT * 3000).round().astype(np.uint16)
BANDS = {"photometric": "minisblack", "planarconfig": "contig"}


def tiff(*pages, **settings):
    file = io.BytesIO()
    with tifffile.TiffWriter(file, bigtiff=settings.pop("bigtiff", False)) as writer:
        for page in pages:
            writer.write(page, **settings)
    return file.getvalue()


def error(photo, expected):
    return np.abs(np.asarray(open_photo(photo).pixels(), int) - np.atleast_3d(expected)).max()


FILES = {
    "12 of 16 bits": tiff(SENSOR, photometric="rgb"),
    "14 of 16 bits": tiff((UNIT * 16383).astype(np.uint16), photometric="rgb", bigtiff=True),
    "a few photons": tiff((UNIT * 120).round().astype(np.uint16), photometric="rgb"),
    "three bands": tiff(SENSOR, **BANDS),
    "three bands of 8 bits": tiff(SHOWN, **BANDS),
    "five bands": tiff(np.dstack([SENSOR, SENSOR[::-1, :, :2] * 9]), **BANDS),
    "infrared is not alpha": tiff(np.dstack([SHOWN, SHOWN[..., 0] * 0]), **BANDS),
    "opaque": tiff(np.dstack([SENSOR, np.full((60, 90), 65535, np.uint16)]), photometric="rgb"),
    "planes": tiff(SENSOR.transpose(2, 0, 1), photometric="minisblack", planarconfig="separate"),
    "tiles": tiff(SENSOR, photometric="rgb", compression="lzw", predictor=True, tile=(32, 32)),
    "floats": tiff(UNIT.astype(np.float32), photometric="rgb", compression="zlib", predictor=True),
    "half floats": tiff(UNIT.astype(np.float16), photometric="rgb"),
    "reflectance": tiff(UNIT * 0.3, photometric="rgb"),
    "thermal": tiff(SENSOR + 29_000, photometric="rgb"),
    "signed": tiff(SENSOR.astype(np.int16) - 1000, photometric="rgb"),
    "decibels": tiff(UNIT * 25 - 30, photometric="rgb"),
    "png": imagecodecs.png_encode(SENSOR),
}


@pytest.mark.parametrize("name", FILES)
def test_sensor_files_show_the_same_picture_as_the_plain_copy(name):
    assert error(FILES[name], SHOWN) <= 1


def test_one_band_is_grey_in_every_form():
    band, grey = SENSOR[..., 0].copy(), SHOWN[..., 0]
    inverted = tiff(3000 - band, photometric="miniswhite")
    for form in (tiff(band), inverted, imagecodecs.png_encode(band), Image.fromarray(band), band):
        assert error(form, grey) <= 1


def test_hot_pixels_and_missing_values_do_not_set_the_range():
    hot, gaps, expected = SENSOR.copy(), SENSOR.astype(np.float32), SHOWN.copy()
    hot[0, 0], expected[0, 0] = 65535, 255
    assert error(tiff(hot, photometric="rgb"), expected) <= 1
    gaps[:10], gaps[10:20], expected[:20] = np.nan, -9999, 0
    nodata = [(42113, "s", 0, "-9999", True)]
    assert error(tiff(gaps, photometric="rgb", extratags=nodata), expected) <= 1


@given(st.floats(-6, 6), st.floats(-100, 100))
def test_a_sensors_units_hardly_change_the_picture(power, offset):
    values = (UNIT[..., 0] + offset) * 10**power
    shown = np.asarray(open_photo(tiff(values)).pixels())[..., 0]
    assert np.corrcoef(shown.ravel(), values.ravel())[0, 1] > 0.99
    assert np.ptp(shown) >= 120


def test_every_page_of_a_stack_is_a_photo(capsys):
    pages = [SHOWN, SHOWN[::-1], SHOWN[:30]]
    photos = list(open_pages(tiff(*pages, photometric="rgb")))
    assert [photo.page for photo in photos] == [1, 2, 3]
    assert [error(photo, page) for photo, page in zip(photos, pages, strict=True)] == [0, 0, 0]
    assert len({photo.digest for photo in photos}) == 3
    assert capsys.readouterr().err == ""
    with pytest.raises(GroundlingError, match="no page 4"):
        open_photo(tiff(*pages, photometric="rgb"), page=4)


def test_pages_of_a_fax():
    pages, file = [SHOWN[..., 0] > 128, SHOWN[..., 1] > 128], io.BytesIO()
    first, second = map(Image.fromarray, pages)
    first.save(file, "TIFF", save_all=True, append_images=[second], compression="group4")
    photos = open_pages(file.getvalue())
    assert [error(photo, 255 * page) for photo, page in zip(photos, pages, strict=True)] == [0, 0]


@pytest.mark.parametrize("kind", ["TIFF", "GIF", "PNG", "WEBP"])
def test_where_one_photo_is_wanted_the_others_are_mentioned(capsys, kind):
    file, others = io.BytesIO(), [Image.fromarray(SHOWN[::-1]), Image.fromarray(SHOWN[:, ::-1])]
    Image.new("RGB", (90, 60), "white").save(file, kind, save_all=True, append_images=others)
    assert error(open_photo(file.getvalue(), name="scan"), 255) <= 1
    assert "scan holds 3 pictures" in capsys.readouterr().err


def test_overviews_are_not_pages(capsys):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(SHOWN, photometric="rgb")
        writer.write(SHOWN[::2, ::2], photometric="rgb", subfiletype=1)
    (photo,) = open_pages(file.getvalue())
    assert (photo.page, error(photo, SHOWN), capsys.readouterr().err) == (None, 0, "")


@given(st.integers(0, 300), st.binary(min_size=1, max_size=4), st.booleans())
def test_a_damaged_tiff_gives_a_picture_or_one_line(at, junk, is_cut):
    content = tiff(SENSOR[:8, :8], SENSOR[:8, :8], photometric="rgb")
    content = content[:at] if is_cut else content[:at] + junk + content[at + len(junk) :]
    try:
        assert all(photo.pixels().size == photo.size for photo in open_pages(content))
    except GroundlingError as problem:
        assert "\n" not in str(problem)
