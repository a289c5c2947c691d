"""What `train --boxes` hands to training."""

import json
import shutil
from types import SimpleNamespace

import pytest
from labelling.painted import box_ids, painted, write_table

import groundling
from groundling.errors import GroundlingError
from groundling.labelling.boxed import read_boxes
from groundling.labelling.review import Review
from groundling.labelling.run import label
from groundling.match import Match

SHIP, DOG = (20, 10, 60, 50), (150, 60, 200, 100)


def known(boxes, **options):
    """By photo and name: the boxes, the rejected ones, and whether those are all."""
    return {
        (source.name.rpartition("/")[2][0], each.name): (
            [tuple(map(round, box)) for box in each.boxes],
            list(each.rejected),
            each.is_complete,
        )
        for source, supervision in read_boxes(boxes, **options).items()
        for each in supervision
    }


@pytest.fixture
def review(table, out, model):
    label(table, out, model=model)
    return Review(out)


def test_a_run_gives_its_decisions_and_only_an_accepted_picture_is_complete(review, table, out):
    with pytest.raises(GroundlingError, match="Nothing has been decided"):
        read_boxes(out)
    ids = box_ids(review)
    review.accept_picture(review.item(ids["a.png", "ship"]).picture.id)
    other = review.reject(ids["b.png", "dog"]).picture.id
    review.draw(other, "ship", (100, 0, 120, 20))
    expected = {
        ("a", "ship"): ([SHIP], [], True),
        ("a", "dog"): ([], [], True),
        ("b", "ship"): ([(100, 0, 120, 20)], [], False),  # the undecided ship is not among them
        ("b", "dog"): ([], [DOG], False),
    }
    assert known(out) == expected
    assert {source.path.parent for source in read_boxes(out)} == {table.parent}
    shutil.rmtree(table.parent)
    assert known(out) == expected
    assert all(source.path.is_file() for source in read_boxes(out))


def test_the_datas_own_test_part_is_not_trained_on(tmp_path, out, model):
    for name, split in ("a", "train"), ("b", "test"):
        (tmp_path / "data" / split).mkdir(parents=True)
        painted((200, 100 + len(split)), ship=SHIP).save(tmp_path / f"data/{split}/{name}.png")
    label(tmp_path / "data", out, model=model, classes="ship", format="yolo")
    review = Review(out)
    review.decide(accept=box_ids(review).values())
    for boxes in out, out / "data.yaml", review.export("voc", tmp_path / "voc").parent:
        assert list(known(boxes)) == [("a", "ship")]
        assert len(known(boxes, split="all")) == 2


@pytest.mark.parametrize("format", ["coco", "yolo", "voc", "jsonl"])
def test_every_export_gives_its_boxes_back(review, tmp_path, format):
    found = known(review.export(format, tmp_path / "export"), split="all")
    assert {key: boxes for key, (boxes, *_) in found.items() if boxes} == {
        ("a", "ship"): [SHIP],
        ("b", "ship"): [(0, 0, 30, 30)],
        ("b", "dog"): [DOG],
    }


def test_an_expression_boxes_one_of_its_class_and_classes_rename(table):
    truth = [
        {"phrase": "the ship on the left", "class": "ship", "boxes": [SHIP]},
        {"phrase": "the green ship", "class": "ship", "boxes": []},
        {"phrase": "K9", "class": "K9", "boxes": []},
    ]
    manifest = table.with_name("boxed.jsonl")
    manifest.write_text(json.dumps({"file_name": "a.png", "text": "ships", "truth": truth}))
    assert known(manifest) == {("a", "ship"): ([SHIP], [], False), ("a", "K9"): ([], [], True)}
    assert list(known(manifest, classes="boat=Ship,dog=K9")) == [("a", "boat"), ("a", "dog")]
    with pytest.raises(GroundlingError, match="K9, ship"):
        read_boxes(manifest, classes="cat")


def test_train_takes_boxes_only_when_asked_with_or_without_captions(tmp_path, tiny, capsys):
    data, labels = tmp_path / "photos", tmp_path / "boxes"
    for folder in data, labels:
        folder.mkdir()
    (labels / "classes.txt").write_text("ship")
    for index in range(4):
        painted(ship=(20 + index, 10, 60, 50)).save(data / f"{index}.png")
    (labels / "0.txt").write_text("0 0.2 0.3 0.2 0.4")

    def record(data, **options):
        training = groundling.train(data, tmp_path / "m", **tiny, **options).stored.training
        return training["boxes"], training["samples"] > 0

    assert record(data, boxes=labels) == (1, False)
    write_table(data / "captions.csv", [(f"{index}.png", "a ship") for index in range(4)])
    assert record(data, boxes=labels) == (1, True)
    shutil.move(labels, data / "labels")
    capsys.readouterr()
    assert record(data) == (0, True)
    assert f"add --boxes {data}" in capsys.readouterr().err
    (outcome,) = groundling.evaluate(data, tmp_path / "m", runtime="torch").outcomes
    assert outcome.case.targets[0].boxes.tolist() == [list(SHIP)]


@pytest.mark.parametrize(("boxed", "is_complete"), [(1, False), (5, True)])
def test_labels_with_many_unboxed_look_alikes_are_not_complete(tmp_path, boxed, is_complete):
    ships = [(30 * n, 10, 30 * n + 20, 30) for n in range(6)]
    model = SimpleNamespace(find=lambda *_, **__: [Match(box, 0.9, "things") for box in ships])
    painted().save(tmp_path / "a.png")
    truth = [{"phrase": "ship", "class": "ship", "boxes": ships[:boxed]}]
    row = {"file_name": "a.png", "text": "ships", "truth": truth}
    (manifest := tmp_path / "boxed.jsonl").write_text(json.dumps(row))
    assert known(manifest, model=model) == {("a", "ship"): (ships[:boxed], [], is_complete)}
