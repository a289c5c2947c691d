"""A request runs only the sources that it needs, and its answer never depends on earlier ones."""

import json
from copy import copy

import pytest
from typer.testing import CliRunner

import groundling
from groundling import GroundlingError
from groundling.backbones.memory import Memory
from groundling.backbones.source import Source
from groundling.cli import app
from groundling.language import parse_expression
from groundling.model import Model


def forgetful(model, effort="normal"):
    """The same loaded networks, with no photo remembered."""
    encoder = copy(model.encoder)
    encoder._features, encoder._scenes = Memory(2**26), Memory(2**23)
    return Model(model.stored, encoder, effort)


@pytest.fixture
def seen(monkeypatch):
    """The role of each source that looks at a view."""
    roles, see = [], Source.see
    monkeypatch.setattr(Source, "see", lambda s, views: roles.append(s.role) or see(s, views))
    return roles


@pytest.mark.parametrize(
    ("text", "roles"),
    [
        ("the man on the left", ["detr", "siglip"]),
        ("the giraffe", ["detr", "owl", "siglip"]),  # "not here" takes every source
        ("the man in a blue shirt", ["detr", "owl", "siglip"]),
        ("socks", ["owl", "siglip"]),
        ("the violin", ["detr", "owl", "siglip"]),
    ],
)
def test_only_the_needed_sources_look_and_each_once(real_model, photos, seen, text, roles):
    forgetful(real_model).find(photos / "soccer.jpg", text)
    assert sorted(seen) == roles


def test_a_thing_of_no_fixed_class_is_looked_for_without_detr_first(real_model):
    first, last = real_model.ranker.details(parse_expression("the helmet"))
    assert first.semantic and not first.detector
    assert last.semantic and last.detector


def test_answers_do_not_depend_on_the_order_of_the_questions(real_model, photos):
    texts = ["the man on the left", "socks", "the players in red", "the ball"]
    one, other, photo = forgetful(real_model), forgetful(real_model), photos / "soccer.jpg"
    forwards = [one.find(photo, text) for text in texts]
    assert [other.find(photo, text) for text in texts[::-1]] == forwards[::-1]


def test_the_best_effort_finds_the_same_man_with_every_source(real_model, photos, seen):
    (best,) = forgetful(real_model, "best").find(photos / "soccer.jpg", "the man on the left")
    assert set(seen) == {"detr", "owl", "siglip"}
    assert best.box == pytest.approx((28, 102, 167, 393), abs=20)


def test_the_effort_reaches_the_report(tiny_model_folder, photos, tmp_path):
    truth = [{"phrase": "the ball", "boxes": [[484, 353, 534, 396]]}]
    row = {"file_name": str(photos / "soccer.jpg"), "text": "the ball", "truth": truth}
    (tmp_path / "test.jsonl").write_text(json.dumps(row))
    options = [
        "--model",
        str(tiny_model_folder),
        "--runtime",
        "torch",
        "--effort",
        "best",
        "--json",
    ]
    result = CliRunner().invoke(app, ["eval", str(tmp_path / "test.jsonl"), *options])
    assert json.loads(result.stdout)["model"]["effort"] == "best"


def test_an_unknown_effort_is_refused():
    with pytest.raises(GroundlingError, match="'normal' or 'best'"):
        groundling.load(effort="fast")
