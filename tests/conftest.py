from pathlib import Path

import pytest
from hypothesis import settings

import groundling

REPOSITORY = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    folder = REPOSITORY.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the sample datasets are not beside the checkout")
    return folder


@pytest.fixture(scope="session", autouse=True)
def features_folder(tmp_path_factory):
    """Tests leave the user's own feature cache alone."""
    folder = tmp_path_factory.mktemp("features")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GROUNDLING_FEATURES", str(folder))
        yield folder


@pytest.fixture(scope="session")
def photos():
    """Twelve real photos, by name: photos / "jockey.jpg"."""
    return REPOSITORY / "examples"


@pytest.fixture(scope="session")
def real_model():
    """The shipped model on the real backbones. They download and convert on the first run."""
    return groundling.load()


@pytest.fixture(scope="session")
def tiny_backbones(tmp_path_factory):
    pytest.importorskip("torch")  # .ci/minimum-versions --readers has none
    from tiny_backbones import make_tiny_backbones

    return make_tiny_backbones(tmp_path_factory.mktemp("backbones"))


@pytest.fixture(scope="session")
def tiny(tiny_backbones):
    """Keyword arguments that put `load` or `train` on the tiny backbones."""
    return {"backbones": tiny_backbones, "runtime": "torch"}


@pytest.fixture(scope="session")
def tiny_model_folder(tiny_backbones, tmp_path_factory):
    """An untrained model on the tiny backbones, for `--model FOLDER --runtime torch`."""
    from groundling.storage import StoredModel, write_model

    folder = tmp_path_factory.mktemp("models") / "tiny"
    write_model(StoredModel().with_backbones(tiny_backbones), folder)
    return folder


@pytest.fixture(scope="session")
def tiny_model(tiny_model_folder):
    return groundling.load(tiny_model_folder, runtime="torch")


@pytest.fixture(scope="session")
def captions():
    """A table of the twelve photos with two captions each."""
    return REPOSITORY / "examples" / "captions.csv"
