"""Each dataset's scoring, on cases worked out by hand."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from groundling.datasets.example import Example, Skipped, SourceFile
from groundling.datasets.truth import Benchmark, Case, Target
from groundling.errors import GroundlingError
from groundling.evaluation.figures import bootstrap
from groundling.evaluation.outcomes import Answer, UnreadableCase
from groundling.evaluation.outputs import write_submission
from groundling.evaluation.scoring import score

SQUARE = [0, 0, 10, 10]
HALF = [0, 0, 10, 5]  # IoU 50/100; in whole pixels 66/121
UNDER_HALF = [0, 0, 10, 4.9]  # IoU 49/100; in whole pixels 64.9/121
FAR = [50, 50, 60, 60]


def boxes(*rows):
    return np.array(rows, float).reshape(-1, 4)


def target(*truth, **more):
    return Target("thing", boxes(*truth), **more)


def answer(*ranked, candidates=None):
    offered = boxes(*(ranked if candidates is None else candidates))
    return Answer(boxes(*ranked), np.linspace(0.9, 0.1, len(ranked)), offered)


def case(name, *targets, **more):
    return Case(Example(SourceFile(Path(name), name), "a thing", name), targets, **more)


def scored(protocol, answers, missing=(), **options):
    """`answers` maps each case to its list of answers."""
    absent = [Skipped(each.example.source.name, "no such file") for each in missing]
    benchmark = Benchmark("made up", "val", protocol, list(answers), absent, list(missing))
    return score(benchmark, answers.__getitem__, **options)


@pytest.mark.parametrize(
    ("protocol", "truth", "predicted", "is_hit"),
    [
        ("manifest", SQUARE, HALF, True),
        ("manifest", SQUARE, UNDER_HALF, False),
        ("refcoco", SQUARE, HALF, True),
        ("refcoco", SQUARE, UNDER_HALF, False),  # a hit if the pixel were added twice
        ("refcoco", [0, 0, 1, 10], [0, 0, 1, 10], False),  # one pixel wide
        ("refcoco", [0, 0, 2, 10], [0, 0, 2, 10], True),
        ("flickr30k", SQUARE, HALF, True),
        ("flickr30k", SQUARE, UNDER_HALF, False),
        ("youcook2", SQUARE, HALF, False),
        ("youcook2", SQUARE, [0, 0, 10, 5.1], True),
        ("activitynet", SQUARE, UNDER_HALF, True),
        ("activitynet", [0, 0, 9, 9], [0, 0, 9, 4], False),  # exactly 50/100 in whole pixels
        ("activitynet", [3, 3, 3, 3], [3, 3, 3, 3], False),  # single pixels never hit
        ("activitynet", [3, 3, 3, 3.5], [3, 3, 3, 3], False),
        ("activitynet", [3, 3, 3, 3], [3, 3, 3, 3.5], False),
        ("activitynet", [3, 3, 3, 9], [3, 3, 3, 9], True),  # but a line does
    ],
)
def test_hits_at_the_limit(protocol, truth, predicted, is_hit):
    assert scored(protocol, {case("a", target(truth)): [answer(predicted)]}).accuracy == is_hit


def test_video_sets_are_compared_in_their_own_frame():
    # In whole pixels the IoU is 3.2/6 as displayed, and 23/51 at ten times the size.
    def accuracy(scale):
        shown = case("a", target([0, 0, 5, 5]), official_scale=(scale, scale))
        return scored("activitynet", {shown: [answer([0, 0, 5, 2.2])]}).accuracy

    assert (accuracy(1), accuracy(10)) == (1, 0)


def test_micro_macro_halves_and_candidate_recall():
    cat, dog = target(SQUARE, label="cat"), target(FAR, SQUARE, label="dog")
    report = scored(
        "manifest",
        {
            case("c", cat): [answer()],  # an empty ranking
            case("b", cat, dog): [answer(FAR, SQUARE), answer(SQUARE)],
            case("a", cat, target(label="cat")): [answer(SQUARE), answer(FAR)],  # nothing to hit
            case("a", cat): [answer(HALF, candidates=[HALF, FAR, FAR, FAR])],
        },
    )
    figures = report.overall
    assert (figures.trials, figures.images, figures.accuracy) == (5, 3, 3 / 5)
    assert {k: (c.trials, c.accuracy) for k, c in figures.classes.items()} == {
        "cat": (4, 1 / 2),
        "dog": (1, 1),
    }
    assert (figures.macro, figures.candidate_recall) == (3 / 4, 4 / 5)
    assert figures.mean_candidates == (0 + 2 + 1 + 1 + 4) / 5
    assert (report.development.trials, report.development.accuracy) == (3, 2 / 3)  # a and c
    assert (report.other_half.trials, report.other_half.accuracy) == (2, 1 / 2)
    assert "60.0%" in str(report)
    assert json.loads(json.dumps(report.as_dict()))["overall"]["accuracy"] == 0.6


def test_flickr_any_box_merged_depths_and_types():
    pair = [SQUARE, [30, 0, 40, 10]]
    both = [0, 0, 40, 10]
    targets = (
        target(*pair, types=("people",)),
        target(*pair, types=("people", "other")),
        target(SQUARE, types=("animals",)),
        target(SQUARE, types=("animals",)),
    )
    answers = [
        answer(SQUARE, *[FAR] * 4, both),  # any-box first, merged sixth
        answer(both, *[FAR] * 3, SQUARE),  # merged first, any-box fifth
        answer(*[FAR] * 9, SQUARE),  # tenth
        answer(*[FAR] * 10, SQUARE),  # eleventh
    ]
    report = scored("flickr30k", {case("a", *targets): answers})
    assert report.overall.recall_at == {
        "any_box": {1: 1 / 4, 5: 2 / 4, 10: 3 / 4},
        "merged": {1: 1 / 4, 5: 1 / 4, 10: 3 / 4},
    }
    classes = report.overall.classes
    assert {k: each.trials for k, each in classes.items()} == {
        "animals": 2,
        "other": 1,
        "people": 2,
    }
    assert classes["other"].recall_at["any_box"] == {1: 0, 5: 1, 10: 1}
    assert classes["other"].recall_at["merged"] == {1: 1, 5: 1, 10: 1}
    assert "merged @10" in str(report)


@pytest.fixture
def youcook2():
    segment = case(
        "v",
        *(target(SQUARE, label="pan", slot=0, step=step) for step in range(3)),
        target(FAR, label="egg", slot=2, step=0),  # the object between these has no frames
        *(target(label="egg", slot=2, step=step) for step in (1, 2)),  # occluded
        ids={"video": "v", "segment": 3, "recipe_type": "113"},
        official_size=(720, 405),
        official_scale=(2, 2),
    )
    answers = [answer(SQUARE), answer(HALF), answer(), answer(FAR), answer(SQUARE), answer(SQUARE)]
    gone = case("gone", target(SQUARE, label="oil", step=0))
    return scored("youcook2", {segment: answers}, [gone])


def test_youcook2_skips_hidden_frames_and_missing_videos(youcook2):
    figures = youcook2.overall
    assert (figures.trials, figures.accuracy) == (4, 2 / 4)
    assert figures.macro == pytest.approx((1 / 3 + 1) / 2)
    assert (youcook2.official_average, youcook2.coverage) == ("macro", 1 / 2)


def test_youcook2_submission(youcook2, tmp_path):
    def box(corners, outside=0):
        named = dict(zip(["xtl", "ytl", "xbr", "ybr"], corners, strict=True))
        return named | {"outside": outside, "occluded": 0}

    write_submission(youcook2, tmp_path / "out.json")
    (name, video), *others = json.loads((tmp_path / "out.json").read_text())["database"].items()
    assert (name, others, video["rwidth"], video["rheight"]) == ("v", [], 720, 405)
    assert [thing["boxes"] for thing in video["segments"]["3"]["objects"]] == [
        [box([0, 0, 20, 20]), box([0, 0, 20, 10]), box([0, 0, 0, 0], outside=1)],
        [],
        [box([100, 100, 120, 120]), box([0, 0, 20, 20]), box([0, 0, 20, 20])],
    ]


@pytest.fixture
def activitynet():
    def word(slot, label, truth):
        return [target(*truth.get(k, []), label=label, slot=slot, step=k) for k in range(10)]

    segment = case(
        "v",
        *word(0, "man", {2: [FAR], 9: [FAR, SQUARE]}),  # right on one frame of two, for one box
        *word(3, "man", {4: [SQUARE]}),  # right only on frames where it was not annotated
        *word(5, "hat", {0: [SQUARE]}),
        ids={"video": "v", "segment": 10},
    )
    answers = [answer(FAR if at == 14 else SQUARE) for at in range(30)]
    gone = case("gone", *word(0, "man", {1: [SQUARE], 2: [SQUARE]}))
    return scored("activitynet", {segment: answers}, [gone])


def test_activitynet_makes_one_trial_of_a_word_and_a_miss_of_a_missing_video(activitynet):
    figures = activitynet.overall
    assert (figures.trials, figures.accuracy) == (4, 2 / 4)
    assert figures.macro == pytest.approx((1 / 3 + 1) / 2)
    assert activitynet.coverage == 1 / 2


def test_activitynet_submission(activitynet, tmp_path):
    write_submission(activitynet, tmp_path / "submission.zip")
    with zipfile.ZipFile(tmp_path / "submission.zip") as archive:
        written = json.loads(archive.read("submission_gt.json"))
    assert (written["eval_mode"], written["external_data"]["used"]) == ("GT", True)
    frames = [[SQUARE] * 10, [SQUARE] * 4 + [FAR] + [SQUARE] * 5, [SQUARE] * 10]
    segment = {"clss": ["man", "man", "hat"], "idx_in_sent": [0, 3, 5]}
    assert written["results"] == {"v": {"10": segment | {"bbox_for_all_frames": frames}}}


def test_a_missing_file_does_not_swap_the_halves():
    answers = {case(n, target(SQUARE)): [answer(SQUARE if n in "ce" else FAR)] for n in "bcde"}
    report = scored("manifest", answers, [case("a", target(SQUARE))])
    assert (report.development.accuracy, report.other_half.accuracy) == (1, 0)


def test_only_a_fault_of_the_data_is_skipped():
    benchmark = Benchmark("two", None, "manifest", [case(n, target(SQUARE)) for n in "ab"])

    def failing_on_b(error):
        def rank(asked):
            if asked.example.source.name == "b":
                raise error
            return [answer(SQUARE)]

        return rank

    report = score(benchmark, failing_on_b(UnreadableCase("it is cut short")))
    assert (report.accuracy, report.coverage) == (1, 1 / 2)
    assert report.skipped == [("b", "it is cut short")]
    with pytest.raises(GroundlingError, match="no backbone"):
        score(benchmark, failing_on_b(GroundlingError("no backbone")))


def test_the_interval_is_over_images_and_seeded():
    # 70 of 100: the standard error is sqrt(0.7 * 0.3 / 100), and 1.96 of those are 0.09.
    trials = [(str(image), "", image < 70) for image in range(100)]
    assert bootstrap(trials, 2000) == pytest.approx((0.61, 0.79), abs=0.011)
    # Asking each image the same thing twenty times over is no more evidence.
    assert bootstrap(trials * 20, 2000) == bootstrap(trials, 2000)
    assert bootstrap(trials[:1] * 20, 2000) is None


def test_the_macro_interval_weighs_classes_alike():
    common = [(str(image), "common", True) for image in range(180)]
    rare = [(str(image), "rare", False) for image in range(180, 200)]
    assert bootstrap(common + rare, 200) == (0.5, 0.5)
