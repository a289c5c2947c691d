"""Takes a person's edits of exported YOLO files into the run, as their decisions."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from groundling.boxes import Box, iou
from groundling.datasets.truth import yolo
from groundling.errors import GroundlingError
from groundling.export.formats import is_yolo_labels, yolo_lines
from groundling.labelling.class_table import REJECTED
from groundling.labelling.decisions import Editor
from groundling.labelling.masks import keep_masks
from groundling.labelling.ownership import file_hash
from groundling.labelling.records import Item, Records
from groundling.labelling.store import Db, Store, one
from groundling.mask import Mask
from groundling.media.text_files import read_text
from groundling.progress import say

AUTHOR = "hand edit"
UNMOVED_IOU, MOVED_IOU = 0.98, 0.5  # editors round every line anew when they save
SAME_OUTLINE_IOU = 0.8  # a stored box is rounded to quarter pixels, which a small one feels

Line = tuple[str, Box]  # a class name and a place


def take_in_edits(store: Store, folder: Path, ledger: Db) -> None:
    """A file that cannot be understood is left for the export, which never overwrites it."""
    taken = 0
    names = [name for (name,) in ledger.execute("select distinct name from files")]
    for name in filter(is_yolo_labels, names):
        written = dict(ledger.execute("select hash, text from files where name = ?", [name]))
        if not (present := file_hash(folder / name)) or present in written:
            continue
        try:
            text = read_text(folder / name)
            with store.writing() as db:
                _take_in(Records(db, store.folder), name, next(iter(written.values())), text)
        except GroundlingError as error:
            say(f"The edit of {folder / name} is kept, but not taken into the run. {error}")
            continue
        query = "update or replace files set hash = ?, text = ? where name = ?"
        ledger.execute(query, (present, text, name))
        taken += 1
    if taken:
        say(f"Took in the edits of {taken:,} YOLO label files.")


def _take_in(records: Records, name: str, written: str | None, edited: str) -> None:
    """Only lines that differ from the `written` text are edits, so later decisions hold."""
    id = one(records.db, "select id from pictures where stem = ?", PurePosixPath(name).stem)
    picture, items = records.picture(id)
    classes = records.classes
    if written is None:  # a ledger of format 1 kept no text
        numbers = {name: classes.rows[id]["number"] for name, id in classes.live.items()}
        written = "".join(yolo_lines(picture, numbers))
    names = {row["number"]: classes.name(id) for id, row in classes.rows.items()}
    width, height = picture.width, picture.height
    before, after = (
        [
            (kind, (x1 * width, y1 * height, x2 * width, y2 * height))
            for kind, (x1, y1, x2, y2) in yolo.parse(text, names)
        ]
        for text in (written, edited)
    )
    editor = Editor(records.db, AUTHOR)
    # With masks a line is an outline, whose extent may be less than its box.
    extents = {label.box: label.rle.box for label in picture.labels if label.rle}
    places = [(x, box) for x in items for box in (x.box, extents.get(x.box)) if box]

    def item_at(line: Line) -> Item | None:
        index = _best(line, [(item.name, box) for item, box in places], UNMOVED_IOU, True)
        return None if index is None else places[index][0]

    changed = []
    for line in after:
        if (index := _best(line, before, UNMOVED_IOU, True)) is None:
            changed.append(line)
            continue
        del before[index]
        if item := item_at(line):
            if not item.decision:
                editor.accept(item.id)
        elif _best(line, [(x.label.name, x.label.box) for x in items], UNMOVED_IOU, True) is None:
            changed.append(line)  # a rerun has replaced it since the export
    for line in changed:
        index = _best(line, before, MOVED_IOU, False)
        item = item_at(line) or (None if index is None else item_at(before.pop(index)))
        if item:
            editor.edit(item.id, line[1], line[0])
        else:
            editor.draw(id, *line)
    for item in filter(None, map(item_at, before)):
        if not item.decision or item.decision.verdict != REJECTED:
            editor.reject(item.id)
    if not one(records.db, "select 1 from boxes where picture = ? and verdict = 'undecided'", id):
        editor.accept_picture(id)
    editor.record(f"Take in {name}")
    if picture.has_masks:
        untouched = set(written.splitlines())
        texts = filter(str.strip, edited.splitlines())
        drawn = [pair for pair in zip(after, texts, strict=True) if pair[1] not in untouched]
        _keep_outlines(records, id, drawn)


def _keep_outlines(records: Records, id: int, lines: Sequence[tuple[Line, str]]) -> None:
    """An outline that a person changed becomes the mask of its box."""
    picture, _ = records.picture(id)
    places = [(x, box) for x in picture.labels for box in (x.box, x.rle and x.rle.box) if box]
    for line, text in lines:
        index = _best(line, [(label.name, box) for label, box in places], SAME_OUTLINE_IOU, True)
        shares = np.array(text.split()[1:], float)
        points = shares[: len(shares) // 2 * 2].reshape(-1, 2) * (picture.width, picture.height)
        mask = Mask.from_polygons([points.ravel().tolist()], (picture.height, picture.width))
        if index is not None and mask.area:
            keep_masks(records.db, picture, {places[index][0].box: mask})


def _best(line: Line, others: Sequence[Line], least_iou: float, same_class: bool) -> int | None:
    """The index of the other line that overlaps this one most, if any does enough."""
    if not others:
        return None
    (overlaps,) = iou(np.array([line[1]]), np.array([box for _, box in others]))
    overlaps *= [not same_class or name == line[0] for name, _ in others]
    return int(overlaps.argmax()) if overlaps.max() >= least_iou else None
