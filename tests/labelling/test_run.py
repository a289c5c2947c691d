import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import av
import numpy as np
import pytest
import yaml
from labelling.painted import PaintModel, contents, painted, painted_box, write_table
from PIL import Image

from groundling import GroundlingError
from groundling.export.formats import FORMATS
from groundling.labelling.run import label


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def labelled(data, out, model, **options):
    """Each source's classes and boxes."""
    path = label(data, out, model=model, format="jsonl", **options).path
    return {x["source"]: [(o["class"], o["box"]) for o in x["objects"]] for x in lines(path)}


def write_clip(path, frames, rate=4):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate, width=200, height=100)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())


def test_captions_become_boxes_and_bad_files_are_listed(table, out, model):
    write_table(table.with_name("more.csv"), [("a.png", "a ship"), ("gone.png", "a ship")])
    assert labelled(table, out, model) == {
        "a.png": [("ship", [20, 10, 60, 50])],
        "b.png": [("dog", [150, 60, 200, 100]), ("ship", [0, 0, 30, 30])],
        "empty.png": [],
    }
    assert model.asked == [["dog", "ship"]] * 3
    (corrupt,) = lines(out / "skipped.jsonl")
    assert corrupt["name"] == "corrupt.png" and "truncated" in corrupt["reason"]
    assert label(table.with_name("more.csv"), out, model=model).skipped == 1
    assert [each["name"] for each in lines(out / "skipped.jsonl")] == ["gone.png"]


def test_a_mentioned_class_needs_less_evidence(tmp_path, out, model):
    (data := tmp_path / "data").mkdir()
    for name, strength in ("said", 0.2), ("faint", 0.2), ("clear", 0.9):
        painted(strength=strength, ship=(20, 10, 60, 50)).save(data / f"{name}.png")
    (data / "said.txt").write_text("a ship")
    boat = [("boat", [20, 10, 60, 50])]
    found = labelled(data, out, model, classes=["ship=boat"])
    assert found == {"clear.png": boat, "faint.png": [], "said.png": boat}
    found = labelled(data, out, model, classes=["ship=boat"], threshold=0.5)
    assert found == {"clear.png": boat, "faint.png": [], "said.png": []}


def test_a_cue_labels_only_the_frames_that_show_its_thing(tmp_path, out, model):
    (data := tmp_path / "data").mkdir()
    ship, dog = (20, 10, 60, 50), (120, 40, 180, 90)
    lookalike = painted(strength=0.15, ship=ship, dog=dog)
    write_clip(
        data / "clip.mp4", [lookalike] * 8 + [painted(ship=ship, dog=dog)] * 8 + [painted()] * 8
    )
    (data / "clip.srt").write_text(
        "1\n00:00:00,000 --> 00:00:06,000\nHere comes a ship.\n\n"
        "2\n00:00:01,000 --> 00:00:04,000\nA dog.\n\n"
        "3\n00:01:00,000 --> 00:01:04,000\nA dog.\n"
    )
    frames = lines(label(data, out, model=model, format="jsonl").path)
    assert [each["time"] for each in frames] == [0.5, 1.5, 2.5, 3.5, 4.5, 5.5]
    for frame in frames:
        shown = {each["class"]: each["box"] for each in frame["objects"]}
        assert set(shown) == ({"ship", "dog"} if 2 <= frame["time"] < 4 else set())
        for name, box in shown.items():
            in_image, _ = painted_box(Image.open(out / frame["file_name"]), name)
            assert np.allclose(box, in_image, atol=2)
    assert "the clip lasts 6 s" in lines(out / "skipped.jsonl")[0]["reason"]

    write_clip(data / "clip.mp4", [painted()] * 24)
    assert label(data, out, model=model, prune=True).boxes == 0


def test_a_long_clip_without_cues_is_sampled_throughout(tmp_path, out, model):
    write_clip(tmp_path / "clip.mp4", [painted(ship=(20, 10, 60, 50))] * 48, rate=2)
    path = label(tmp_path / "clip.mp4", out, model=model, format="jsonl", classes="ship").path
    assert [each["time"] for each in lines(path)] == [second + 0.5 for second in range(24)]


def test_shards_are_an_input(tmp_path, out, model):
    painted(ship=(20, 10, 60, 50)).save(photo := io.BytesIO(), "PNG")
    with tarfile.open(tmp_path / "00000.tar", "w") as shard:
        for name, content in ("k.png", photo.getvalue()), ("k.txt", b"a ship"):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            shard.addfile(member, io.BytesIO(content))
    (line,) = lines(label(tmp_path / "00000.tar", out, model=model, format="jsonl").path)
    assert line["objects"][0]["box"] == [20, 10, 60, 50]
    assert (out / line["file_name"]).read_bytes() == photo.getvalue()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_phone_photos_line_up_in_tools_that_ignore_exif(tmp_path, out, model, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    painted(ship=(16, 16, 64, 48)).save(tmp_path / "phone.jpg", exif=exif, quality=95)
    path = label(tmp_path / "phone.jpg", out, model=model, format="jsonl", classes="ship").path
    (line,) = lines(path)
    copy = Image.open(out / line["file_name"])
    assert copy.getexif().get(0x0112, 1) == 1
    assert copy.size == (line["width"], line["height"])
    assert copy.size == ((100, 200) if orientation >= 5 else (200, 100))
    assert np.allclose(line["objects"][0]["box"], painted_box(copy, "ship")[0], atol=1)


def test_every_source_gets_its_own_file_inside_the_folder(tmp_path, out, model):
    data = tmp_path / "data"
    names = [
        "x.png",
        "x.bmp",
        "x.tif",
        "X.png",
        "sub/x.png",
        "../x.png",
        str(tmp_path / "up/x.png"),
    ]
    names += ["a b#?.png", "é" * 120 + ".png"]
    for index, name in enumerate(names):
        (data / name).parent.mkdir(exist_ok=True)
        painted(ship=(16 * index, 16, 16 * index + 32, 48)).save(data / name)
    table = write_table(data / "captions.csv", [(name, "a ship") for name in names])
    before = contents(tmp_path)
    label(table, out, model=model, format="yolo")
    found = lines(label(table, out, model=model, format="jsonl").path)
    assert {k: v for k, v in contents(tmp_path).items() if not k.startswith("out")} == before
    assert len({each["file_name"].casefold() for each in found}) == len(found) >= len(names) - 1
    for each in found:
        shown, _ = painted_box(Image.open(out / each["file_name"]), "ship")
        assert np.allclose(each["objects"][0]["box"], shown, atol=1)
    images = list(out.glob("*/images/*"))
    assert len(images) == len(found)
    for image in images:
        centre = (image.parent.parent / "labels" / f"{image.stem}.txt").read_text().split()[1]
        left = painted_box(Image.open(image), "ship")[0][0]
        assert float(centre) * 200 == pytest.approx(left + 16, abs=1)


@pytest.mark.parametrize(("groups", "held_out"), [(1, 0), (2, 1), (10, 2)])
def test_the_split_keeps_groups_together(tmp_path, out, model, groups, held_out):
    rows = [(f"{group}-{n}.png", "a ship", group) for group in range(groups) for n in range(3)]
    for left, (name, _, _) in enumerate(rows):
        painted(ship=(left, 0, 50, 50)).save(tmp_path / name)
    table = write_table(tmp_path / "captions.csv", rows, ("file_name", "text", "group"))
    settings = yaml.safe_load(label(table, out, model=model, format="yolo").path.read_text())
    train, val = ({x.name[0] for x in out.glob(f"{side}/images/*")} for side in ("train", "val"))
    assert (len(train), len(val)) == (groups - held_out, held_out) and not train & val
    assert all(any((out / settings[side]).iterdir()) for side in ("train", "val"))


def test_another_format_only_exports_again(table, out, model):
    for format in FORMATS:
        assert label(table, out, model=model, format=format).path.exists()
    assert len(model.asked) == 3
    assert all((out / each.main).exists() for each in FORMATS.values())


def test_changes_never_leave_stale_labels(table, out, model, tmp_path):
    def matches_a_fresh_run(name, **options):
        fresh = labelled(table, tmp_path / name, PaintModel(), **options)
        is_same = labelled(table, out, PaintModel(), reset=True, prune=True, **options) == fresh
        lines = [line for path in out.glob("*/labels/*") for line in path.read_text().splitlines()]
        has_all_images = len(list(out.glob("*/images/*"))) == len(fresh)
        return is_same and has_all_images and len(lines) == sum(map(len, fresh.values()))

    label(table, out, model=model, format="yolo")
    photo = table.with_name("a.png")
    times = photo.stat()
    painted(ship=(90, 10, 130, 50)).save(photo)
    os.utime(photo, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert labelled(table, tmp_path / "check", model)["a.png"] == [("ship", [90, 10, 130, 50])]
    assert matches_a_fresh_run("photo")
    assert matches_a_fresh_run("classes", classes="dog=hound")
    assert matches_a_fresh_run("threshold", threshold=0.9)
    table.with_name("b.png").unlink()
    assert matches_a_fresh_run("removed")

    other = PaintModel(look=1)
    label(table, out, model=other)
    other.stored.weights = {"offset": np.ones(3)}
    label(table, out, model=other)
    assert len(other.asked) == 4


@pytest.mark.parametrize("name", ["annotations.json", "gallery.html", "images/mine.png"])
def test_files_in_the_way_stop_the_run_before_it_starts(table, out, model, name):
    (out / name).parent.mkdir(parents=True)
    (out / name).write_text("mine")
    before = contents(out)
    with pytest.raises(GroundlingError, match="is in the way"):
        label(table, out, model=model)
    assert contents(out) == before and not model.asked


def test_a_users_corrections_and_additions_survive(table, out, model):
    label(table, out, model=model, format="yolo")
    (corrected,) = out.glob("*/labels/b.txt")
    for path in corrected, out / "notes.txt", corrected.with_name("mine.txt"):
        path.write_text("mine")
    before = contents(out)
    label(table, out, model=model, format="yolo")
    assert contents(out) == before
    with pytest.raises(GroundlingError, match=r"b\.txt is in the way"):
        label(table, out, model=model, format="yolo", classes="dog")
    assert (out / "data.yaml").read_bytes() == before["data.yaml"]
    table.with_name("b.png").unlink()
    label(table, out, model=model, format="yolo", prune=True)
    assert corrected.read_text() == corrected.with_name("mine.txt").read_text() == "mine"


def test_labels_inside_the_dataset_are_not_read_as_more_data(table, model):
    data, out = table.parent, table.parent / "labels"
    label(data, out, model=model, classes="ship")
    first = contents(out)
    label(data, out, model=model, classes="ship")
    assert contents(out) == first
    for folder, problem in (out, "folder of their own"), (out / "images", "part of what would be"):
        with pytest.raises(GroundlingError, match=problem):
            label(folder, out, model=model, classes="ship")


def test_a_gpu_gets_photos_in_batches(table, out, tmp_path):
    batching = PaintModel(batch_size=3)
    assert labelled(table, out, batching) == labelled(table, tmp_path / "one", PaintModel())
    assert [len(batch) for batch in batching.prefetched] == [2, 1]


@pytest.mark.parametrize(
    ("options", "problem"), [({"format": "csv"}, "Choose from coco"), ({"threshold": 2}, "0 to 1")]
)
def test_bad_options_are_refused(table, out, model, options, problem):
    with pytest.raises(GroundlingError, match=problem):
        label(table, out, model=model, **options)
    assert not out.exists()


def test_every_class_is_searched_for_whatever_the_caption_says(tmp_path, out, model):
    painted(ship=(20, 10, 60, 50)).save(tmp_path / "a.png")
    table = write_table(tmp_path / "captions.csv", [("a.png", "A sunny day at the harbour")])
    assert labelled(table, out, model, classes="ship") == {"a.png": [("ship", [20, 10, 60, 50])]}


def test_a_run_says_how_many_mentions_went_unfound(table, out, model, capsys):
    summary = label(table, out, model=model)
    assert (summary.mentions, summary.unfound) == (4, 1)
    said = capsys.readouterr().err
    assert "that mention each: ship 3, dog 2." in said
    assert "1 of the captions' 4 mentions were not found: dog 1 of 2." in said


def test_a_folders_caption_table_is_read_with_classes_too(table, out, model):
    label(table.parent, out, model=model, classes="ship", format="jsonl")
    assert lines(out / "labels.jsonl")[0]["captions"] == ["a ship"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file name that is not UTF-8")
def test_one_odd_file_does_not_stop_the_rest(tmp_path, out, model):
    (data := tmp_path / "data").mkdir()
    (data / "a.jpg").mkdir()
    for left, name in enumerate(["a.webp", "a.jpg/b.png", os.fsdecode(b"caf\xe9.png")]):
        painted(ship=(left, 10, 60, 50)).save(data / name)
    painted((70_000, 30), ship=(20, 10, 60, 20)).save(data / "wide.tif")
    found = labelled(data, out, model, classes="ship")
    assert sorted(found) == ["a.jpg/b.png", "a.webp", "caf%E9.png", "wide.tif"]
    assert all(Image.open(out / x["file_name"]) for x in lines(out / "labels.jsonl"))
    label(data, out, model=model, format="voc")
    assert len(list(out.glob("JPEGImages/*"))) == len(list(out.glob("Annotations/*"))) == 3
    assert [each["name"] for each in lines(out / "skipped.jsonl")] == ["wide.tif"]


def test_every_page_of_a_stack_is_a_picture(tmp_path, out, model):
    first, second = painted(ship=(20, 10, 60, 50)), painted(ship=(90, 10, 130, 50))
    first.save(tmp_path / "scan.tif", save_all=True, append_images=[second])
    found = labelled(tmp_path / "scan.tif", out, model, classes="ship")
    assert [boxes[0][1][0] for boxes in found.values()] == [20, 90]


def test_torchvision_loads_the_voc_export(table, tmp_path, model):
    datasets = pytest.importorskip("torchvision.datasets")
    label(table, tmp_path / "VOCdevkit/VOC2012", model=model, format="voc")
    image, target = (voc := datasets.VOCDetection(tmp_path, image_set="trainval"))[0]
    assert len(voc) == 3 and image.size == (200, 100)
    assert Image.open(voc.images[0]).format == "JPEG"
    assert target["annotation"]["filename"] == Path(voc.images[0]).name


def test_the_command_labels_real_photos_as_find_does(photos, real_model, tmp_path, out):
    photo = photos / "dog-human.jpg"
    table = write_table(tmp_path / "captions.csv", [(photo, "A man plays with his dog.")])
    command = [sys.executable, "-m", "groundling", "label", table, "--out", out, "--classes", "dog"]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert printed == f"{out / 'annotations.json'}\n"
    (dog,) = json.loads((out / "annotations.json").read_text())["annotations"]
    x1, y1, x2, y2 = real_model.find(photo, "dog")[0].box
    assert np.allclose(dog["bbox"], [x1, y1, x2 - x1, y2 - y1], atol=0.5)


def test_classes_asked_together_are_neither_fused_nor_broken(photos, tiny_model, tmp_path):
    names = ["car", "taxi", "St. Bernard", "café table"]

    def boxes(classes, out):
        label(photos / "taxis.jpg", out, model=tiny_model, classes=classes, threshold=0)
        coco = json.loads((out / "annotations.json").read_text())
        assert [category["name"] for category in coco["categories"]] == classes
        return {(classes[x["category_id"] - 1], *x["bbox"]) for x in coco["annotations"]}

    alone = [boxes([name], tmp_path / str(number)) for number, name in enumerate(names)]
    together = boxes(names, tmp_path / "together")
    assert all(alone) and together
    assert together <= set().union(*alone)  # where classes compete for a box, only one keeps it
