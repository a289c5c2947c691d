"""Whole answers, against counts made by hand, a search of all pairings, and `find` itself."""

import csv
import json
from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from media.numbered_clips import numbered_clip
from PIL import Image
from typer.testing import CliRunner

import groundling
from groundling import GroundlingError, Match, Model
from groundling.cli import app
from groundling.datasets.truth import read_benchmark
from groundling.evaluation.rules import count_pairs

A, B, C = [0, 0, 40, 40], [50, 0, 90, 40], [100, 0, 140, 40]
NEAR_A = [2, 0, 42, 40]
# The photo, the text, its kind, the true boxes, and what `find` is made to answer.
REQUESTS = [
    ("a.jpg", "cups", "plural", [A, B], [B, A]),
    ("a.jpg", "forks", "plural", [A, B, C], [A, NEAR_A]),
    ("a.jpg", "the cat", "one", [], []),
    ("b.jpg", "the dog", "one", [], [C]),
    ("b.jpg", "the bowl", "one", [A], []),
    ("c.jpg", "plates", None, [A], [A, B, C]),
]


def write_manifest(folder, rows):
    for name in {row["file_name"] for row in rows if row["file_name"].endswith(".jpg")}:
        noise = np.random.default_rng(0).integers(0, 255, (150, 200, 3), np.uint8)
        Image.fromarray(noise).save(folder / name)
    path = folder / "test.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def as_rows(requests):
    return [
        {"file_name": name, "text": text, "kind": kind, "truth": [{"boxes": truth}]}
        for name, text, kind, truth, _ in requests
    ]


def read_rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def manifest(tmp_path, monkeypatch):
    answers = {text: boxes for _, text, _, _, boxes in REQUESTS}

    def find(self, photo, text):
        return [Match(tuple(box), 0.9, text) for box in answers[text]]

    monkeypatch.setattr(Model, "find", find)
    return write_manifest(tmp_path, as_rows(REQUESTS))


def shares(figures):
    names = "wholly_right precision recall f1 refused_when_absent answered_when_present"
    return [getattr(figures, name) for name in names.split()]


def test_boxes_are_pooled_over_the_file_its_halves_and_its_kinds(manifest, tiny_model):
    whole = groundling.evaluate(manifest, tiny_model).whole_answers
    assert (whole.overall.requests, whole.overall.absent) == (6, 2)
    assert shares(whole.overall) == [2 / 6, 4 / 8, 4 / 7, 8 / 15, 1 / 2, 3 / 4]
    assert shares(whole.development) == [2 / 4, 4 / 7, 4 / 6, 8 / 13, 1, 1]
    assert shares(whole.other_half) == [0, 0, 0, 0, 0, 0]
    assert {kind: shares(figures) for kind, figures in whole.overall.kinds.items()} == {
        "one": [1 / 3, 0, 0, 0, 1 / 2, 0],
        "plural": [1 / 2, 3 / 4, 3 / 5, 6 / 9, None, 1],
    }
    assert shares(whole.development.kinds["one"]) == [1, None, None, None, 1, None]


def test_the_command_shows_them_and_writes_each_answer(manifest, tiny_model_folder, tmp_path):
    command = ["eval", str(manifest), "--model", str(tiny_model_folder), "--runtime", "torch"]
    shown = CliRunner().invoke(app, [*command, "--predictions", str(tmp_path / "p.jsonl")]).stdout
    lines = [" ".join(line.split()) for line in shown.splitlines()]
    assert "F1 53.3% 61.5% 0.0%" in lines
    assert "plural 2 50.0% 75.0% 60.0% 66.7% 100.0%" in lines
    rows = read_rows(tmp_path / "p.jsonl")
    assert [row["text"] for row in rows if row["whole_answer"]["right"]] == ["cups", "the cat"]
    assert (rows[1]["kind"], rows[1]["whole_answer"]["boxes"]) == ("plural", [A, NEAR_A])
    whole = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)["whole_answers"]
    assert (whole["overall"]["f1"], whole["overall"]["kinds"]["plural"]["f1"]) == (8 / 15, 6 / 9)
    assert "F1" not in CliRunner().invoke(app, [*command, "--no-whole-answers"]).stdout


def test_the_form_of_the_truth_decides_unless_the_caller_does(manifest, tiny_model):
    rows = as_rows(REQUESTS[:2])
    write_manifest(manifest.parent, rows)
    assert groundling.evaluate(manifest, tiny_model).whole_answers is None
    asked_for = groundling.evaluate(manifest, tiny_model, whole_answers=True).whole_answers
    assert (asked_for.overall.f1, asked_for.other_half) == (6 / 9, None)
    for row in rows:
        row["truth"][0]["class"] = row["text"]
    write_manifest(manifest.parent, rows)
    assert groundling.evaluate(manifest, tiny_model).whole_answers == asked_for


def test_a_file_where_nothing_ever_fits_is_scored(manifest, tiny_model):
    report = groundling.evaluate(
        write_manifest(manifest.parent, as_rows(REQUESTS[2:4])), tiny_model
    )
    assert report.overall is None
    assert shares(report.whole_answers.overall) == [1 / 2, 0, None, 0, 1 / 2, None]
    assert "Refused when absent" in str(report)


def test_a_damaged_photo_is_not_a_refusal(manifest, tiny_model):
    (manifest.parent / "b.jpg").write_text("not a photo")
    whole = groundling.evaluate(manifest, tiny_model).whole_answers
    assert (whole.overall, whole.other_half) == (whole.development, None)


def test_clips_and_true_candidates_have_no_whole_answers(manifest, tiny_model):
    assert groundling.evaluate(manifest, tiny_model, candidates="truth").whole_answers is None
    with pytest.raises(GroundlingError, match="detected candidates"):
        groundling.evaluate(manifest, tiny_model, candidates="truth", whole_answers=True)
    numbered_clip(manifest.parent / "a.mp4", 2, rate=1)
    row = {"file_name": "a.mp4", "text": "cups", "truth": [{"boxes": [A], "frame": 0}]}
    with pytest.raises(GroundlingError, match="on photos"):
        groundling.evaluate(write_manifest(manifest.parent, [row]), tiny_model, whole_answers=True)


def test_a_table_has_kinds_too(manifest):
    with manifest.with_suffix(".csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("file_name", "text", "kind", "truth")]
            + [(*request[:3], json.dumps([{"boxes": request[3]}])) for request in REQUESTS]
        )
    cases = read_benchmark(manifest.with_suffix(".csv")).cases
    assert [case.kind for case in cases] == [request[2] for request in REQUESTS]


def test_whole_answers_are_what_find_and_ground_give(real_model, photos, tmp_path):
    photo, caption = photos / "soccer.jpg", "Three players chase a ball past a giraffe."
    texts, spans = ["players", "the ball and a player", "a giraffe"], [(0, 13), (20, 26), (32, 41)]
    truth = [{"phrase": text, "boxes": []} for text in texts]
    truth += [{"span": span, "boxes": []} for span in spans]
    manifest = tmp_path / "test.jsonl"
    manifest.write_text(json.dumps({"file_name": str(photo), "text": caption, "truth": truth}))
    grounded = real_model.ground(photo, caption, spans=spans)
    expected = [real_model.find(photo, text) for text in texts]
    expected += [[m for m in grounded if m.text == caption[slice(*span)]] for span in spans]
    assert [len(expected[at]) for at in (3, 4, 5)] == [3, 1, 0]
    outcomes = groundling.evaluate(manifest, real_model).outcomes
    for outcome, matches in zip(outcomes, expected, strict=True):
        assert outcome.whole.boxes.tolist() == [[*match.box] for match in matches]
        assert outcome.whole.scores.tolist() == [match.score for match in matches]


# Boxes of one height on a short line overlap often, and often by exactly a half.
intervals = st.lists(st.tuples(st.integers(0, 4), st.integers(1, 5)), max_size=5)


@given(intervals, intervals)
def test_as_many_pairs_are_made_as_any_order_allows(found, true):
    def boxes(some):
        return np.array([[x, 0, x + width, 1] for x, width in some], float).reshape(-1, 4)

    def is_near(*pair):
        first, second = (set(range(x, x + width)) for x, width in pair)
        return 2 * len(first & second) >= len(first | second)

    fewer, more = sorted([found, true], key=len)
    most = max(sum(map(is_near, fewer, order)) for order in permutations(more))
    assert count_pairs(boxes(found), boxes(true)) == most


@pytest.mark.parametrize("half", ["development", "held-out"])
def test_the_benchmarks_requests_can_all_be_read(photos, half):
    benchmark = read_benchmark(photos.parent / "benchmarks" / "requests" / f"{half}.jsonl")
    assert len(benchmark.skipped) == 0
    assert list(Counter(case.kind for case in benchmark.cases).values()) == [10] * 10
