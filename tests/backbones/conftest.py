import pytest

import groundling
from groundling.media.photos import open_photo


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty folder for compiled models, tokenizers and word lists."""
    monkeypatch.setenv("GROUNDLING_CACHE", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def encoder(tiny):
    """A new one, which has loaded nothing and remembers nothing."""
    return groundling.load(**tiny).encoder


@pytest.fixture
def photo(photos):
    return open_photo(photos / "soccer.jpg")
