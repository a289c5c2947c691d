"""YOLO labels: a text file for each photo, with the class names in a data.yaml or a plain list."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from groundling.boxes import Box
from groundling.datasets.example import Skipped
from groundling.datasets.splits import is_usual, usual_name
from groundling.datasets.truth.annotation import Annotation, full_path, splits_of
from groundling.datasets.truth.photo_index import PhotoIndex
from groundling.errors import GroundlingError
from groundling.media.text_files import expecting, read_lines, read_text

_NAME_LISTS = ("*.names", "classes.txt", "*.labels", "labels.txt")
_POSE = "kpt_shape"  # the key of a data.yaml whose lines have key points after the box


@dataclass
class YoloConfig:
    """What a data.yaml, or a list of names, says of a dataset."""

    path: Path
    names: dict[int, str]
    root: Path  # the folder that holds the photos and the labels
    parts: list[tuple[str, Path]] = field(default_factory=list)  # a split's folder, or its list
    has_key_points: bool = False


def find_config(path: Path, labels: Sequence[Path]) -> YoloConfig:
    """From `path` if that is a data.yaml; else from the nearest such file to the `labels`."""
    if path.suffix.lower() in (".yaml", ".yml") and not path.is_dir():
        return _read_yaml(path)
    beside = full_path(labels[0]).parents
    inside = len(labels[0].relative_to(path).parts)
    for folder in beside[: inside + 2]:  # up to two above `path`, which may be train/labels
        for file in sorted(folder.glob("*.y*ml"), key=lambda x: (x.stem != "data", x.name)):
            if file.stem == "data":
                return _read_yaml(file)
            with suppress(GroundlingError):  # it may hold a trainer's options
                return _read_yaml(file)
        for file in (file for pattern in _NAME_LISTS for file in sorted(folder.glob(pattern))):
            return YoloConfig(file, dict(enumerate(read_text(file).strip().split("\n"))), folder)
    raise GroundlingError(
        f"The YOLO labels in {path} have no names for their classes. "
        "Put a data.yaml there, or a classes.txt with a name on each line."
    )


def read(
    paths: Sequence[Path], photos: PhotoIndex, config: YoloConfig
) -> Iterator[Annotation | Skipped]:
    listed = _listed_splits(config, photos)
    for path, split in splits_of(paths, photos.root, file_names=False).items():
        if path.name in _NAME_LISTS or is_usual(path.stem):
            continue
        try:
            source = photos.find(path.stem, path, split)
            boxes = parse(read_text(path), config.names, config.has_key_points)
        except GroundlingError as error:
            yield Skipped(path.name, str(error))
            continue
        photo = full_path(source.path)
        split = next((listed[x] for x in (photo, *photo.parents) if x in listed), split)
        yield Annotation(source, split, (1, 1), boxes)


def parse(
    text: str, names: Mapping[int, str], has_key_points: bool = False
) -> list[tuple[str, Box]]:
    """A label file's classes and xyxy shares. An outline or a turned box gives the box round it."""
    found = []
    for line in filter(str.strip, text.splitlines()):
        try:
            number, *values = map(float, line.split())
            name = names[int(number)]
            if len(values) < 6 or has_key_points:  # a fifth value is a detector's confidence
                x, y, width, height = values[:4]
                box = x - width / 2, y - height / 2, x + width / 2, y + height / 2
            else:
                xs, ys = values[0:-1:2], values[1::2]
                box = min(xs), min(ys), max(xs), max(ys)
        except (ValueError, KeyError, OverflowError):
            raise GroundlingError(f"'{line[:60]}' is not a known class id and a box.") from None
        if max(box) > 2:
            raise GroundlingError(f"'{line[:60]}' is not in shares of the picture, from 0 to 1.")
        found.append((name, box))
    return found


def _read_yaml(path: Path) -> YoloConfig:
    try:
        content = yaml.load(read_text(path), yaml.BaseLoader)  # so that a class "no" stays a word
    except (yaml.YAMLError, RecursionError) as error:
        raise GroundlingError(f"Cannot read {path}: {' '.join(str(error).split())}.") from error
    with expecting(path, "a YOLO data.yaml"):
        names = content["names"]
        pairs = enumerate(names) if isinstance(names, list) else names.items()
        names = {int(number): name.strip() for number, name in pairs}
        home = full_path(path.parent)
        parts = [
            (usual_name(key) or key, place)
            for key, entries in content.items()
            if is_usual(key)
            for entry in (entries if isinstance(entries, list) else [entries])
            if entry and (place := _locate(entry, home, content.get("path", "")))
        ]
    # Labels lie in a folder beside "images", which may be outside the folder of this file.
    tops = [_above_images(place) for _, place in parts]
    is_inside = all(top.is_relative_to(home) for top in tops)
    root = home if is_inside else Path(os.path.commonpath(tops))
    return YoloConfig(path, names, root, parts, _POSE in content)


def _locate(entry: str, home: Path, stated_root: str) -> Path | None:
    """Roboflow writes "../train/images" for "train/images", and paths name other machines."""
    entry, stated_root = entry.replace("\\", "/"), stated_root.replace("\\", "/")
    steps = [step for step in entry.split("/") if step not in ("", "..")]
    places = [home / stated_root / entry] if not entry.startswith("..") else []
    places += [home.joinpath(*steps[start:]) for start in range(len(steps))]
    places += [home / stated_root / entry, home / "datasets" / stated_root / entry]
    return next((full_path(place) for place in places if place.exists()), None)


def _above_images(place: Path) -> Path:
    folder = place if place.is_dir() else place.parent
    return next((x.parent for x in (folder, folder.parent) if x.name == "images"), folder)


def _listed_splits(config: YoloConfig, photos: PhotoIndex) -> dict[Path, str]:
    """A folder or photo -> its split. One that is in two, as in tiny datasets, is for training."""
    lists = [(usual_name(x.stem) or "", x) for x in config.root.glob("*.txt") if is_usual(x.stem)]
    listed = {}
    for split, place in sorted(config.parts or lists, key=lambda part: part[0] == "train"):
        listed[place] = split
        for line in read_lines(place) if place.is_file() else []:
            with suppress(GroundlingError):
                listed[full_path(photos.find(line, place).path)] = split
    return listed
