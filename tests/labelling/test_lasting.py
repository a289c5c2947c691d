"""A run is the user's work: its pictures, decisions, splits and class ids outlast every rerun."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from labelling.painted import PaintModel, box_ids, contents, exported, painted, write_table
from PIL import Image, PngImagePlugin

from groundling import GroundlingError
from groundling.labelling.review import Review
from groundling.labelling.run import label

SHIP, SMALL_SHIP, DOG = (20, 10, 60, 50), (0, 0, 30, 30), (150, 60, 200, 100)
DECIDED = {"a.png": [("ship", SHIP)], "b.png": [("dog", DOG)], "empty.png": []}


@pytest.fixture
def review(table, out, model):
    """A run with a.png's ship accepted and b.png's rejected."""
    label(table, out, model=model, classes="ship,dog")
    ids = box_ids(review := Review(out))
    review.accept(ids["a.png", "ship"])
    review.accept(ids["b.png", "dog"])
    review.reject(ids["b.png", "ship"])
    return review


def add_photos(table, name, count, top=60):
    """Photos that all differ, each with one thing of the class `name`."""
    with table.open("a") as file:
        for n in range(count):
            painted(**{name: (n, top, 90, 99)}).save(table.with_name(f"{top}-{n}.png"))
            file.write(f"{top}-{n}.png,a {name}\n")


def splits(out):
    return {each.source: each.split for each in Review(out).pictures(0, 1000)}


def yolo_names(out):
    return yaml.safe_load(Review(out).export("yolo").read_text())["names"]


# Nothing is removed unasked


def test_a_deleted_original_stays_until_it_is_pruned(review, table, out, model):
    original = table.with_name("a.png").read_bytes()
    table.with_name("a.png").unlink()
    label(table, out, model=model)
    assert exported(out) == DECIDED and (out / "images/a.png").read_bytes() == original
    label(table, out, model=model, prune=True)
    assert list(exported(out)) == ["b.png", "empty.png"]
    assert original not in contents(out).values()


def test_other_data_joins_the_run_even_under_the_same_names(review, tmp_path, out, model):
    (other := tmp_path / "other").mkdir()
    painted(ship=(90, 10, 130, 50)).save(other / "a.png")
    before = contents(out / "images")
    assert label(other, out, model=model).pictures == 4
    assert before.items() < contents(out / "images").items()


def test_data_that_points_into_the_run_removes_nothing(review, tmp_path, out, model):
    table = write_table(tmp_path / "again.csv", [(out / "images/b.png", "a ship")])
    before = contents(out / "images")
    assert label(table, out, model=model).pictures == 3
    assert contents(out / "images") == before
    assert sorted(exported(out).values()) == sorted(DECIDED.values())


def test_pictures_that_only_the_run_has_get_a_new_class_too(table, out, model):
    label(table, out, model=model, classes="ship")
    table.with_name("b.png").unlink()
    label(table, out, model=model, classes="ship,dog")
    assert exported(out)["b.png"] == [("dog", DOG), ("ship", SMALL_SHIP)]
    label(table, out, model=(again := PaintModel()))
    assert not again.asked


def test_an_export_never_replaces_another_runs(review, tmp_path, model):
    painted(dog=SHIP).save(tmp_path / "x.png")
    label(tmp_path / "x.png", tmp_path / "other", model=model, classes="dog")
    Review(tmp_path / "other").export("coco", tmp_path / "export")
    for folder in "other", "export":
        with pytest.raises(GroundlingError, match="another run"):
            review.export("coco", tmp_path / folder)


# Decisions hold


@pytest.mark.parametrize(
    "options",
    [
        {"model": PaintModel(shift=3)},
        {"model": PaintModel(shift=3), "threshold": 0.5},
        {"model": PaintModel(shift=3), "format": "yolo"},
        {"model": PaintModel(shift=3), "reset": True},
        {"model": PaintModel(shift=3), "classes": "boat"},
        {"model": PaintModel(), "classes": "storage tank"},
    ],
    ids=["model", "threshold", "format", "default classes", "another word", "other classes"],
)
def test_decisions_hold_under_any_model_and_options(review, table, out, options):
    label(table, out, **options)
    assert exported(out) == DECIDED


def test_decisions_follow_a_class_that_the_options_rename_or_merge(review, table, out):
    label(table, out, model=(same := PaintModel()), classes="ship=dog,dog=ship")
    assert exported(out) == {"a.png": [("dog", SHIP)], "b.png": [("ship", DOG)], "empty.png": []}
    assert yolo_names(out) == ["dog", "ship"] and not same.asked
    label(table, out, model=PaintModel(shift=3), classes="ship=thing,dog=thing")
    assert exported(out) == {"a.png": [("thing", SHIP)], "b.png": [("thing", DOG)], "empty.png": []}


def test_a_reviews_names_and_drops_outlast_the_same_command(review, table, out):
    review.rename_class("ship", "vessel")
    review.drop_class("dog")
    label(table, out, model=(model := PaintModel(shift=3)), classes="ship,dog")
    assert exported(out) == {"a.png": [("vessel", SHIP)], "b.png": [], "empty.png": []}
    assert model.asked == [["ship"]] * 3
    review.restore_class("dog")
    assert exported(out)["b.png"] == [("dog", DOG)]


def test_decisions_follow_photos_that_move_swap_names_or_get_a_tag(review, table, out, tmp_path):
    data = table.parent.rename(tmp_path / "moved")
    label(data / table.name, out, model=(same := PaintModel()))
    assert exported(out) == DECIDED and not same.asked
    (tag := PngImagePlugin.PngInfo()).add_text("Rating", "5")
    first, second = (Image.open(data / name).copy() for name in ("a.png", "b.png"))
    first.save(data / "b.png", pnginfo=tag)
    second.save(data / "a.png")
    label(data / table.name, out, model=PaintModel(shift=3))
    assert exported(out) == DECIDED | {"a.png": DECIDED["b.png"], "b.png": DECIDED["a.png"]}


def test_a_new_twin_has_its_twins_decisions_and_split(review, table, out, model):
    shutil.copy(table.with_name("b.png"), table.with_name("corrupt.png"))
    label(table, out, model=model)
    assert exported(out)["corrupt.png"] == DECIDED["b.png"]
    assert splits(out)["corrupt.png"] == splits(out)["b.png"]


def test_a_rejection_leaves_room_for_another_class(table, out, model):
    label(table, out, model=model, classes="ship")
    (review := Review(out)).reject(box_ids(review)["a.png", "ship"])

    class Wiser(PaintModel):
        def _rank(self, photo, phrases, given):
            ship, boat = super()._rank(photo, phrases, given)
            ship.scores[:] = 0
            return [ship, boat]

    label(table, out, model=Wiser(wiser=True), classes="ship,boat")
    assert exported(out)["a.png"] == [("boat", SHIP)]


def test_a_complete_picture_gets_new_boxes_only_of_a_new_class(table, out, model):
    label(table, out, model=model, classes="ship", threshold=0.9)
    review = Review(out)
    (picture,) = (each for each in review.pictures() if each.source == "b.png")
    review.accept_picture(picture.id)
    label(table, out, model=model, threshold=0.1)
    assert exported(out)["b.png"] == [] and review.picture(picture.id).is_done
    label(table, out, model=model, classes="ship,dog")
    assert exported(out)["b.png"] == [("dog", DOG)] and not review.picture(picture.id).is_done


# The run stands alone


def test_a_moved_run_exports_from_its_own_copies_without_a_model(review, table, out, tmp_path):
    original = table.with_name("a.png").read_bytes()
    shutil.rmtree(table.parent)
    (sent := tmp_path / "sent").mkdir()
    (out / ".groundling").rename(sent / ".groundling")
    script = (
        "import sys; from groundling.cli import app; app(standalone_mode=False);"
        "assert not {'torch', 'openvino', 'groundling.model'} & set(sys.modules)"
    )
    command = [
        sys.executable,
        "-c",
        script,
        "export",
        sent,
        "--format",
        "jsonl",
        "--out",
        out / "x",
    ]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert printed == f"{out / 'x/labels.jsonl'}\n"
    assert (out / "x/images/a.png").read_bytes() == original
    assert exported(sent) == DECIDED


def test_a_run_remembers_its_options_until_they_are_reset(table, out, model, capsys):
    label(table, out, model=model, classes="ship=boat", threshold=0.9, format="yolo")
    again = label(table, out, model=model)
    assert (again.classes, again.boxes, again.path.name) == (["boat"], 1, "data.yaml")
    assert "--format yolo --classes ship=boat --threshold 0.9" in capsys.readouterr().err
    assert label(table, out, model=model, reset=True).boxes == 3


def test_a_run_remembers_its_model(table, out, tiny_model_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tiny_model_folder.parent)
    label(table, out, model=tiny_model_folder.name, runtime="torch", threshold=0)
    first = contents(out)
    monkeypatch.chdir(tmp_path)
    label(table, out, runtime="torch")
    assert contents(out) == first


# Splits and class ids


def test_splits_and_class_ids_stay_put_as_the_collection_grows(table, out, model):
    write_table(table, [("a.png", "a ship")])
    label(table, out, model=model)
    for top in range(4):
        before = splits(out)
        add_photos(table, "dog", 6, top)
        label(table, out, model=model)
        assert before.items() < splits(out).items()
        assert yolo_names(out) == ["ship", "dog"]
    assert list(splits(out).values()).count("val") == 5


def test_a_dropped_class_leaves_its_id_unused(review, out):
    review.drop_class("ship")
    assert yolo_names(out) == ["unused-0", "dog"]
    (dog,) = json.loads(review.export("coco").read_text())["categories"]
    assert (dog["id"], dog["name"]) == (2, "dog")


def test_choosing_fewer_classes_before_any_review_numbers_them_anew(table, out, model):
    label(table, out, model=model)
    label(table, out, model=model, classes="ship")
    assert yolo_names(out) == ["ship"]


def test_twins_stay_together_across_groups_and_file_formats(tmp_path, out, model):
    rows = []
    for n in range(20):
        for name in f"{n}.png", f"{n}-again.bmp":
            painted(ship=(n, 10, 60, 50)).save(tmp_path / name)
            rows.append((name, "a ship"))
    label(write_table(tmp_path / "captions.csv", rows), out, model=model)
    sides = splits(out)
    assert all(sides[f"{n}.png"] == sides[f"{n}-again.bmp"] for n in range(20))
    assert list(sides.values()).count("val") == 8


@pytest.mark.parametrize("form", ["folders", "column"])
def test_the_datas_own_splits_are_kept(tmp_path, out, model, form):
    data, given = tmp_path / "data", {}
    for n, split in enumerate(["train", "val", "val", "val", "test"]):
        name = f"{split}/{n}.png" if form == "folders" else f"{n}.png"
        (data / name).parent.mkdir(parents=True, exist_ok=True)
        painted(ship=(n, 10, 60, 50)).save(data / name)
        given[name] = split
    if form == "column":
        rows = [(name, "a ship", split) for name, split in given.items()]
        write_table(data / "captions.csv", rows, ("file_name", "text", "split"))
    path = label(data, out, model=model, classes="ship", format="yolo").path
    assert splits(out) == given
    assert yaml.safe_load(path.read_text())["test"] == "test/images"


def test_an_earlier_export_inside_the_data_is_not_data(table, out, model):
    label(table, table.parent / "old", model=model, format="yolo")
    Review(table.parent / "old").export("coco", table.parent / "sub/export")
    assert label(table.parent, out, model=model, classes="ship").pictures == 3


# Edits by hand


def test_an_edited_yolo_file_is_taken_in_and_outlasts_new_photos_and_models(table, out, model):
    label(table, out, model=model, format="yolo")
    (path,) = out.glob("*/labels/b.txt")
    # The dog is removed, the ship widened, and a dog added.
    path.write_text("1 0.1 0.15 0.2 0.3\r\n0 0.5 0.5 0.1 0.2\r\n")
    add_photos(table, "ship", 12)
    label(table, out, model=PaintModel(shift=3))
    assert exported(out)["b.png"] == [("dog", (90, 40, 110, 60)), ("ship", (0, 0, 40, 30))]
    assert list(out.glob("*/labels/b.txt")) == [path]
    assert sorted(list(map(float, x.split())) for x in path.read_text().splitlines()) == [
        [0, 0.5, 0.5, 0.1, 0.2],
        [1, 0.1, 0.15, 0.2, 0.3],
    ]


def test_an_edit_does_not_undo_what_was_decided_since_the_export(table, out, model):
    label(table, out, model=model, format="yolo")
    (review := Review(out)).reject(box_ids(review)["b.png", "dog"])
    (path,) = out.glob("*/labels/b.txt")
    path.write_text(path.read_text() + "0 0.5 0.5 0.1 0.2\n")
    assert exported(out)["b.png"] == [("dog", (90, 40, 110, 60)), ("ship", SMALL_SHIP)]


# Damage


@pytest.mark.parametrize("keep", [0, 100, 0.5, -100, None])
def test_a_damaged_store_is_noticed_and_the_remedy_works(review, table, out, model, keep):
    review.export("coco")
    store, before = out / ".groundling/run.sqlite", contents(out)
    whole = store.read_bytes()
    store.write_bytes(whole[: len(whole) // 2 if keep == 0.5 else keep])
    if keep is None:
        store.unlink()
    for use in lambda: Review(out), lambda: label(table, out, model=model):
        with pytest.raises(GroundlingError, match=r"damaged.*Copy .*backup\.sqlite over it"):
            use()
    assert contents(out) == before
    shutil.copy(store.with_name("backup.sqlite"), store)
    assert exported(out) == DECIDED


def test_a_damaged_ledger_is_noticed_and_made_again(review, out, capsys):
    review.export("coco")
    ledger = out / ".groundling/files.sqlite"
    ledger.write_bytes(ledger.read_bytes()[:5000])
    assert exported(out) == DECIDED
    assert "files.sqlite was damaged" in capsys.readouterr().err
    review.reject(box_ids(review)["b.png", "dog"])
    assert exported(out)["b.png"] == []


def test_a_damaged_copy_is_named_and_mended_from_the_original(review, table, out, model, tmp_path):
    (picture,) = (each for each in review.pictures() if each.source == "a.png")
    with Path(picture.copy).open("r+b") as file:
        file.truncate(50)
    review.export("jsonl", tmp_path / "export")
    assert '"a.png", "reason": "The run\'s copy' in (tmp_path / "export/skipped.jsonl").read_text()
    label(table, out, model=model)
    assert picture.open().size == (200, 100)


def test_a_run_from_elsewhere_cannot_write_outside_the_export(review, out, tmp_path):
    with closing(sqlite3.connect(out / ".groundling/run.sqlite")) as db, db:
        db.execute("update pictures set file = '../../escaped.png' where id = 1")
    with pytest.raises(GroundlingError, match="outside the export"):
        review.export("coco")
    assert not (tmp_path / "escaped.png").exists()


def test_a_later_releases_run_is_left_alone(review, table, out, model):
    with closing(sqlite3.connect(out / ".groundling/run.sqlite")) as db:
        db.execute("pragma user_version = 3")
    with pytest.raises(GroundlingError, match="Upgrade groundling"):
        label(table, out, model=model)
