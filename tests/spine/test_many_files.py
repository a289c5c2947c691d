"""`find` on several files, and `find_many`."""

import json
import shutil
import weakref
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from media.numbered_clips import numbered_clip
from PIL import Image

import groundling
from groundling.cli.find.arguments import split_arguments
from groundling.cli.find.output import unique_stems
from groundling.export.crops import crop
from groundling.mask import Mask
from groundling.media.photos import open_photo

ALL = ["trip/a.png", "trip/b c.png", "trip/day 2/a.png"]


def noise(seed):
    return np.random.default_rng(seed).integers(0, 255, (48, 64, 3), np.uint8)


@pytest.fixture
def trip(tmp_path, monkeypatch):
    """Three photos in a folder, among files that are not photos."""
    monkeypatch.chdir(tmp_path)
    Path("trip/day 2").mkdir(parents=True)
    for seed, name in enumerate(ALL):
        Image.fromarray(noise(seed)).save(name)
    for litter in "notes.txt", "._a.png", "Thumbs.db":
        Path("trip", litter).write_text("no photo")


@pytest.fixture
def find(trip, command, tiny_model, monkeypatch):
    """(exit status, the printed matches, standard error)"""
    monkeypatch.setattr(groundling, "load", lambda *_, **__: tiny_model)

    def run(*arguments):
        status, stdout, stderr = command("find", "--json", "--threshold", 0, *arguments)
        return status, [json.loads(line) for line in stdout.splitlines()], stderr

    return run


@pytest.mark.parametrize(
    ("names", "files"),
    [
        (ALL[:2], ALL[:2]),
        (["trip"], ALL),
        (["trip/*.png"], ALL[:2]),
        (["trip/**/*"], ALL),
        (["trip/day 2", "trip/a.png"], [ALL[2], ALL[0]]),
    ],
)
def test_each_result_names_its_file(find, tiny_model, names, files):
    status, rows, _ = find(*names, "the dog", "the cup")
    expected = [
        (file, text, list(tiny_model.find(file, text, threshold=0)[0].box))
        for file in files
        for text in ("the dog", "the cup")
    ]
    assert (status, [(row["file"], row["text"], row["box"]) for row in rows]) == (0, expected)


@pytest.mark.parametrize(
    ("names", "texts"),
    [
        (["trip/a.png", "my gone.jpg"], ["the dog"]),
        (["trip/a.png", "My Photos/gone.JPG"], ["the dog", "cups"]),
        (["trip/a.png"], ["trip"]),
        (["trip/a.png", "trip"], ["dog"]),
        (["trip/a.png"], ["cat . dog .", "a black/white cat", "the 5* hotel", "where is it?"]),
        (["trip/a.png"], ["trip.", "x" * 5000]),
        (["trip/a.png", "https://example.org/photo?id=3"], ["dog"]),
        (["trip/a.png", "trip/b c.png"], []),
    ],
)
def test_files_are_told_from_texts(trip, names, texts):
    assert split_arguments(names + texts) == (names, texts)


def test_a_glob_may_start_in_a_folder_with_brackets(find):
    Path("trip").rename("trip [2024]")
    rows = find(Path("trip [2024]/[a]*.png").absolute(), "the dog")[1]
    assert [row["file"] for row in rows] == [str(Path("trip [2024]/a.png").absolute())]


def test_a_bad_file_is_named_and_the_rest_goes_on(find, photos):
    Path("trip/ab.jpg").write_bytes((photos / "pizza.jpg").read_bytes()[:9000])
    Path("trip/ac.mp4").write_text("no clip")
    numbered_clip(Path("trip/ad.mp4"), 2)
    status, rows, stderr = find("trip", "gone.jpg", "none/*.jpg", "the dog")
    assert [row["file"] for row in rows] == [ALL[0], "trip/ad.mp4", "trip/ad.mp4", *ALL[1:]]
    assert all(name in stderr for name in ("ab.jpg", "ac.mp4", "gone.jpg", "none/*.jpg"))
    assert (status, "4 files could not be read" in stderr) == (1, True)


def test_a_miss_names_its_file_and_is_ranked_once(find, tiny_model, monkeypatch):
    ranked, rank = [], tiny_model.ranker.rank
    monkeypatch.setattr(tiny_model.ranker, "rank", lambda *a: ranked.append(1) or rank(*a))
    status, rows, stderr = find(*ALL[:2], "the dog", "--threshold", 1)
    assert (status, rows, len(ranked)) == (0, [], 2)
    assert "No match for 'the dog' in trip/b c.png. The nearest box: dog: no" in stderr


def test_crops_hold_the_pixels_of_each_box(find):
    _, rows, _ = find("trip", "the Dog/..", "--top-k", 1, "--crops", "crops")
    names = ["a-the-dog-1.png", "b c-the-dog-1.png", "day 2/a-the-dog-1.png"]
    assert sorted(Path("crops").rglob("*.png")) == [Path("crops", name) for name in names]
    for seed, (row, name) in enumerate(zip(rows, names, strict=True)):
        (x1, y1), (x2, y2) = np.int_(row["box"][:2]), np.int_(np.ceil(row["box"][2:]))
        assert np.array_equal(Image.open(Path("crops", name)), noise(seed)[y1:y2, x1:x2])


def test_a_crop_is_cut_out_by_its_mask():
    inside = np.tri(48, 64, dtype=bool)
    match = groundling.Match((10, 5, 40, 30), 1, "the sail", rle=Mask.from_array(inside))
    expected = np.dstack([noise(0), np.full((48, 64), 255)]) * inside[..., None]
    assert np.array_equal(crop(open_photo(noise(0)), match), expected[5:30, 10:40])


def test_its_own_output_is_replaced_and_is_no_input(find):
    numbered_clip(Path("trip/c.mp4"), 2)
    arguments = "trip", "the dog", "--draw", "trip/drawn", "--crops", "trip/crops"
    first, written = find(*arguments), sorted(Path("trip").rglob("*"))
    assert (first[0], find(*arguments)[:2]) == (0, first[:2])
    assert sorted(Path("trip").rglob("*")) == written
    assert {Path("trip/drawn/day 2/a.jpg"), Path("trip/drawn/c.mp4")} < set(written)
    assert len(list(Path("trip/crops").glob("c-the-dog-*-frame-00000[01].png"))) == 2


@pytest.mark.parametrize(
    "arguments", [["trip/a.png", "--draw", "mine/a.jpg"], ["trip", "--draw", "mine"]]
)
def test_a_photo_of_the_user_is_never_overwritten(find, photos, arguments):
    Path("mine").mkdir()
    shutil.copy(photos / "pizza.jpg", "mine/a.jpg")
    status, rows, stderr = find(*arguments, "the dog")
    assert (status, rows, "overwrite" in stderr) == (1, [], True)
    assert Path("mine/a.jpg").read_bytes() == (photos / "pizza.jpg").read_bytes()


def test_no_two_files_share_an_output():
    stems = unique_stems(["x/a.jpg", "x/A.png", "x/a-2.jpg", "http://host/a.jpg?w=1", "x/y/a.jpg"])
    assert list(stems.values()) == ["a", "A-2", "a-2-2", "a-3", str(Path("y/a"))]


def test_a_match_shows_only_the_fields_that_are_set():
    match = groundling.Match((1, 2, 3, 4), 0.5, "cup", frame=0)
    assert repr(match) == "Match(box=(1, 2, 3, 4), score=0.5, text='cup', frame=0)"


def test_version(command):
    assert command("--version")[:2] == (0, f"groundling {version('groundling')}\n")


@pytest.mark.parametrize("batch_size", [1, 2])
def test_find_many_answers_as_find_does(trip, tiny_model, monkeypatch, capsys, batch_size):
    batches = []
    monkeypatch.setattr(tiny_model.encoder.runtime, "batch_size", batch_size)
    monkeypatch.setattr(tiny_model.ranker, "prefetch", lambda photos, _: batches.append(photos))
    given = ["trip", b"no photo", noise(5)]
    found = list(tiny_model.find_many(iter(given), ["the dog", "the cup"], threshold=0))
    assert [str(photo) for photo, _ in found[:3]] == ALL
    assert found[3][0] is given[2]
    for photo, matches in found:
        assert matches == tiny_model.find(photo, "the dog, the cup", threshold=0)
    assert "Cannot read photo 3" in capsys.readouterr().err
    assert list(map(len, batches)) == ([2, 2] if batch_size == 2 else [])


def test_find_many_gives_each_page_of_a_stack(tmp_path, tiny_model):
    pages = [Image.fromarray(noise(seed)) for seed in range(2)]
    pages[0].save(tmp_path / "stack.tif", save_all=True, append_images=pages[1:])
    found = tiny_model.find_many(tmp_path / "stack.tif", "the dog")
    assert [(photo.page, photo.pixels().tobytes()) for photo, _ in found] == [
        (1, pages[0].tobytes()),
        (2, pages[1].tobytes()),
    ]


def test_find_many_holds_only_a_few_photos(tiny_model):
    alive = weakref.WeakSet()

    def photos():
        for seed in range(12):
            alive.add(photo := open_photo(noise(seed)))
            yield photo

    assert max(len(alive) for _ in tiny_model.find_many(photos(), "the dog")) <= 4
