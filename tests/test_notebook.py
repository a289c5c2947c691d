"""The notebook in examples/, run cell by cell on the tiny backbones."""

import json
import tempfile
from functools import partial

import groundling


def test_the_notebook_ends_with_a_taught_model(photos, tiny, tiny_model, tmp_path, monkeypatch):
    load, before = groundling.load, sorted(photos.iterdir())
    monkeypatch.chdir(photos)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(groundling, "load", lambda: tiny_model)
    monkeypatch.setattr(groundling, "train", partial(groundling.train, **tiny))
    names = {}
    for cell in json.loads((photos / "tour.ipynb").read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)

    saved = load(names["folder"] / "model", runtime="torch")
    ask = {"photo": "pilots.jpg", "text": "meatball", "threshold": 0}
    assert saved.find(**ask) == names["taught"].find(**ask) != tiny_model.find(**ask)
    assert sorted(photos.iterdir()) == before
