"""Training and scoring on precomputed features, in which each word's box is plainly marked."""

import json
import os
from itertools import combinations

import numpy as np
import pytest
import torch
from media.numbered_clips import numbered_clip

from groundling import GroundlingError, evaluate
from groundling.datasets import SourceFile, read_dataset
from groundling.methods.parts.supplied import open_features
from groundling.research.reproduce import reproduce
from groundling.trainer import train

WORDS = ["bowl", "pan", "egg", "onion", "carrot", "potato", "lemon", "cup"]
BOXES = np.array([[180 * n, 40, 180 * n + 170, 400] for n in range(4)], float)
LONGER = {"epochs": 25, "learning_rate": 0.003, "weight_decay": 0.0, "batch_size": 16}


def scenes(count, seed):
    """Two words, the boxes that show them, and (4, 24) features."""
    random, pairs = np.random.default_rng(seed), list(combinations(range(len(WORDS)), 2))
    for number in range(count):
        words, places = pairs[number % len(pairs)], random.permutation(4)[:2]
        features = random.normal(scale=0.03, size=(4, 24))
        features[:, -1] += 1
        features[places, words] += 2
        yield [WORDS[word] for word in words], places, features


@pytest.fixture(scope="module")
def photos_gone(tmp_path_factory):
    """Manifests and .npz files, with no photo at all."""
    folder = tmp_path_factory.mktemp("sets") / "youcook2-like"
    folder.mkdir()
    for seed, (split, count) in enumerate((("train", 112), ("test", 28))):
        rows = []
        for number, (words, places, features) in enumerate(scenes(count, seed)):
            name = f"{split}{number}.jpg"
            np.savez(folder / f"{name}.npz", boxes=BOXES, features=features, size=(720, 405))
            truth = [
                {"phrase": word, "class": word, "boxes": [BOXES[place].tolist()]}
                for word, place in zip(words, places, strict=True)
            ]
            row = {"file_name": name, "text": "the {} and the {}".format(*words)}
            rows.append(row | {"truth": truth} if split == "test" else row)
        (folder / f"{split}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder


def accuracy(model, data, features):
    return evaluate(data, model, features=features).accuracy


@pytest.mark.parametrize("method", ["dtmr", "dtmr-kd", "icr", "grounder", "dvsa"])
def test_each_method_learns_where_words_are(method, photos_gone, tmp_path, photos):
    settings = dict(LONGER)
    if "dtmr" in method:
        vectors = np.random.default_rng(0).normal(size=(len(WORDS) + 1, 16))
        lines = [
            " ".join(map(str, [w, *v])) for w, v in zip([*WORDS, "self"], vectors, strict=True)
        ]
        (tmp_path / "glove.txt").write_text("\n".join(lines))
        settings |= {"glove": str(tmp_path / "glove.txt"), "epochs": 10}
    model = train(
        photos_gone, tmp_path / "m", method=method, features=photos_gone, settings=settings
    )
    assert accuracy(model, photos_gone, photos_gone) > (
        0.9 if method == "icr" else 0.45
    )  # chance: 0.25
    assert model.stored.training["candidates"] == "supplied"
    with pytest.raises(GroundlingError, match="precomputed features"):
        model.find(photos / "jockey.jpg", "the bowl")


@pytest.fixture
def released(tmp_path):
    """YouCook2-BB with its released features. Each two-second segment's boxes move down."""
    captions, boxed = {}, {}
    (tmp_path / "roi_box").mkdir()
    for seed, (subset, count) in enumerate((("training", 84), ("validation", 6))):
        proposals = {}
        (folder := tmp_path / "roi_pooled_feat" / subset).mkdir(parents=True)
        for number, (words, places, features) in enumerate(scenes(count, seed)):
            video, moved = (
                f"{subset[0]}_{number}-x",
                [BOXES + np.array([0, 300 * n, 0, 0]) for n in (0, 1)],
            )
            note = {"id": 3, "segment": [10, 12], "sentence": "add {} to {}".format(*words)}
            captions[video] = {"subset": subset, "annotations": [note]}
            tensor = torch.tensor(np.stack([features] * 2), dtype=torch.float32)
            torch.save(tensor, folder / f"{video}_03.pth", _use_new_zipfile_serialization=False)
            proposals |= {f"{video}_03_{n + 1:04d}.jpg": moved[n] + 1 for n in (1, 0)}
            corners = [
                dict(zip(("xtl", "ytl", "xbr", "ybr"), m[places[0]], strict=True)) for m in moved
            ]
            thing = {
                "label": words[0],
                "boxes": [c | {"outside": 0, "occluded": 0} for c in corners],
            }
            if subset == "validation":
                boxed[video] = {"recipe_type": "1", "rwidth": 720, "rheight": 405}
                boxed[video]["segments"] = {"3": {"objects": [thing]}}
        (tmp_path / f"roi_box/{subset}-box-100.txt").write_text(", ".join(proposals) + "\n")
        tensor = torch.tensor(np.stack(list(proposals.values())))
        torch.save(tensor, tmp_path / f"roi_box/{subset}-box-100.pth")
    (tmp_path / "youcookii_annotations_trainval.json").write_text(
        json.dumps({"database": captions})
    )
    (tmp_path / "yc2_bb_val_annotations.json").write_text(json.dumps({"database": boxed}))
    (tmp_path / "class_file.csv").write_text("\n".join(f"{n},{w},," for n, w in enumerate(WORDS)))
    return tmp_path


def test_youcook2s_released_features_with_and_without_videos(released):
    source = read_dataset(released, need_files=False).examples[0].source
    first, second = open_features(released, released).frames(source, 2)
    assert (first.boxes[1].tolist(), second.boxes[1].tolist()) == (
        [180, 40, 350, 400],
        [180, 340, 350, 400],
    )
    settings = LONGER | {"classes": str(released / "class_file.csv")}
    model = train(released, released / "m", method="dvsa", features=released, settings=settings)
    assert accuracy(model, released, released) == 1
    numbered_clip(released / "v_0-x.mp4", 2)  # its true boxes are now in other pixels
    assert accuracy(model, released, released) == 1


def test_features_cannot_run_code(released):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(released / "sprung"),)

    source = read_dataset(released, need_files=False).examples[0].source
    torch.save(Trap(), released / "roi_pooled_feat" / "training" / f"{source.name}_03.pth")
    with pytest.raises(GroundlingError, match="plain tensor"):
        open_features(released, released).frames(source, 1)
    folder = released / "roi_pooled_feat"
    np.savez(folder / "a.jpg.npz", boxes=np.array([Trap()]), features=BOXES, size=(9, 9))
    with pytest.raises(GroundlingError, match=r"a\.jpg\.npz"):
        open_features(folder, released).frames(SourceFile(folder / "a.jpg", "a.jpg"), 1)
    assert not (released / "sprung").exists()


@pytest.mark.parametrize(
    "change",
    [{"boxes": BOXES[:3]}, {"boxes": BOXES[:, ::-1]}, {"features": BOXES * np.nan}, {"size": 3}],
)
def test_features_that_do_not_fit_are_named(tmp_path, change):
    np.savez(tmp_path / "a.jpg.npz", **{"boxes": BOXES, "features": BOXES, "size": (9, 9)} | change)
    with pytest.raises(GroundlingError, match=r"a\.jpg\.npz"):
        open_features(tmp_path, tmp_path).frames(SourceFile(tmp_path / "a.jpg", "a.jpg"), 1)


def test_a_clips_frames_are_the_nearest_in_time(tmp_path):
    features = np.arange(10.0).reshape(10, 1, 1)
    arrays = {"boxes": np.tile(BOXES[:1], (10, 1, 1)), "size": (720, 405), "times": np.arange(10)}
    np.savez(tmp_path / "a.mp4.npz", features=features, **arrays)
    frames = open_features(tmp_path, tmp_path).frames(
        SourceFile(tmp_path / "a.mp4", "a.mp4", 2, 8), 3
    )
    assert [frame.features.item() for frame in frames] == [3, 5, 7]


def test_reproduce_agrees_with_train_and_never_repeats_a_run(photos_gone, tmp_path, monkeypatch):
    options = {"seeds": 2, "features": photos_gone, "settings": {"epochs": 1, "batch_size": 64}}
    page = reproduce(photos_gone.parent, tmp_path / "out", **options)
    rows = json.loads((tmp_path / "out" / "tables.json").read_text())["tables"]["icr"]["rows"]
    del options["seeds"]
    model = train(photos_gone, tmp_path / "m", method="icr", seed=1, **options)
    seeds = rows["icr"][photos_gone.name]["micro"]["seeds"]
    assert seeds[1] == 100 * accuracy(model, photos_gone, photos_gone)
    assert f"|icr|{np.mean(seeds):.1f} ± {np.std(seeds, ddof=1):.1f}|" in page
    assert {"largest box", "dvsa, shuffled texts", "icr, iterations = 3"} <= set(rows)

    monkeypatch.setattr("groundling.research.experiments.fit", None)
    assert reproduce(photos_gone.parent, tmp_path / "out", seeds=2, **options) == page
    with pytest.raises(GroundlingError, match="lacks a dataset for the table 'eta'"):
        reproduce(photos_gone, tmp_path / "out", tables=["eta"])
