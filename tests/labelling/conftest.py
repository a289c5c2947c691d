import pytest
from labelling.painted import PaintModel, small_collection


@pytest.fixture
def model():
    return PaintModel()


@pytest.fixture
def table(tmp_path):
    return small_collection(tmp_path / "data")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
