"""Results go to standard output, and bad input gets one line on standard error."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from spine.processes import run_command


@pytest.fixture
def run(command, tiny_model_folder, tiny_backbones, blocks, photos, tmp_path, monkeypatch):
    """Runs a command on the tiny backbones, in a folder of good and bad files."""
    monkeypatch.chdir(tmp_path)
    whole = (photos / "pizza.jpg").read_bytes()
    files = {"photo.jpg": whole, "cut.jpg": whole[: len(whole) // 2], "empty.jpg": b""}
    files |= {"text.jpg": b"words", "header.csv": b"file_name,text\n", "bare/photo.jpg": whole}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    shutil.copytree(blocks.parent, "blocks")
    for role, name in tiny_backbones.items():
        (tmp_path / role).symlink_to(name)
    shutil.copytree("owl", "cut-owl")
    (tmp_path / "cut-owl/model.safetensors").write_bytes(b"\x40" + bytes(20))

    def with_tiny(name, *arguments):
        tiny = [f"--backbone={role}={folder}" for role, folder in tiny_backbones.items()]
        chosen = tiny if name == "train" else ["--model", tiny_model_folder]
        return command(name, *chosen, "--runtime", "torch", *arguments)

    return with_tiny


FIND = ["find", "photo.jpg", "a dog"]
TRAIN = ["train", "blocks", "--out", "model"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["find", "gone.jpg", "a dog"], "gone.jpg"),
        (["find", "gone.mp4", "a dog"], "gone.mp4"),
        (["find", "cut.jpg", "a dog"], "cut.jpg"),
        (["find", "empty.jpg", "a dog"], "empty.jpg"),
        (["find", "text.jpg", "a dog"], "text.jpg"),
        (["find", "owl", "a dog"], "folder"),
        (["find", "photo.jpg", ""], "empty"),
        (["find", "photo.jpg", "a dog", " "], "empty"),
        (["find", "photo.jpg", "dog " * 30_000], "limit"),
        (["ground", "photo.jpg", ""], "empty"),
        (["ground", "cut.jpg", "A dog runs."], "cut.jpg"),
        (["ground", "film.mp4", "A dog runs."], "it is a clip"),
        ([*FIND, "--model", "gone"], "gone"),
        ([*FIND, "--model", "bare"], "not a groundling model"),
        ([*FIND, "--model", "nobody/nothing"], "nobody/nothing"),
        ([*FIND, "--threshold", "50"], "0 to 1"),
        ([*FIND, "--threshold", "nan"], "0 to 1"),
        ([*FIND, "--top-k", "0"], "at least 1"),
        ([*FIND, "--runtime", "fast"], "fast"),
        ([*FIND, "--backbone", "owl"], "NAME=VALUE"),
        ([*FIND, "--backbone", "clip=owl"], "clip"),
        ([*FIND, "--backbone", "owl=bare"], "bare"),
        ([*FIND, "--backbone", "owl=detr"], "detr"),
        ([*FIND, "--backbone", "owl=siglip"], "siglip"),
        ([*FIND, "--backbone", "siglip=detr"], "detr"),
        ([*FIND, "--backbone", "owl=cut-owl"], "cut-owl"),
        ([*FIND, "--draw", "photo.jpg"], "overwrite"),
        ([*FIND, "--crops", "text.jpg"], "takes a folder"),
        ([*FIND, "--draw", "out.txt"], "out.txt"),
        ([*FIND, "--draw", "photo.jpg/out.png"], "photo.jpg"),
        (["train", "gone.csv", "--out", "model"], "gone.csv"),
        (["train", "header.csv", "--out", "model"], "header.csv"),
        (["train", "bare", "--out", "model"], "train needs --boxes"),
        (["label", "bare", "--out", "run"], "label needs --classes"),
        (["train", "blocks", "--out", "bare"], "not a model"),
        ([*TRAIN, "--method", "best"], "best"),
        ([*TRAIN, "--start", "gone"], "gone"),
        ([*TRAIN, "--set", "epoch=3"], "epochs"),
        ([*TRAIN, "--set", "epochs=many"], "epochs"),
        ([*TRAIN, "--set", "batch_size=0"], "batch_size"),
        ([*TRAIN, "--set", "learning_rate=-1"], "learning_rate"),
        ([*TRAIN, "--set", "held_out=NaN"], "held_out"),
        ([*TRAIN, "--set", "rank=-1"], "rank"),
        (["eval", "gone.jsonl"], "gone.jsonl"),
        (["eval", "blocks/train.jsonl"], "truth"),
        (["eval", "bare"], "truth"),
    ],
    ids=lambda value: " ".join(value)[:60] if isinstance(value, list) else "",
)
def test_bad_input_gets_one_line_that_names_the_cause(run, arguments, cause):
    status, _, stderr = run(*arguments)
    *progress, last = stderr.splitlines()
    assert (status, last[:12]) == (1, "groundling: ")
    assert cause in last
    assert all(line.startswith(("Reading ", "No match")) for line in progress)


def test_a_real_process_prints_no_traceback(tmp_path):
    done = run_command("find", tmp_path / "gone.jpg", "a dog")
    assert (done.status, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)


def test_help_loads_no_heavy_library():
    done = run_command("--help")
    assert all(name in done.stdout for name in ("find", "train", "eval", "prepare"))
    assert not {"torch", "transformers", "openvino", "numpy"} & set(done.modules)


def test_json_has_one_match_a_line(run, tiny_model):
    texts = ["the dog", 'the "café" table']
    status, stdout, _ = run("find", "photo.jpg", *texts, "--json", "--threshold", "0")
    expected = [m for text in texts for m in tiny_model.find("photo.jpg", text, threshold=0)]
    assert (status, len(expected)) == (0, 2)
    assert [json.loads(line) for line in stdout.splitlines()] == [
        {"box": list(m.box), "score": m.score, "text": m.text, "ambiguity": m.ambiguity}
        for m in expected
    ]


def test_ground_gives_spans_that_slice_back(run):
    caption = "A boy rides a scooter."
    stdout = run("ground", "photo.jpg", caption, "--json", "--threshold", "0")[1]
    matches = [json.loads(line) for line in stdout.splitlines()]
    assert [caption[slice(*match["span"])] for match in matches] == ["A boy", "a scooter"]


@pytest.mark.parametrize("command_name", ["find", "ground"])
def test_no_match_is_no_error_and_no_result(run, command_name):
    status, stdout, stderr = run(command_name, "photo.jpg", "a dog", "--threshold", "1")
    assert (status, stdout) == (0, "")
    assert "No match for 'a dog'" in stderr


def test_draw_marks_the_box_that_it_prints(run):
    stdout = run(*FIND, "--json", "--threshold", "0", "--draw", "new/out.png")[1]
    x1, _, x2, y2 = map(int, json.loads(stdout)["box"])
    drawn, plain = (np.asarray(Image.open(name)) for name in ("new/out.png", "photo.jpg"))
    changed = (drawn != plain).any(axis=2)
    assert changed[y2 - 1, x1 + 1 : x2 - 1].all()
    assert changed.mean() < 0.2


def test_training_and_preparing_print_no_result(run, monkeypatch):
    prepared = []
    monkeypatch.setattr("groundling.media.speech.prepare", lambda: prepared.append("speech"))
    assert run(*TRAIN, "--set", "epochs=1")[:2] == (0, "")
    assert run("prepare", "--model", "model")[:2] == (0, "")
    assert prepared == ["speech"]
