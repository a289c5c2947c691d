"""People's boxes, from a reviewed run, a manifest or label files, in the form that training takes.

Training cannot import this file, so a box reaches it only when a caller hands one over.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from groundling.boxes import Box
from groundling.classes import Classes, ClassList
from groundling.datasets import SourceFile, read_dataset, research
from groundling.datasets.example import Skipped
from groundling.datasets.label_files import find_label_files
from groundling.datasets.reading import nothing_found
from groundling.datasets.splits import ALL, SplitChoice
from groundling.datasets.truth import Target, read_benchmark
from groundling.datasets.truth.labels import read_labels
from groundling.errors import GroundlingError
from groundling.evaluation.detection import classes_are_queries
from groundling.export.pictures import Picture, read_copy
from groundling.labelling import version1
from groundling.labelling.class_table import texts_by_class
from groundling.labelling.completeness import Boxed, with_checked_completeness
from groundling.labelling.reviewed import Reviewed, read_reviewed
from groundling.labelling.store import Store
from groundling.media.clips import frames_by_index, is_clip
from groundling.media.photos import open_photo
from groundling.model import Model
from groundling.progress import report_skipped, say
from groundling.supervision import Supervision


def read_boxes(
    boxes: str | PathLike,
    data: str | PathLike | None = None,
    split: str | None = None,
    classes: Classes | None = None,
    model: Model | None = None,
) -> Boxed:
    """The training part of `boxes`. Photos are sought beside it, and then in `data`.

    Only a run says which photos are wholly boxed. For other files, `model` checks that.
    """
    path, store = Path(boxes), Store(Path(boxes))
    if not path.exists():
        raise GroundlingError(f"Cannot read {path}: no such file or folder.")
    if split != ALL and (data is None or Path(data).resolve() != path.resolve()):
        split = None  # it names a part of DATA
    files = None if research.recognise(path) else find_label_files(path)
    if is_run := store.exists or version1.needs_upgrade(store):
        boxed, skipped = _from_run(path, split)
    elif files and files.format != "manifest":
        around = [] if data is None else [Path(data) if Path(data).is_dir() else Path(data).parent]
        labels = read_labels(path, files, SplitChoice(path, split, ("train",)), around)
        names = dict.fromkeys(name for photo in labels.photos for name in photo.boxes)
        skipped = labels.skipped
        boxed = {photo.source: _of_photo(photo.boxes, names) for photo in labels.photos}
    else:
        boxed, skipped = _from_manifest(path, split)
    if not any(each.boxes or each.rejected for known in boxed.values() for each in known):
        raise nothing_found(path, "boxes", skipped)
    report_skipped(skipped)
    if model and not is_run:
        boxed = with_checked_completeness(boxed, model)
    return boxed if classes is None else _only(boxed, ClassList.parse(classes))


def has_captions(data: str | PathLike) -> bool:
    """Beside boxes, DATA may be bare photos, or those very labels."""
    files = find_label_files(path := Path(data))
    if files and files.format in ("coco", "yolo", "voc") and path.is_file():
        return False
    try:
        examples = read_dataset(data, need_text=False).examples
    except GroundlingError:
        if files:  # a folder of labels alone
            return False
        raise
    return any(each.text or is_clip(each.source.path) for each in examples)


def from_reviewed(
    reviewed: Iterable[Reviewed], names: Mapping[str, str]
) -> tuple[Boxed, list[Skipped]]:
    """`names` maps each text that is to be learned to the run's class."""
    boxed: Boxed = {}
    skipped = []
    for each in reviewed:
        try:
            source = _source_of(each.picture)
        except GroundlingError as error:
            skipped.append(Skipped(each.picture.source, str(error)))
            continue
        for text, name in names.items():
            boxes = tuple(label.box for label in each.positives if label.name == name)
            rejected = tuple(label.box for label in each.rejected if label.name == name)
            most = len(boxes) if name in each.complete_for else None
            if boxes or rejected or most is not None:
                known = Supervision(text, len(boxes), most, boxes, rejected)
                boxed.setdefault(source, []).append(known)
    return boxed, skipped


def _from_run(run: Path, split: str | None) -> tuple[Boxed, list[Skipped]]:
    if not (reviewed := list(read_reviewed(run))):
        raise GroundlingError(
            f"Nothing has been decided in {run}. Review some pictures: groundling serve --run {run}"
        )
    # The fifth that a run sets aside is for whoever trains on its exports. DATA's own is not.
    kept = SplitChoice(run, split, ("train",)).choose({each.part for each in reviewed})
    with Store(run).reading() as db:
        texts = texts_by_class(db)
    # A class of cars and trucks is learned by its own name, since it says nothing of cars.
    names = {only[0]: name for name, only in texts.items() if len(only) == 1}
    names |= {name: name for name in texts if name not in names}
    return from_reviewed((each for each in reviewed if each.part in kept), names)


def _source_of(picture: Picture) -> SourceFile:
    """The original, by which its captions in DATA are known, or else the run's own copy."""
    if picture.frame is None and picture.member is None:
        with suppress(GroundlingError):
            if open_photo(picture.path).digest == picture.digest:
                return SourceFile(Path(picture.path), picture.file)
    read_copy(Path(picture.copy))
    return SourceFile(Path(picture.copy), picture.file)


def _from_manifest(path: Path, split: str | None) -> tuple[Boxed, list[Skipped]]:
    benchmark = read_benchmark(path, split=split, default=("train",))
    found: dict[SourceFile, dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    listed: dict[SourceFile, set[str]] = defaultdict(set)
    for case in benchmark.cases:
        for target in case.targets:
            try:
                source = _pictured(case.example.source, target)
            except GroundlingError as error:
                benchmark.skipped.append(Skipped(case.example.source.name, str(error)))
                continue
            # "The man on the left" has one of the people, and "person" has them all.
            name = target.label or target.phrase
            is_class = name.casefold() == target.phrase.casefold()
            if len(target.boxes) or is_class:
                found[source][name].append(target.boxes)
            if is_class and (target.label or not len(target.boxes)):
                listed[source].add(name)
    if classes_are_queries(benchmark):  # as `eval` reads such a file
        names = sorted(set().union(*listed.values()))
        joined = {x: {name: np.concatenate(b) for name, b in found[x].items()} for x in found}
        return {x: _of_photo(boxes, names) for x, boxes in joined.items()}, benchmark.skipped
    boxed = {
        source: [
            _known(name, np.concatenate(boxes), name in listed[source])
            for name, boxes in by_name.items()
        ]
        for source, by_name in found.items()
    }
    return boxed, benchmark.skipped


def _pictured(source: SourceFile, target: Target) -> SourceFile:
    """The photo, or the instant of a clip, that a target's boxes are on."""
    if not is_clip(source.path):
        return source
    time = target.time
    if target.frame is not None:
        time = frames_by_index(source.path, [target.frame])[0].time
    if time is None:
        raise GroundlingError('a true box in a clip needs a "frame" or a "time"')
    return replace(source, start=time, end=time)


def _of_photo(boxes: Mapping[str, np.ndarray], names: Iterable[str]) -> list[Supervision]:
    return [_known(name, boxes.get(name, np.zeros((0, 4))), True) for name in names]


def _known(name: str, boxes: np.ndarray, is_complete: bool) -> Supervision:
    distinct: tuple[Box, ...] = tuple(dict.fromkeys(map(tuple, boxes.tolist())))
    return Supervision(name, len(distinct), len(distinct) if is_complete else None, distinct)


def _only(boxed: Boxed, classes: ClassList) -> Boxed:
    """With "red blood cell=RBC", the boxes called RBC teach "red blood cell"."""
    texts = defaultdict(list)
    for text, name in classes.names.items():
        for spelling in {text.casefold(), name.casefold()}:
            texts[spelling].append(text)

    def renamed(known: list[Supervision]) -> list[Supervision]:
        return [replace(each, name=text) for each in known for text in texts[each.name.casefold()]]

    names = sorted({each.name for known in boxed.values() for each in known})
    others = ", ".join(name for name in names if not texts[name.casefold()])
    kept = {source: known for source in boxed if (known := renamed(boxed[source]))}
    if not kept:
        raise GroundlingError(f"--classes has none of the boxes' classes, which are {others}.")
    if others:
        say(f"Left out the boxes of {others}, which --classes lacks.")
    return kept
