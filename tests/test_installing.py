"""The package works away from the checkout, with all its data files."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from groundling.sample_photos import PHOTOS

REPOSITORY = Path(__file__).parent.parent


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


@pytest.mark.usefixtures("real_model")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_finds_things(source, photos, tmp_path):
    if source == "wheel":
        python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=REPOSITORY)
        (package,) = tmp_path.glob("*.whl")
    elif (REPOSITORY / ".git").exists():
        package = f"git+{REPOSITORY.as_uri()}"
    else:
        pytest.skip("this copy is not a git checkout")
    site = tmp_path / "site"
    python("-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", site, package)

    def data_files(root):
        files = (file for file in (root / "groundling").rglob("*") if file.is_file())
        return {file.relative_to(root) for file in files if file.suffix not in (".py", ".pyc")}

    examples = {Path("groundling/examples", photo.name) for photo in PHOTOS}
    assert data_files(site) == data_files(REPOSITORY / "src") | examples
    away = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = "from groundling.sample_photos import FOLDER; print(FOLDER)"
    assert str(site) in python("-c", where, **away)
    found = python("-m", "groundling", "find", photos / "soccer.jpg", "the ball", "--json", **away)
    assert json.loads(found)["box"] == pytest.approx([484, 353, 534, 396], abs=8)
