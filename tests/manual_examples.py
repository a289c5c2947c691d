"""Reading and running the code blocks of a manual."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

from typer.testing import CliRunner

from groundling.backbones.cache import FeatureCache
from groundling.backbones.encoder import Encoder
from groundling.cli import app

REPOSITORY = Path(__file__).parent.parent
# The other pages' examples need a clip, a server, a cluster or a dataset, and have their own tests.
SELF_CONTAINED = [
    "README.md",
    "docs/find.md",
    "docs/train.md",
    "docs/api.md",
    "docs/label.md",
    "docs/masks.md",
]


def read_blocks(page):
    """The language and code of each shell or Python block."""
    return re.findall(r"```(sh|python)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def run_blocks(blocks, names=None):
    """Run them in order in the current folder, beside a copy of the sample photos."""
    shutil.copytree(REPOSITORY / "examples", "examples")
    names = dict(names or {})
    with encoding_each_photo_once():
        for language, code in blocks:
            if language == "python":
                exec(code, names)
            else:
                run_commands(code)


def encoding_each_photo_once():
    """The examples share a few photos. An answer never depends on what is cached."""
    begin = Encoder.__init__

    def with_cache(self, backbones, runtime, cache=None, *more):
        begin(self, backbones, runtime, FeatureCache(), *more)

    return patch.object(Encoder, "__init__", with_cache)


def run_commands(code):
    for command in re.split(r"&&|\n", code.replace("\\\n", "")):
        words = shlex.split(command, comments=True)
        if words[:1] == ["python"] and words[1].startswith("examples/"):
            subprocess.run([sys.executable, *words[1:]], check=True)
        if words[:1] == ["groundling"]:
            result = CliRunner().invoke(app, words[1:], catch_exceptions=False)
            assert result.exit_code == 0, result.output
            assert "No match" not in result.output
            if "--json" in words:
                assert all(json.loads(line) for line in result.stdout.splitlines())
