import pytest
from PIL import Image


@pytest.fixture
def put(tmp_path):
    """Write a file under `tmp_path`: text, bytes, or with no content a small photo."""

    def write(name, content=None):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            Image.new("RGB", (40, 30), "red").save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
