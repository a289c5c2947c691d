import io
import json
import subprocess
import sys
import tarfile

import pytest
from media.numbered_clips import number_on, numbered_clip
from PIL import Image

from groundling.datasets import read_dataset
from groundling.datasets.frames import read_frames
from groundling.errors import GroundlingError

SRT = "1\n00:00:00,000 --> 00:00:01,000\na dog\n\n2\n00:00:02,000 --> 00:00:04,000\na cat\n"


def pairs(data, **options):
    return [(e.source.name, e.text) for e in read_dataset(data, **options).examples]


def test_photos_with_text_files_beside_them(tmp_path, put):
    for name in ("a.JPG", "sub/b.v2.png", "sub/c.jpg", "boxed.jpg", ".hidden/d.jpg"):
        put(name)
    put("a.TXT", "\ufeffa mug\r\n\r\na red cup\r\n")
    put("._a.JPG", b"macOS litter")
    put("sub/b.v2.png.txt", "a bus")
    put("boxed.txt", "0 0.5 0.5 0.1 1e-05\n")
    put("prices.csv", "item,price")
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    assert pairs(tmp_path) == [
        ("a.JPG", "a mug"),
        ("a.JPG", "a red cup"),
        ("sub/b.v2.png", "a bus"),
    ]
    assert [name for name, _ in read_dataset(tmp_path).skipped] == ["boxed.jpg", "sub/c.jpg"]
    assert ("sub/c.jpg", "") in pairs(tmp_path, need_text=False)
    (tmp_path / "sub" / "loop").unlink()
    assert pairs(tmp_path, split="sub") == [("sub/b.v2.png", "a bus")]
    assert pairs(tmp_path / "sub/b.v2.png") == [("b.v2.png", "a bus")]


def test_no_captions_and_no_data_are_errors(tmp_path, put):
    put("a.jpg")
    with pytest.raises(GroundlingError, match="no caption"):
        read_dataset(tmp_path)
    with pytest.raises(GroundlingError, match="no such file or folder"):
        read_dataset(tmp_path / "absent")
    with pytest.raises(GroundlingError, match="no split 'test'"):
        read_dataset(tmp_path, split="test")


def test_hugging_face_folder_trains_on_train_and_labels_everything(tmp_path, put):
    for name in ("train/a.jpg", "validation/a.jpg", "train/unlisted.jpg"):
        put(name)
    put("train/metadata.jsonl", '{"file_name": "a.jpg", "text": "a mug"}')
    put("validation/metadata.csv", "file_name,caption\na.jpg,a bus")
    assert pairs(tmp_path) == [("train/a.jpg", "a mug")]
    assert pairs(tmp_path / "train") == [("a.jpg", "a mug")]
    assert pairs(tmp_path, split="val") == [("validation/a.jpg", "a bus")]
    assert pairs(tmp_path, need_text=False) == [
        ("train/a.jpg", "a mug"),
        ("validation/a.jpg", "a bus"),
        ("train/unlisted.jpg", ""),
    ]


def test_a_folder_means_its_only_table(tmp_path, put):
    put("a.jpg")
    put("captions.csv", "image,caption\na.jpg,a mug")
    assert pairs(tmp_path) == [("a.jpg", "a mug")]
    put("more.csv", "image,caption\na.jpg,a cup")
    with pytest.raises(GroundlingError, match="several tables"):
        read_dataset(tmp_path)


def test_coco_captions_find_their_photos(put):
    put("val2017/1.jpg")
    put("val2017/2.jpg")
    images = [{"id": 7, "file_name": "1.jpg"}, {"id": 8, "file_name": "2.jpg"}]
    notes = [{"image_id": 7, "caption": "A mug.\n"}, {"image_id": 7, "caption": "A cup."}]
    file = put(
        "annotations/captions_val2017.json", json.dumps({"images": images, "annotations": notes})
    )
    assert pairs(file) == [("1.jpg", "A mug."), ("1.jpg", "A cup.")]
    assert pairs(file, need_text=False)[-1] == ("2.jpg", "")
    with pytest.raises(GroundlingError, match="no annotations with a 'caption'"):
        read_dataset(put("boxes.json", json.dumps({"images": images, "annotations": []})))


@pytest.mark.parametrize("name", ["tour.srt", "tour.en.srt", "Tour.en-GB.VTT", "tour.mp4.srt"])
def test_each_cue_is_a_stretch_of_its_clip(tmp_path, put, name):
    clip = numbered_clip(tmp_path / "tour.mp4", 75)
    put(name, SRT)
    put("tour.de.srt", SRT.replace("a dog", "ein Hund"))
    dog, cat = read_dataset(tmp_path).examples
    assert read_dataset(clip).examples == [dog, cat]
    assert (dog.text, cat.text, dog.group, cat.group) == ("a dog", "a cat", "tour.mp4", "tour.mp4")
    assert [number_on(frame) for frame in read_frames(dog.source, 4)] == [3, 9, 15, 21]
    # This cue runs on past the clip's end, at 3 s.
    assert [(f.index, f.time) for f in read_frames(cat.source, 2)] == [(56, 2.24), (68, 2.72)]


def test_a_clip_with_a_text_file_is_one_stretch(tmp_path, put):
    numbered_clip(tmp_path / "a.mp4", 10)
    put("a.txt", "a dog")
    (example,) = read_dataset(tmp_path).examples
    assert [number_on(frame) for frame in read_frames(example.source, 2)] == [2, 7]


def shard(members):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, value in members.items():
            file = io.BytesIO()
            if isinstance(value, int):
                Image.new("RGB", (value, 10)).save(file, "JPEG")
            else:
                file.write(value.encode())
            member = tarfile.TarInfo(name)
            member.size = file.tell()
            archive.addfile(member, io.BytesIO(file.getvalue()))
    return content.getvalue()


def test_shards_are_read_in_place(tmp_path, put):
    put("s-00.tar", shard({"./a.txt": "a mug", "./a.jpg": 11, "b.1.jpg": 12, "b.1.txt": "a bus"}))
    put("s-01.tar", shard({"a.left.jpg": 13, "a.json": '{"caption": "a dog"}', "c.jpg": 14}))
    dataset = read_dataset(tmp_path / "s-{00..02}.tar")
    assert [
        (example.source.name, example.text, read_frames(example.source, 5)[0].photo.size[0])
        for example in dataset.examples
    ] == [
        ("s-00.tar/a.jpg", "a mug", 11),
        ("s-00.tar/b.1.jpg", "a bus", 12),
        ("s-01.tar/a.left.jpg", "a dog", 13),
    ]
    assert [name for name, _ in dataset.skipped] == ["s-01.tar/c.jpg", "s-02.tar"]
    assert read_dataset(tmp_path).examples == dataset.examples
    assert read_dataset(tmp_path / "s-00.tar").examples == dataset.examples[:2]


@pytest.mark.parametrize("length", [2560, 2600, 3100])
def test_a_shard_cut_short_is_reported(put, length):
    content = shard({"a.txt": "a mug", "a.jpg": 11, "b.jpg": 12, "b.txt": "a bus"})
    dataset = read_dataset(put("s.tar", content[:length]))
    assert [example.text for example in dataset.examples] == ["a mug"]
    assert "cut short" in dataset.skipped[-1].reason


def test_reading_texts_imports_no_truth_and_nothing_heavy(put):
    put("a.jpg")
    table = put("a.csv", "file,text\na.jpg,a mug")
    program = (
        "import sys, groundling.datasets.frames; from groundling.datasets import read_dataset;"
        "read_dataset(sys.argv[1]); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program, table], text=True).split()
    assert "groundling.datasets.frames" in loaded
    assert not {"groundling.datasets.truth", "torch", "av", "openpyxl"} & set(loaded)
