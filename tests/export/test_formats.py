import copy
import json
import tempfile
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest
import supervision as sv
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from groundling.export.formats import FORMATS
from groundling.export.pictures import Label, Picture, inside

# Names that mean something to YAML, XML or JSON.
CLASSES = ["ship", "no", "1.5", "café <b> & 'co'", '"a": #b']


def picture(id, stem, size, *labels):
    return Picture(stem, "", "", *size, labels=labels, file=f"{stem}.png", stem=stem, id=id)


PAIR = [
    picture(
        1, "a", (200, 100), Label((20, 10, 60, 50), 0.9, "ship"), Label((0, 0, 9, 9), 0.5, "no")
    ),
    picture(2, "empty", (50, 70)),
]


def export(pictures, name, folder):
    format = FORMATS[name]
    for each in pictures:
        path = folder / format.image_path(each)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (each.width, each.height)).save(path)
    for path, text in format.files(lambda: iter(pictures), CLASSES):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text if isinstance(text, bytes) else "".join(text).encode())
    return folder / format.main


def from_supervision(dataset):
    return {
        Path(path).stem: [
            (dataset.classes[number], box)
            for number, box in zip(found.class_id, found.xyxy, strict=True)
        ]
        for path, found in dataset.annotations.items()
    }


def read_coco(path):
    coco = COCO(path)
    return {
        Path(image["file_name"]).stem: [
            (coco.cats[each["category_id"]]["name"], (x, y, x + width, y + height))
            for each in coco.imgToAnns[number]
            for x, y, width, height in [each["bbox"]]
        ]
        for number, image in coco.imgs.items()
    }


def read_yolo(path):
    folders = (str(path.parent / "train" / name) for name in ("images", "labels"))
    return from_supervision(sv.DetectionDataset.from_yolo(*folders, str(path)))


def read_voc(path):
    images = path.with_name("JPEGImages")
    return from_supervision(sv.DetectionDataset.from_pascal_voc(str(images), str(path)))


def read_label_studio(path):
    def box(result):
        x, y, width, height = (result["value"][key] for key in ("x", "y", "width", "height"))
        size = (result["original_width"], result["original_height"]) * 2
        return np.array([x, y, x + width, y + height]) / 100 * size

    return {
        Path(unquote(task["data"]["image"])).stem: [
            (each["value"]["rectanglelabels"][0], box(each))
            for each in task["predictions"][0]["result"]
        ]
        for task in json.loads(path.read_text())
    }


def read_lines(path):
    return {
        line["source"]: [(each["class"], each["box"]) for each in line["objects"]]
        for line in map(json.loads, path.read_text().splitlines())
    }


READERS = {
    "coco": read_coco,
    "yolo": read_yolo,
    "voc": read_voc,
    "label-studio": read_label_studio,
    "jsonl": read_lines,
}


@st.composite
def boxes(draw, width, height):
    """Some touch or overhang the border, and some have no area."""
    (x1, x2), (y1, y2) = (
        sorted(draw(st.floats(-5, side + 5) | st.sampled_from([0, side])) for _ in range(2))
        for side in (width, height)
    )
    return x1, y1, x2, y2


@st.composite
def datasets(draw):
    pictures = []
    for number in range(draw(st.integers(1, 3))):
        size = draw(st.tuples(st.integers(1, 300), st.integers(1, 300)))
        labels = st.builds(Label, boxes(*size), st.floats(0, 1), st.sampled_from(CLASSES))
        pictures.append(
            picture(number + 1, f"p{number}", size, *draw(st.lists(labels, max_size=4)))
        )
    return pictures


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=30)
@given(datasets())
def test_exports_read_back_inside_the_image_and_leave_their_input_alone(format, pictures):
    before = copy.deepcopy(pictures)
    with tempfile.TemporaryDirectory() as folder:
        found = READERS[format](export(pictures, format, Path(folder)))
    assert pictures == before
    assert set(found) == {each.stem for each in pictures}
    for each in pictures:
        limits = np.array([each.width, each.height] * 2)
        for label, (name, box) in zip(each.labels, found[each.stem], strict=True):
            assert name == label.name
            assert box[0] < box[2] and box[1] < box[3]
            assert (np.array(box) >= -1e-4).all() and (box <= limits + 1e-4).all()
            wanted = np.clip(label.box, 0, limits)
            if (wanted[2:] - wanted[:2] > 1.25).all():
                assert np.allclose(box, wanted, atol=0.63 if format == "voc" else 0.13)


@given(st.data(), st.integers(1, 20_000), st.integers(1, 20_000))
def test_a_box_made_to_fit_stays_put_and_adds_up_exactly(data, width, height):
    box = x1, y1, x2, y2 = inside(data.draw(boxes(width, height)), width, height)
    assert inside(box, width, height) == box
    assert 0 <= x1 < x1 + (x2 - x1) == x2 <= width and 0 <= y1 < y1 + (y2 - y1) == y2 <= height


def test_coco_counts_from_1_keeps_scores_and_scores_itself_perfectly(tmp_path):
    coco = COCO(export(PAIR, "coco", tmp_path))
    assert (coco.getImgIds(), coco.getAnnIds(), coco.getCatIds()[:2]) == ([1, 2], [1, 2], [1, 2])
    assert [coco.anns[1][key] for key in ("bbox", "area", "score")] == [[20, 10, 40, 40], 1600, 0.9]
    evaluation = COCOeval(coco, coco.loadRes(copy.deepcopy(coco.dataset["annotations"])), "bbox")
    for step in evaluation.evaluate, evaluation.accumulate, evaluation.summarize:
        step()
    assert evaluation.stats[0] == pytest.approx(1)


def test_yolo_counts_from_0_and_keeps_the_empty_photo(tmp_path):
    export(PAIR, "yolo", tmp_path)
    first = (tmp_path / "train/labels/a.txt").read_text().splitlines()[0]
    assert [float(value) for value in first.split()] == [0, 0.2, 0.3, 0.2, 0.4]
    assert (tmp_path / "train/labels/empty.txt").read_text() == ""


def test_voc_counts_pixels_from_1(tmp_path):
    box = ElementTree.parse(export(PAIR, "voc", tmp_path) / "a.xml").find("object/bndbox")
    assert {x.tag: x.text for x in box} == {"xmin": "21", "ymin": "11", "xmax": "60", "ymax": "50"}


def test_label_studio_has_no_offset_and_fits_its_interface(tmp_path):
    tasks = json.loads(export(PAIR, "label-studio", tmp_path).read_text())
    result = tasks[0]["predictions"][0]["result"][0]
    assert [result["value"][key] for key in ("x", "y", "width", "height")] == [10, 10, 20, 40]
    labels = ElementTree.parse(tmp_path / "label-studio.xml").find("RectangleLabels")
    assert labels.attrib == {"name": result["from_name"], "toName": result["to_name"]}
    assert [each.get("value") for each in labels] == CLASSES
