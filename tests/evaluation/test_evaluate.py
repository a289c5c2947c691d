"""`evaluate` and `groundling eval`, from files to files."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from media.numbered_clips import numbered_clip
from PIL import Image
from typer.testing import CliRunner

import groundling
from groundling import GroundlingError, Match, Model
from groundling.cli import app
from groundling.methods.ranking import Ranking

BOX, OTHER_BOX = [20, 30, 120, 130], [150, 10, 190, 50]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def manifest(tmp_path):
    """Four photos with one true box each."""
    rows = []
    for number, name in enumerate("abcd"):
        noise = np.random.default_rng(number).integers(0, 60, (150, 200, 3), np.uint8)
        Image.fromarray(noise).save(tmp_path / f"{name}.jpg")
        label = "ship" if number else "dog"
        truth = [{"phrase": label, "class": label, "boxes": [BOX]}]
        rows.append({"file_name": f"{name}.jpg", "text": f"a {label}", "truth": truth})
    return write_rows(tmp_path / "test.jsonl", rows)


@pytest.fixture
def asked(monkeypatch):
    """Makes every model answer BOX, and records the phrases of each call."""
    calls = []

    def rank(self, photo, phrases, candidates=None):
        calls.append([(phrase.text, phrase.is_request) for phrase in phrases])
        return [Ranking(np.array([BOX], float), np.ones(1), np.array([BOX])) for _ in phrases]

    monkeypatch.setattr(Model, "rank", rank)
    return calls


def test_the_report_names_its_protocol(manifest, tiny_model):
    report = groundling.evaluate(manifest.parent, tiny_model, candidates="truth")
    assert (report.candidates, report.split, report.texts) == ("truth", "test", 4)
    figures = report.overall
    assert (figures.accuracy, figures.candidate_recall, figures.mean_candidates) == (1, 1, 1)
    for words in ("TRUE BOXES", "split: test", "Candidate recall", "Trials", "default", "mAP"):
        assert words in str(report)
    detected = groundling.evaluate(manifest, tiny_model)
    assert (detected.candidates, detected.true_boxes_in_training) == ("detected", [])
    assert detected.overall.mean_candidates > 10
    assert "TRUE BOXES" not in str(detected)


def test_the_report_names_true_boxes_in_training(manifest, tiny_model):
    record = {"data": "x", "candidates": "given", "checkpoint_chosen_by": "box accuracy"}
    record |= {"boxes": 10, "rejected_boxes": 2}
    model = Model(replace(tiny_model.stored, training=record), tiny_model.encoder)
    report = groundling.evaluate(manifest, model)
    assert len(report.as_dict()["true_boxes_in_training"]) == 3
    assert "TRAINED ON 12 BOXES" in str(report)
    assert "GIVEN CANDIDATES" in str(report)
    assert "BOX ACCURACY" in str(report)
    assert "no true boxes" not in str(report)


@pytest.mark.parametrize(
    ("source", "is_named"),
    [("truth", True), ("detected (teacher: truth)", True), ("supplied", False)],
)
def test_only_true_candidates_count_as_true_boxes(manifest, tiny_model, source, is_named):
    record = {"data": "x", "candidates": source, "checkpoint_chosen_by": "held-out loss"}
    report = replace(groundling.evaluate(manifest, tiny_model), training=record)
    assert bool(report.true_boxes_in_training) == is_named
    assert source in str(report).lower()


def test_missing_and_damaged_files_are_named_and_the_coverage_reported(manifest, tiny_model):
    folder = manifest.parent
    (folder / "a.jpg").unlink()
    (folder / "b.jpg").write_bytes((folder / "b.jpg").read_bytes()[:2000])
    write_rows(manifest, [*read_rows(manifest), {"file_name": "c.jpg", "text": "no truth"}])
    report = groundling.evaluate(manifest, tiny_model)
    assert (report.overall.trials, report.coverage) == (2, 2 / 5)
    for words in ("40.0%", "Skipped a.jpg", "Skipped b.jpg", "Skipped c.jpg"):
        assert words in str(report)
    for name in "cd":
        (folder / f"{name}.jpg").write_text("not a photo")
    with pytest.raises(GroundlingError, match="Found no photos"):
        groundling.evaluate(manifest, tiny_model)


def test_predictions_are_what_find_gives(manifest, tiny_model, tmp_path):
    groundling.evaluate(manifest, tiny_model, predictions=tmp_path / "out" / "all.jsonl")
    rows = read_rows(tmp_path / "out" / "all.jsonl")
    assert [row["file_name"] for row in rows] == ["a.jpg", "b.jpg", "c.jpg", "d.jpg"]
    for row in rows:
        best = tiny_model.find(tmp_path / row["file_name"], row["phrase"], threshold=0)[0]
        assert (row["boxes"], row["scores"], row["truth"]) == ([[*best.box]], [best.score], [BOX])
        assert row["hit"] == (row["iou"] >= 0.5)


def test_the_feature_cache_is_used_and_the_model_left_alone(
    manifest, tiny_model, tmp_path, monkeypatch
):
    monkeypatch.setenv("GROUNDLING_FEATURES", str(tmp_path / "features"))
    groundling.evaluate(manifest, tiny_model)
    assert len(list((tmp_path / "features").rglob("*.safetensors"))) >= 4
    assert tiny_model.encoder.cache is None


def test_a_texts_phrases_are_asked_together(manifest, tiny_model, asked):
    truth = [{"span": [0, 5], "boxes": [BOX]}, {"phrase": "the hat", "boxes": [OTHER_BOX]}]
    write_rows(manifest, [{"file_name": "a.jpg", "text": "A man wears a hat.", "truth": truth}])
    report = groundling.evaluate(manifest, tiny_model)
    assert asked == [[("A man", False), ("the hat", True)]]
    assert (report.accuracy, report.overall.mean_ap, report.other_half) == (1 / 2, None, None)


def test_every_class_is_asked_of_every_photo(manifest, tiny_model, asked):
    classes = groundling.evaluate(manifest, tiny_model).overall.classes
    # With equal scores, photos count in order: the dog is first, and no ship is.
    assert classes["dog"].average_precision == 1
    assert classes["ship"].average_precision == pytest.approx(3 / 4)
    assert groundling.evaluate(manifest, tiny_model, mean_ap=False).overall.mean_ap is None


def test_pictures_show_the_true_box_beside_the_predicted_one(manifest, tiny_model, asked, tmp_path):
    pictures = tmp_path / "pictures"
    groundling.evaluate(manifest, tiny_model, draw=pictures)
    (pictures / "mine.jpg").write_text("mine")
    rows = read_rows(manifest)[:2]
    rows[0]["truth"][0]["boxes"] = [OTHER_BOX]
    groundling.evaluate(write_rows(manifest, rows), tiny_model, draw=pictures)
    names = sorted(path.name for path in pictures.iterdir())
    assert names == ["groundling-right-01.jpg", "groundling-wrong-01.jpg", "mine.jpg"]
    bright = np.asarray(Image.open(pictures / names[1]).convert("L")) > 120
    true_edge, predicted_edge = np.s_[50, 155:185], np.s_[130, 25:115]
    left, right = bright[:, :200], bright[:, 200:]
    assert [left[true_edge].all(), left[predicted_edge].any()] == [True, False]
    assert [right[true_edge].any(), right[predicted_edge].all()] == [False, True]


def test_frames_of_a_manifests_clip_are_tracked(tmp_path, tiny_model, monkeypatch):
    def track(self, clip, text, *, threshold):
        assert (len(list(clip)), text, threshold) == (5, "the boy", 0)
        for frame, value, box in [(0, 0.2, OTHER_BOX), (0, 0.9, BOX), (2, 0.9, BOX), (3, 1, BOX)]:
            yield Match(tuple(box), value, text, frame=frame)

    monkeypatch.setattr(Model, "track", track)
    numbered_clip(tmp_path / "a.mp4", 5, rate=1)
    moments = [{"frame": 0}, {"frame": 1}, {"time": 2.5}]
    rows = [
        {"file_name": "a.mp4", "text": "the boy", "truth": [{"boxes": [BOX]} | at for at in some]}
        for some in (moments, [{"frame": 99}], [{}])
    ]
    report = groundling.evaluate(write_rows(tmp_path / "test.jsonl", rows), tiny_model)
    assert [outcome.hit for outcome in report.outcomes] == [True, False, True]
    assert (report.coverage, report.overall.candidate_recall) == (1 / 3, None)
    assert "no frame 99" in str(report)
    assert 'needs a "frame"' in str(report)


def test_a_stretch_of_clip_is_tracked_from_its_start(tmp_path, tiny_model, monkeypatch):
    def track(self, clip, text, *, threshold):
        assert [frame.index for frame in clip] == [4, 5, 6]
        yield Match(tuple(BOX), 1, text, frame=5)

    monkeypatch.setattr(Model, "track", track)
    numbered_clip(tmp_path / "a.mp4", 10, rate=2)
    truth = [{"boxes": [BOX], "frame": frame} for frame in (4, 5, 6)]
    row = {"file_name": "a.mp4", "text": "the boy", "start": 2, "end": 3.5, "truth": truth}
    report = groundling.evaluate(write_rows(tmp_path / "test.jsonl", [row]), tiny_model)
    assert [outcome.hit for outcome in report.outcomes] == [False, True, False]


@pytest.fixture
def activitynet(tmp_path):
    """One clip, 160 pixels wide, with "man" boxed on frame 2 in the 720-pixel frame."""
    segment = {"timestamps": [0, 10], "tokens": ["A", "man", "waves"], "crowds": [0]}
    segment |= {"process_clss": [["man"]], "process_idx": [[1]]}
    boxed = {"frame_ind": [2], "process_bnd_box": [[90, 135, 540, 585]]}
    withheld = {"frame_ind": [], "process_bnd_box": []}
    for part, boxes in (("trainval", boxed), ("test_skeleton", withheld)):
        path = tmp_path / f"anet_entities_cleaned_class_thresh50_{part}.json"
        path.write_text(json.dumps({"annotations": {"v_1": {"segments": {"0": segment | boxes}}}}))
    (tmp_path / "split_ids_anet_entities.json").write_text('{"validation": ["v_1"]}')
    numbered_clip(tmp_path / "v_1.mp4", 10, rate=1)
    return tmp_path


def test_a_video_set_is_ranked_only_on_the_frames_that_count(activitynet, tiny_model, asked):
    assert groundling.evaluate(activitynet, tiny_model, draw=activitynet / "drawn").accuracy == 1
    assert asked == [[("man", False)]]
    assert (activitynet / "drawn" / "groundling-right-01.jpg").exists()


@pytest.mark.parametrize("split", ["val", "test"])
def test_a_submission_has_every_frame(activitynet, tiny_model, asked, split):
    out = activitynet / "submission_gt.json"
    report = groundling.evaluate(activitynet, tiny_model, split=split, submission=out)
    segment = json.loads(out.read_text())["results"]["v_1"]["0"]
    assert segment["bbox_for_all_frames"] == [[[90, 135, 540, 585]] * 10]
    assert ("no true boxes to score" in str(report)) == (split == "test")


def test_withheld_boxes_with_nothing_to_write_are_refused(activitynet, tiny_model):
    with pytest.raises(GroundlingError, match="--submission"):
        groundling.evaluate(activitynet, tiny_model, split="test")


def test_mistakes_are_refused_before_any_work(manifest, tiny_model, asked):
    before = manifest.read_bytes()
    for data, options, words in [
        (manifest, {"candidates": "true"}, "'detected' or 'truth'"),
        (manifest, {"submission": manifest.with_name("out.json")}, "Only YouCook2"),
        (manifest, {"predictions": manifest}, "overwrite"),
        (manifest.parent, {"predictions": manifest}, "overwrite"),
        (manifest, {"predictions": manifest.with_name("a.jpg")}, "overwrite"),
        (manifest, {"predictions": manifest.parent}, "is a folder"),
        (manifest, {"draw": manifest}, "is a file"),
        (manifest, {"runtime": "torch"}, "loaded model"),
    ]:
        with pytest.raises(GroundlingError, match=words):
            groundling.evaluate(data, tiny_model, **options)
    assert (asked, manifest.read_bytes()) == ([], before)


def test_a_second_run_replaces_its_own_files(activitynet, tiny_model, asked):
    files = {"predictions": activitynet / "p.jsonl", "submission": activitynet / "s.json"}
    for _ in range(2):
        groundling.evaluate(activitynet, tiny_model, **files)
    assert len(read_rows(files["predictions"])) == 10


def test_the_command(manifest, tiny_model_folder):
    command = ["eval", str(manifest), "--model", str(tiny_model_folder), "--runtime", "torch"]
    assert "no DETR" in CliRunner().invoke(app, [*command, "--no-detr"]).stdout
    result = CliRunner().invoke(app, [*command, "--json", "--candidates", "truth"])
    report = json.loads(result.stdout)
    assert (report["format_version"], report["method"], report["coverage"]) == (1, "default", 1)
    assert (report["candidates"], report["overall"]["accuracy"]) == ("truth", 1)


def test_the_real_model_on_a_real_photo(real_model, photos, tmp_path):
    shutil.copy(photos / "jockey.jpg", tmp_path)
    width, height = Image.open(photos / "jockey.jpg").size
    horse = real_model.find(photos / "jockey.jpg", "the horse")[0].box
    corner = [0, 0, width / 20, height / 20]
    rows = [
        {"file_name": "jockey.jpg", "text": "the horse", "truth": [{"boxes": [box]}]}
        for box in (horse, corner)
    ]
    report = groundling.evaluate(write_rows(tmp_path / "test.jsonl", rows), real_model)
    assert [(o.hit, round(o.overlap)) for o in report.outcomes] == [(True, 1), (False, 0)]
    assert report.model["name"] == "shipped"
