import json
import sys

import huggingface_hub
import numpy as np
import pytest
from PIL import Image

from groundling.cli import main

COLOURS = {"ship": (230, 30, 30), "dog": (30, 230, 30), "mug": (30, 30, 230)}


@pytest.fixture
def features(tmp_path, monkeypatch):
    """An empty feature cache for this test alone."""
    monkeypatch.setenv("GROUNDLING_FEATURES", str(tmp_path / "features"))
    monkeypatch.setattr("groundling.datasets.downloads.home", lambda: tmp_path)
    return tmp_path / "features"


@pytest.fixture
def hub_requests(monkeypatch):
    """Stands in for the hub: every download is recorded and fails."""
    asked = []

    def download(name, **_):
        asked.append(name)
        raise ConnectionError("no such repository")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    return asked


@pytest.fixture(scope="session")
def blocks(tmp_path_factory):
    """A manifest of 18 photos, each of one block whose colour goes with its caption's noun."""
    folder, random, rows = tmp_path_factory.mktemp("blocks"), np.random.default_rng(0), []
    for number, name in enumerate([*COLOURS] * 6):
        pixels = random.integers(100, 140, (96, 128, 3), np.uint8)
        x, y = random.integers(0, 48, 2)
        pixels[y : y + 48, x : x + 64] = COLOURS[name]
        Image.fromarray(pixels).save(folder / f"{number:02}.png")
        text = f"two {name}s" if number % 2 else f"the {name} on the left"
        rows.append(json.dumps({"file_name": f"{number:02}.png", "text": text}) + "\n")
    (folder / "train.jsonl").write_text("".join(rows))
    return folder / "train.jsonl"


@pytest.fixture
def command(monkeypatch, capsys, hub_requests):
    """Runs the command line in this process: (exit status, standard output, standard error)."""

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["groundling", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        stdout, stderr = capsys.readouterr()
        if isinstance(code := stopped.value.code, str):  # as the interpreter would
            return 1, stdout, f"{stderr}{code}\n"
        return code or 0, stdout, stderr

    return run
