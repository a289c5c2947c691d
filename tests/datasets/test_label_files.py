"""COCO, YOLO and VOC labels, laid out as the usual tools save them. Photos are 40 x 30."""

import json

import pytest
from PIL import Image

from groundling.datasets.truth import read_benchmark
from groundling.errors import GroundlingError

CAT, DOG = [4, 3, 20, 15], [20, 15, 40, 30]
LINES = "0 0.3 0.3 0.4 0.4\n1 0.75 0.75 0.5 0.5\n"
BOTH = {"cat": [CAT], "dog": [DOG]}


def coco(file_name="a.jpg", scale=1, **extra):
    boxes = {7: [4, 3, 16, 12], 9: [20, 15, 20, 15]}
    notes = [
        {"image_id": 0, "category_id": id, "bbox": [scale * x for x in box]}
        for id, box in boxes.items()
    ]
    notes.append({"image_id": 0, "category_id": 7, "bbox": [0, 0, 40, 30], "iscrowd": 1})
    image = {"id": 0, "file_name": file_name, "width": 40 * scale, "height": 30 * scale}
    names = [{"id": 0, "name": "pets"}, {"id": 7, "name": "cat"}, {"id": 9, "name": "dog"}]
    return json.dumps({"images": [image | extra], "annotations": notes, "categories": names})


def voc(filename="a.jpg", size=(40, 30), cat=(5, 4, 20, 15)):
    edges = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
    return (
        f'<?xml version="1.0" encoding="utf-8"?>\n<annotation verified="yes">'
        f"<filename>{filename}</filename>"
        f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
        f"<object><name>cat</name><part><name>head</name>{edges.format(5, 4, 8, 8)}</part>"
        f"{edges.format(*cat)}</object>"
        f"<object><name> dog </name>{edges.format('21.0', 16, 40, 30)}</object></annotation>"
    )


def found(path, **options):
    photos = {}
    for case in read_benchmark(path, **options).cases:
        (target,) = case.targets
        photos.setdefault(case.example.source.path.name, {})[target.label] = target.boxes.tolist()
    return photos


NAMES = "names: [cat, dog]\n"
# What is given as DATA, and the files; None is a photo. Each has a.jpg as its only test photo.
LAYOUTS = {
    "coco beside its photos": ("", {"a.jpg": None, "_annotations.coco.json": coco()}),
    "coco's own": (
        "annotations/instances_val2017.json",
        {"val2017/a.jpg": None, "annotations/instances_val2017.json": coco()},
    ),
    "coco from roboflow": (
        "",
        {
            "valid/a.jpg": None,
            "valid/_annotations.coco.json": coco(),
            "train/b.jpg": None,
            "train/_annotations.coco.json": coco("b.jpg"),
        },
    ),
    "coco with a windows path": (
        "result.json",
        {"images/a.jpg": None, "result.json": "\ufeff" + coco("C:\\old\\images\\A.JPG")},
    ),
    "coco with its numbers as text, and a padded name": (
        "",
        {
            "a.jpg": None,
            "labels.json": json.dumps(json.loads(coco(), parse_int=str))
            .replace('"bbox"', '"iscrowd": "0", "bbox"')
            .replace('"cat"', '"cat\\u0000"'),
        },
    ),
    "coco of photos since halved": ("", {"a.jpg": None, "labels.json": coco(scale=2)}),
    "yolo from ultralytics": (
        "data.yaml",
        {
            "data.yaml": "path: /gone\ntrain: images/train\nval: images/val\n"
            "names:\n 0: cat\n 1: dog",
            **dict.fromkeys(["images/val/a.jpg", "images/train/b.jpg"]),
            **dict.fromkeys(["labels/val/a.txt", "labels/train/b.txt"], LINES),
        },
    ),
    "yolo from roboflow": (
        "",
        {
            "data.yaml": f"train: ../train/images\nval: ../valid/images\n{NAMES}",
            "README.roboflow.txt": "Exported on 3 May",
            **dict.fromkeys(["valid/images/a.jpg", "train/images/a_jpg.rf.5e.jpg"]),
            **dict.fromkeys(["valid/labels/a.txt", "train/labels/a_jpg.rf.5e.txt"], LINES),
        },
    ),
    "yolo from labelimg on windows": (
        "",
        {
            "a.jpg": None,
            "a.txt": LINES.replace("\n", "\r\n").encode("utf-16"),
            "classes.txt": "\ufeffcat\r\ndog \r\n\r\n",
        },
    ),
    "yolo from cvat": (
        "",
        {
            "obj.names": "cat\ndog\n",
            "valid.txt": "data/obj_data/a.jpg\n",
            "train.txt": "data/obj_data/b.jpg\n",
            **dict.fromkeys(["obj_data/a.jpg", "obj_data/b.jpg"]),
            **dict.fromkeys(["obj_data/a.txt", "obj_data/b.txt"], LINES),
        },
    ),
    "yolo's labels folder": (
        "labels",
        {"images/a.jpg": None, "labels/a.txt": LINES, "classes.txt": "cat\ndog"},
    ),
    "yolo outlines and confidences": (
        "",
        {
            "images/a.jpg": None,
            "labels/a.txt": "0 0.1 0.1 0.5 0.2 0.3 0.5\n1 0.75 0.75 0.5 0.5 0.93",
            "data.yaml": NAMES,
        },
    ),
    "voc's own": (
        "",
        {
            **dict.fromkeys(["VOC2012/JPEGImages/a.jpg", "VOC2012/JPEGImages/b.jpg"]),
            "VOC2012/Annotations/a.xml": voc(),
            "VOC2012/Annotations/b.xml": voc("b.jpg"),
            "VOC2012/ImageSets/Main/val.txt": "a\n",
            "VOC2012/ImageSets/Main/trainval.txt": "a\nb\n",
            "VOC2012/ImageSets/Main/cat_val.txt": "a  1\n",
        },
    ),
    "voc with a stale name and no size": ("", {"a.jpg": None, "a.xml": voc("IMG_1.jpg", (0, 0))}),
    "voc dragged backwards": ("", {"a.jpg": None, "a.xml": voc(cat=(21, 16, 4, 3))}),
    "voc's annotations folder": ("Annotations", {"img/a.jpg": None, "Annotations/a.xml": voc()}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_boxes(put, tmp_path, layout):
    data, files = LAYOUTS[layout]
    for name, content in files.items():
        put(f"set/{name}", content)
    assert found(tmp_path / "set" / data) == {"a.jpg": BOTH}


def test_a_bad_file_is_named_and_an_empty_one_is_a_background(put, tmp_path):
    labels = {"a": LINES, "empty": "", "pixels": "0 10 10 8 8", "unknown": "5 0.5 0.5 0.1 0.1"}
    for stem, text in labels.items():
        put(f"{stem}.jpg")
        put(f"{stem}.txt", text)
    put("orphan.txt", LINES)
    put("classes.txt", "cat\ndog")
    assert found(tmp_path) == {"a.jpg": BOTH, "empty.jpg": {"cat": [], "dog": []}}
    reasons = dict(read_benchmark(tmp_path).skipped)
    assert reasons.keys() == {"pixels.txt", "unknown.txt", "orphan.txt"}
    assert "shares" in reasons["pixels.txt"] and "class id" in reasons["unknown.txt"]


def test_labels_made_before_a_photo_was_turned_are_refused(put, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 30)).save(tmp_path / "a.jpg", exif=exif)
    put("a.xml", voc())
    with pytest.raises(GroundlingError, match="for a 40x30 picture, and it is 30x40"):
        read_benchmark(tmp_path)


def test_yolo_without_names_says_what_to_add(put, tmp_path):
    put("deep/set/a.jpg")
    put("deep/set/a.txt", LINES)
    with pytest.raises(GroundlingError, match=r"classes\.txt"):
        read_benchmark(tmp_path / "deep/set")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.txt": LINES, "data.yaml": "names:\n\t0: cat"}, r"data\.yaml.*line 2"),
        ({"labels.json": coco().replace('"cat"', "null")}, "has no class"),
    ],
)
def test_a_broken_list_of_classes_is_named(put, tmp_path, files, cause):
    for name, content in {"a.jpg": None, **files}.items():
        put(name, content)
    with pytest.raises(GroundlingError, match=cause):
        found(tmp_path)


def test_label_files_run_no_code_and_read_no_other_file(put, tmp_path):
    put("voc/a.jpg")
    entity = f'<!DOCTYPE annotation [<!ENTITY x SYSTEM "{put("secret", "owl").as_uri()}">]>'
    put("voc/a.xml", entity + voc().partition("\n")[2].replace("cat", "&x;"))
    with pytest.raises(GroundlingError, match="not XML"):
        read_benchmark(tmp_path / "voc")
    put("yolo/a.jpg")
    put("yolo/a.txt", LINES)
    put("yolo/data.yaml", f"x: !!python/object/apply:os.mkdir ['{tmp_path}/ran']\n{NAMES}")
    assert found(tmp_path / "yolo") == {"a.jpg": BOTH}
    assert not (tmp_path / "ran").exists()
