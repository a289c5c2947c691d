"""Labelled pictures in the formats of other tools. Each format yields files, a little at a time."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count, islice, product
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import quote
from xml.etree import ElementTree

import numpy as np
import yaml

from groundling.boxes import Box
from groundling.errors import GroundlingError
from groundling.export.masks import as_brush, as_index_png, as_polygon
from groundling.export.pictures import Label, Picture, inside

Pictures = Callable[[], Iterator[Picture]]  # starts a new pass over them
File = tuple[str, Iterable[str] | bytes]  # a path in the export, and its text in pieces or bytes
Names = Sequence[str | None]  # the classes by id, with None for an id that is no longer used

SPLITS = ("train", "val", "test")


class Format(NamedTuple):
    main: str  # the file that a user gives to the other tool
    beside: tuple[str, ...]  # every other file and folder at the top of the export
    image_path: Callable[[Picture], str]
    files: Callable[[Pictures, Names], Iterator[File]]  # all but the images


def coco(pictures: Pictures, classes: Names) -> Iterator[File]:
    ids = {name: number for number, name in enumerate(classes, 1) if name}
    categories = ({"id": id, "name": name, "supercategory": ""} for name, id in ids.items())
    images = (
        {"id": picture.id, "file_name": picture.file, **_about(picture)} for picture in pictures()
    )
    annotation_ids = count(1)
    annotations = (
        {
            "id": next(annotation_ids),
            "image_id": picture.id,
            "category_id": ids[label.name],
            "bbox": [x1, y1, x2 - x1, y2 - y1],
            "area": label.rle.area if label.rle else (x2 - x1) * (y2 - y1),
            **({"segmentation": label.rle.as_dict()} if label.rle else {}),
            "iscrowd": 0,
            "score": label.score,
        }
        for picture in pictures()
        for label, (x1, y1, x2, y2) in _boxes(picture)
    )

    def text() -> Iterator[str]:
        yield '{"info": {"description": "Model-labelled by groundling"}, "licenses": []'
        parts = {"categories": categories, "images": images, "annotations": annotations}
        for key, values in parts.items():
            yield f',\n"{key}": '
            yield from _json_array(values)
        yield "}\n"

    yield "annotations.json", text()


def yolo(pictures: Pictures, classes: Names) -> Iterator[File]:
    ids, splits = {name: number for number, name in enumerate(classes) if name}, set()
    for picture in pictures():
        splits.add(picture.split)
        yield f"{picture.split}/labels/{picture.stem}.txt", yolo_lines(picture, ids)
    # With no `path`, folders are found from this file, so the export can be moved. Trainers need
    # both "train" and "val", and refuse an empty folder, so another stands in for a missing one.
    folders = {split: f"{split}/images" for split in SPLITS if split in splits}
    stand_ins = list(folders.values()) or ["train/images"]
    names = [name or f"unused-{number}" for number, name in enumerate(classes)]
    settings = {"train": stand_ins[0], "val": stand_ins[-1], **folders, "nc": len(names)}
    yield "data.yaml", [yaml.safe_dump({**settings, "names": names}, sort_keys=False)]


def yolo_lines(picture: Picture, ids: Mapping[str, int]) -> list[str]:
    def place(label: Label, box: Box) -> str:
        if not picture.has_masks:
            return _yolo_box(box, picture.width, picture.height)
        # A trainer cannot read boxes among outlines, so a box with no mask is its own outline.
        points = (
            as_polygon(label.rle) if label.rle else np.take(box, [[0, 1], [2, 1], [2, 3], [0, 3]])
        )
        shares = points / (picture.width, picture.height)
        return " ".join(f"{share:.6f}" for share in shares.flat)

    return [f"{ids[label.name]} {place(label, box)}\n" for label, box in _boxes(picture)]


def is_yolo_labels(path: str) -> bool:
    return bool(re.fullmatch(rf"({'|'.join(SPLITS)})/labels/[^/]+\.txt", path))


def voc(pictures: Pictures, classes: Names) -> Iterator[File]:
    stems: dict[str, list[str]] = {split: [] for split in SPLITS}
    ids, tasks = {name: number for number, name in enumerate(classes, 1)}, {"Main"}
    for picture in pictures():
        root = ElementTree.Element("annotation")
        _add(root, folder="JPEGImages", filename=f"{picture.stem}.jpg")
        size = ElementTree.SubElement(root, "size")
        _add(size, width=picture.width, height=picture.height, depth=3)
        if picture.has_masks:
            tasks.add("Segmentation")
            _add(root, segmented=1)
            yield from _voc_masks(picture, ids)
        for label, box in _boxes(picture):
            thing = ElementTree.SubElement(root, "object")
            _add(thing, name=label.name, pose="Unspecified", truncated=0, difficult=0)
            # VOC counts whole pixels from 1, and includes the last.
            x1, y1, x2, y2 = (math.floor(edge + 0.5) for edge in box)
            _add(
                ElementTree.SubElement(thing, "bndbox"), xmin=x1 + 1, ymin=y1 + 1, xmax=x2, ymax=y2
            )
        yield f"Annotations/{picture.stem}.xml", [_xml(root)]
        stems[picture.split].append(f"{picture.stem}\n")
    stems["trainval"] = stems["train"] + stems["val"]
    for task, (split, listed) in product(sorted(tasks), stems.items()):
        if listed or split != "test":
            yield f"ImageSets/{task}/{split}.txt", listed
    if "Segmentation" in tasks:  # the names of the indices in SegmentationClass, from 0
        names = (name or f"unused-{number}" for number, name in enumerate(classes))
        yield "ImageSets/Segmentation/classes.txt", (f"{x}\n" for x in ("background", *names))


def _voc_masks(picture: Picture, ids: Mapping[str | None, int]) -> Iterator[File]:
    """Objects count from 1, in the order of the picture's XML file."""
    masks = {number: x.rle for number, x in enumerate(picture.labels, 1) if x.rle}
    classes = [ids[label.name] for label in picture.labels if label.rle]
    for folder, indices in ("SegmentationObject", [*masks]), ("SegmentationClass", classes):
        png = as_index_png([*masks.values()], indices, (picture.height, picture.width))
        yield f"{folder}/{picture.stem}.png", png


def label_studio(pictures: Pictures, classes: Names) -> Iterator[File]:
    yield "label-studio.json", _json_array(map(_label_studio_task, pictures()))
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Image", name="image", value="$image")
    tools = {"label": "RectangleLabels"}
    if any(picture.has_masks for picture in islice(pictures(), 1)):
        tools["mask"] = "BrushLabels"
    for tool, tag in tools.items():
        labels = ElementTree.SubElement(view, tag, name=tool, toName="image")
        for name in filter(None, classes):
            ElementTree.SubElement(labels, "Label", value=name)
    yield "label-studio.xml", [_xml(view)]


def json_lines(pictures: Pictures, classes: Names) -> Iterator[File]:
    def line(picture: Picture) -> str:
        objects = [
            {"class": label.name, "box": box, "score": label.score}
            | ({"mask": label.rle.as_dict()} if label.rle else {})
            for label, box in _boxes(picture)
        ]
        about = {"file_name": _in_images(picture), **_about(picture)}
        return json.dumps({**about, "captions": picture.captions, "objects": objects}) + "\n"

    yield "labels.jsonl", map(line, pictures())


def _label_studio_task(picture: Picture) -> dict[str, Any]:
    width, height = picture.width, picture.height
    results = [
        {
            "id": f"box{number}",
            "type": "rectanglelabels",
            "from_name": "label",
            "to_name": "image",
            "original_width": width,
            "original_height": height,
            "image_rotation": 0,
            "score": label.score,
            "value": {  # percent of the picture
                "x": 100 * x1 / width,
                "y": 100 * y1 / height,
                "width": 100 * (x2 - x1) / width,
                "height": 100 * (y2 - y1) / height,
                "rotation": 0,
                "rectanglelabels": [label.name],
            },
        }
        for number, (label, (x1, y1, x2, y2)) in enumerate(_boxes(picture), 1)
    ]
    results += [
        result
        | {"id": f"mask{number}", "type": "brushlabels", "from_name": "mask"}
        | {"value": {"format": "rle", "rle": as_brush(label.rle), "brushlabels": [label.name]}}
        for number, (result, label) in enumerate(zip(results, picture.labels, strict=True), 1)
        if label.rle
    ]
    image = f"/data/local-files/?d={quote(_in_images(picture))}"
    return {
        "data": {"image": image, "source": picture.source, "caption": "\n".join(picture.captions)},
        "predictions": [
            {"model_version": "groundling", "score": picture.certainty, "result": results}
        ],
    }


def _yolo_box(box: Box, width: int, height: int) -> str:
    """Centre and size as shares. Rounding the edges first keeps the box in once it is read back."""
    steps = 5_000_000
    x1, y1, x2, y2 = (round(steps * a / b) for a, b in zip(box, (width, height) * 2, strict=True))
    values = (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1
    return " ".join(f"{value / steps:.7f}" for value in values)


def _boxes(picture: Picture) -> list[tuple[Label, Box]]:
    return [(label, inside(label.box, picture.width, picture.height)) for label in picture.labels]


def _about(picture: Picture) -> dict[str, Any]:
    in_clip = {} if picture.time is None else {"time": picture.time, "frame": picture.frame}
    size = {"width": picture.width, "height": picture.height}
    return {**size, "source": picture.source, "split": picture.split, **in_clip}


def _json_array(values: Iterable[object]) -> Iterator[str]:
    yield "["
    for index, value in enumerate(values):
        yield ("," if index else "") + "\n" + json.dumps(value)
    yield "\n]"


def _add(parent: ElementTree.Element, **children: object) -> None:
    for tag, text in children.items():
        ElementTree.SubElement(parent, tag).text = str(text)


def _xml(root: ElementTree.Element) -> str:
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def _flat_name(picture: Picture) -> str:
    return picture.stem + PurePosixPath(picture.file).suffix.lower()


def _in_images(picture: Picture) -> str:
    return f"images/{picture.file}"


FORMATS = {
    "coco": Format("annotations.json", ("images",), _in_images, coco),
    "yolo": Format("data.yaml", SPLITS, lambda p: f"{p.split}/images/{_flat_name(p)}", yolo),
    "voc": Format(
        "Annotations",
        ("ImageSets", "JPEGImages", "SegmentationClass", "SegmentationObject"),
        lambda p: f"JPEGImages/{p.stem}.jpg",
        voc,
    ),
    "label-studio": Format(
        "label-studio.json", ("label-studio.xml", "images"), _in_images, label_studio
    ),
    "jsonl": Format("labels.jsonl", ("images",), _in_images, json_lines),
}


def choose_format(name: str) -> Format:
    if name not in FORMATS:
        raise GroundlingError(f"There is no format '{name}'. Choose from {', '.join(FORMATS)}.")
    return FORMATS[name]
