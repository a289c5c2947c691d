"""The manual's examples run as they stand, on the real model."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from groundling.cli import app

REPOSITORY = Path(__file__).parent.parent
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
# The other pages' examples need a clip, a server, a cluster or a dataset, and have their own tests.
SELF_CONTAINED = ["README.md", "docs/find.md", "docs/train.md", "docs/api.md", "docs/label.md"]


@pytest.mark.parametrize("page", SELF_CONTAINED)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (REPOSITORY / page).read_text(), re.DOTALL)
    assert blocks
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
            continue
        for command in re.split(r"&&|\n", code.replace("\\\n", "")):
            words = shlex.split(command, comments=True)
            if words[:1] == ["groundling"]:
                result = CliRunner().invoke(app, words[1:], catch_exceptions=False)
                assert result.exit_code == 0, result.output
                assert "No match" not in result.output
                if "--json" in words:
                    assert all(json.loads(line) for line in result.stdout.splitlines())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link
