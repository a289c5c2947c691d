"""Reads COCO, YOLO and VOC labels as photos with their boxes by class."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from groundling.datasets.example import Example, Skipped, SourceFile
from groundling.datasets.label_files import LabelFiles, find_label_files
from groundling.datasets.rows import clean_text
from groundling.datasets.splits import SplitChoice, named_split, usual_name
from groundling.datasets.truth import coco, voc, yolo
from groundling.datasets.truth.annotation import Annotation, full_path
from groundling.datasets.truth.benchmark import NO_BOXES, Benchmark, Case, Target
from groundling.datasets.truth.photo_index import PhotoIndex
from groundling.errors import GroundlingError
from groundling.media.photos import open_photo
from groundling.progress import say, track

_LABEL_FOLDERS = ("annotations", "annotation", "labels", "label", "xml", "xmls")
_SAME_SHAPE = 0.02  # how far a resized photo's aspect ratio may be from the stated one


@dataclass(frozen=True, eq=False)
class BoxedPhoto:
    source: SourceFile
    split: str | None
    boxes: dict[str, np.ndarray]  # class -> (N, 4) xyxy in displayed pixels; {} for a background


@dataclass
class Labels:
    photos: list[BoxedPhoto] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def read_labels(
    path: Path, files: LabelFiles, choice: SplitChoice, elsewhere: Sequence[Path] = ()
) -> Labels:
    """The chosen part of the `files` that were found at `path`.

    Photos are looked for around the labels, and then in the folders `elsewhere`.
    """
    labels, merged = Labels(), dict[Path, Annotation]()
    for found in _annotations(path, files, elsewhere):
        if isinstance(found, Skipped):
            labels.skipped.append(found)
        elif (first := merged.setdefault(found.source.path, found)) is not found:
            first.split = first.split or found.split  # as with all.json beside train.json
            first.boxes += found.boxes
    kept = choice.choose({each.split for each in merged.values()})
    for each in track([x for x in merged.values() if x.split in kept], "Reading labels"):
        try:
            labels.photos.append(BoxedPhoto(each.source, usual_name(each.split), _in_pixels(each)))
        except GroundlingError as error:
            labels.skipped.append(Skipped(each.source.name, str(error)))
    return labels


def as_benchmark(labels: Labels, name: str, split: str | None) -> Benchmark:
    """A case for each class on each photo that has it. A background is asked for every class."""
    classes = dict.fromkeys((name for photo in labels.photos for name in photo.boxes), NO_BOXES)
    cases = [
        Case(
            Example(photo.source, label, photo.source.name, photo.split),
            (Target(label, boxes, label=label),),
        )
        for photo in labels.photos
        for label, boxes in (photo.boxes or classes).items()
    ]
    return Benchmark(name, split, "manifest", cases, labels.skipped)


def _annotations(
    path: Path, files: LabelFiles, elsewhere: Sequence[Path]
) -> Iterator[Annotation | Skipped]:
    paths, root = list(map(full_path, files.paths)), _root(full_path(path))
    if files.format == "yolo":
        config = yolo.find_config(full_path(path), paths)
        if paths == [config.path]:
            root, inside = config.root, find_label_files(config.root, only="yolo")
            paths = inside.paths if inside else []
        photos = PhotoIndex(root, elsewhere)
        found = yolo.read(paths, photos, config)
    else:
        photos = PhotoIndex(root, elsewhere)
        reader = {"coco": coco.read, "jsonl": coco.read_lines, "voc": voc.read}[files.format]
        found = reader(paths, photos)
    return _with_splits(found, photos, says_unlabelled=files.format in ("yolo", "voc"))


def _root(path: Path) -> Path:
    """The folder that holds the photos too: for "set/labels/val", that is "set"."""
    folder = path if path.is_dir() else path.parent
    if named_split(folder.name) and folder.parent.name.lower() in _LABEL_FOLDERS:
        folder = folder.parent
    is_only_labels = folder.name.lower() in _LABEL_FOLDERS and not PhotoIndex(folder).photos
    return folder.parent if is_only_labels else folder


def _with_splits(
    found: Iterable[Annotation | Skipped], photos: PhotoIndex, says_unlabelled: bool
) -> Iterator[Annotation | Skipped]:
    """A photo whose labels name no split is in that of its folder."""
    labelled = set()
    for each in found:
        if isinstance(each, Annotation):
            labelled.add(each.source.path)
            each.split = each.split or photos.splits.get(each.source.name)
        yield each
    folders = {path.parent for path in labelled}
    bare = sum(x.path.parent in folders and x.path not in labelled for x in photos.photos)
    if bare and says_unlabelled:
        say(f"Left out {bare:,} photos that have no labels. A file with no box marks a background.")


def _in_pixels(annotation: Annotation) -> dict[str, np.ndarray]:
    """Its distinct boxes by class, inside the photo as displayed, which may have been resized."""
    size = np.array(open_photo(annotation.source.path, name="it").size)
    scale = size / (annotation.size or size)
    if annotation.size != (1, 1) and abs(np.log(scale[0] / scale[1])) > _SAME_SHAPE:
        stated = "x".join(f"{side:g}" for side in annotation.size or ())
        raise GroundlingError(
            f"its labels are for a {stated} picture, and it is {size[0]}x{size[1]} as displayed"
        )
    by_class = defaultdict(list)
    for name, box in dict.fromkeys(annotation.boxes):
        corners = (np.reshape(box, (2, 2)) * scale).clip(0, size)
        if not clean_text(name) or not np.isfinite(box).all():
            raise GroundlingError("one of its boxes has no class, or is not four numbers")
        corners.sort(axis=0)  # some tools save a box as it was dragged, which may be backwards
        if (corners[1] > corners[0]).all():
            by_class[clean_text(name)].append(corners.ravel().round(2))
    return {name: np.array(boxes) for name, boxes in by_class.items()}
