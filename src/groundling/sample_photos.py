"""The public-domain photos that calibrate quantisation, and that the page offers as examples."""

from pathlib import Path

# A wheel carries them in the package, and a checkout has them in examples/.
_PACKAGED = Path(__file__).parent / "examples"
FOLDER = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "examples"

# They are named, since a file that a user saves in that folder must not change the calibration.
_NAMES = """
    aquarium baby-bear bakery burger coffee dog-human jockey pilots pizza soccer surfing taxis
"""
PHOTOS = [FOLDER / f"{name}.jpg" for name in _NAMES.split()]
