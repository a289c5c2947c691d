import numpy as np
import pytest

from groundling import GroundlingError
from groundling.language import parse_expression
from groundling.methods import method_class, method_names
from groundling.methods.parts.vocabulary import UNKNOWN, read_classes
from groundling.methods.parts.word_vectors import read_glove
from groundling.storage import StoredModel
from groundling.training.plan import make_plan

FACTS = {"region_width": 4, "supplied_features": True}


def begun(name, texts, **settings):
    return method_class(name).begin(StoredModel(name, settings=settings, facts=FACTS), texts, None)


def test_a_class_file_gives_the_queries(tmp_path):
    path = tmp_path / "classes.csv"
    path.write_bytes("\ufeff0,bowl,,bowls\r\n1,leaves,,\r\n\r\nStorage tank, silo\r\n".encode())
    icr = begun("icr", [], classes=str(path))
    assert icr.facts["vocabulary"] == [
        "bowl",
        "leaves",
        "storage tank",
        "it",
        "them",
        "that",
        "they",
    ]
    caption = "Put it in Bowls, then the bowl and a leaf by the storage tanks, a tank and a silo"
    assert [(caption[slice(*p.span)], p.name) for p in icr.phrases(caption)] == [
        ("it", "it"),
        ("Bowls", "bowl"),
        ("bowl", "bowl"),
        ("leaf", "leaves"),
        ("storage tanks", "storage tank"),
        ("silo", "storage tank"),
    ]
    asked = ["the red bowl beside the silo", "a zebra in a bowl", "them", "the big storage tank"]
    assert [icr.class_of(parse_expression(text)) for text in asked] == [0, UNKNOWN, 4, 2]


def test_youcook2s_own_class_file(shared_data):
    classes = read_classes(shared_data / "youcook2" / "class_file.csv")
    assert (len(classes), classes[0], classes[-1]) == (67, ["bowl", "bowls"], ["they"])


def test_captions_give_their_nouns():
    texts = [["Fry the eggs in a pan."], ["Add an egg to the wok."]]
    pronouns = ["it", "them", "that", "they"]
    assert begun("icr", texts).facts["vocabulary"] == ["egg", "pan", "wok", *pronouns]
    assert begun("icr", texts, min_mentions=2).facts["vocabulary"] == ["egg", *pronouns]


def test_glove_words_keep_their_vectors_and_others_are_zero(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text("mug name@x.com 9 9\nmug 1 2\nzebra 7 7\nunder -0.5 1e-1\n")
    dtmr = begun("dtmr", [["mug under a shelf"]], glove=str(path))
    path.unlink()
    vectors = dtmr.word_vectors(["under", "shelf", "mug", "zebra"])
    np.testing.assert_allclose(vectors, [[-0.5, 0.1], [0, 0], [1, 2], [0, 0]])


@pytest.mark.parametrize("text", ["mug 1 2\npan 1\n", "mug 1 x\n", "mug nan 1\n", "cat 1 2\n", ""])
def test_a_bad_glove_file_is_named(tmp_path, text):
    (tmp_path / "glove.txt").write_text(text)
    with pytest.raises(GroundlingError, match=r"glove\.txt"):
        read_glove(tmp_path / "glove.txt", {"mug", "pan"})


def test_every_preset_is_valid_and_leaves_out_the_priors():
    assert set(method_names()) >= {"default", "dtmr", "dtmr-kd", "icr", "grounder", "dvsa"}
    for name in ("dtmr", "dtmr-kd", "icr", "grounder", "dvsa"):
        for preset in {"paper", *method_class(name).presets}:
            settings = make_plan(name, preset=preset).initial.settings
            assert not settings["hints"] and not settings["size_prior"]
            assert not name.startswith("dtmr") or not settings["joint"]


def test_the_papers_dtmr_has_its_size_and_its_steps():
    plan, kind = make_plan("dtmr-kd", preset="paper"), method_class("dtmr-kd")
    facts = {"region_width": 2048, "word_width": 300}
    method = kind(kind.settings_type(**plan.initial.settings), facts, None)
    assert round(sum(weight.numel() for weight in method.parameters()), -5) == 13_500_000
    assert plan.schedule.epochs * plan.schedule.epoch_steps == 150_000


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("parts", {}, "Choose from .*dtmr-kd"),
        ("icr", {"preset": "fast"}, "Choose from paper"),
        ("icr", {"settings": {"iterations": -1}}, "iterations"),
        ("dtmr", {"settings": {"form": "spoken"}}, "released or printed"),
        ("dtmr", {"settings": {"learning_rate": float("nan")}}, "learning_rate"),
        ("dtmr", {"teacher": "somewhere"}, "eta is 0"),
    ],
)
def test_a_wrong_choice_is_refused_before_any_work(method, options, message):
    with pytest.raises(GroundlingError, match=message):
        make_plan(method, **options)
