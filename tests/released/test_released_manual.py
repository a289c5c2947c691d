"""Programs that follow the first release's manual still run."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from manual_examples import REPOSITORY, SELF_CONTAINED, read_blocks, run_blocks
from media.numbered_clips import write_clip
from PIL import Image

import groundling
from groundling import methods

MANUAL = Path(__file__).parent / "manual"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def untested_blocks(released, today):
    """The blocks that today's page lacks, and earlier ones in their language, which set them up."""
    last_changed = {block[0]: at for at, block in enumerate(released) if block not in today}
    return [block for at, block in enumerate(released) if at <= last_changed.get(block[0], -1)]


@pytest.mark.parametrize(
    "page", ["README.md", "docs/find.md", "docs/train.md", "docs/api.md", "docs/label.md"]
)
def test_the_self_contained_examples(page):
    today = read_blocks(REPOSITORY / page) if page in SELF_CONTAINED else []
    blocks = untested_blocks(read_blocks(MANUAL / page), today)
    if not blocks:
        pytest.skip("today's manual has the same examples, and its own test runs them")
    run_blocks(blocks)


def test_a_changed_block_is_run_with_those_that_set_it_up():
    load, command, find, draw = ("python", "a"), ("sh", "b"), ("python", "c"), ("python", "d")
    assert untested_blocks([load, command, find, draw], [load, command, draw]) == [load, find]


def test_the_evaluation_examples(capsys):
    shutil.copytree(Path(__file__).parent / "v1" / "default", "my-model")
    truth = [{"phrase": "the ball", "boxes": [[486, 355, 532, 395]]}]
    row = {"file_name": "examples/soccer.jpg", "text": "the ball", "truth": truth}
    Path("test.jsonl").write_text(json.dumps(row))
    run_blocks(read_blocks(MANUAL / "docs/evaluate.md"), {"groundling": groundling})
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    accuracies = [words[2] for words in lines if words[:2] == ["Accuracy,", "micro"]]
    assert accuracies == ["100.0%", "0.0%"]  # the model, then a box round the whole photo


def test_the_video_examples(photos, capsys):
    frames = [np.asarray(Image.open(photos / "dog-human.jpg"))] * 2
    write_clip(Path("clip.mp4"), frames)
    run_blocks(read_blocks(MANUAL / "docs/video.md"), {"camera_frames": lambda: iter(frames)})
    assert [line.split()[1] for line in capsys.readouterr().out.splitlines()] == ["0", "1"]
    assert Path("boxed.mp4").stat().st_size


def test_the_example_of_a_new_method(captions, photos, tiny, tmp_path, monkeypatch):
    ((_, code),) = read_blocks(MANUAL / "docs/papers.md")
    Path("released_contrast.py").write_text(code)
    monkeypatch.setattr(methods, "__path__", [*methods.__path__, str(tmp_path)])
    groundling.train(captions, "model", method="released-contrast", settings={"epochs": 1}, **tiny)
    assert groundling.load("model", runtime="torch").find(photos / "jockey.jpg", "the man")
