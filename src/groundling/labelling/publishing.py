"""Exports a stored run, without the boxes that a reviewer rejected."""

import json
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath

from groundling.datasets.example import Skipped
from groundling.errors import GroundlingError
from groundling.export.formats import FORMATS, Format, choose_format, is_yolo_labels
from groundling.export.gallery import FIRST_PAGE, OTHER_PAGES, gallery
from groundling.export.pictures import Picture
from groundling.labelling.collection import settle
from groundling.labelling.hand_edits import take_in_edits
from groundling.labelling.masks import RunMasks
from groundling.labelling.ownership import (
    OwnedFiles,
    claimed_names,
    has_exports,
    not_ours,
    open_ledger,
)
from groundling.labelling.records import Records
from groundling.labelling.store import Db, Store, one, working_in
from groundling.progress import report_skipped, track

SKIPPED = "skipped.jsonl"
SKIPPED_IN_GALLERY = 100


def names_of(format: str) -> set[str]:
    """The files and folders at the top of an export."""
    chosen = choose_format(format)
    return {chosen.main, *chosen.beside, FIRST_PAGE, OTHER_PAGES, SKIPPED}


def check_destination(out: Path, format: str) -> None:
    """Refuse, before the long work, a new folder where something is in the way."""
    needed = names_of(format)
    if out.exists() and not out.is_dir():
        raise GroundlingError(f"{out} is a file. Choose a folder.")
    if has_exports(out):  # the export then judges each file by itself
        return
    for path in sorted(out / name for name in needed):
        is_empty_folder = path.is_dir() and not any(path.iterdir())
        if os.path.lexists(path) and not is_empty_folder:
            raise not_ours(path)


def export(store: Store, format: str, out: Path, masks: RunMasks) -> Path:
    check_destination(out, format)
    with working_in(out), open_ledger(out) as ledger:
        if not _is_own_folder(store, out):
            _check_no_other_run(store, out, ledger)
        take_in_edits(store, out, ledger)
        return publish(store, format, out, ledger, masks)


def publish(store: Store, format: str, out: Path, ledger: Db, masks: RunMasks) -> Path:
    """Write `format`, and bring each format that is in `out` already up to date."""
    claimed = claimed_names(ledger)
    formats = [
        each
        for name, each in FORMATS.items()
        if name == format or (each.main in claimed and (out / each.main).exists())
    ]
    with store.reading() as db:
        was_cut_short = one(db, "select 1 from pictures where split is null")
    if was_cut_short:
        with store.writing() as db:
            settle(db)
    with store.snapshot() as db:
        masks.complete(db)
        if _is_own_folder(store, out):
            store.back_up(db)
        records = Records(db, store.folder)
        with OwnedFiles(out, ledger, partial(_may_remove, records)) as files:
            _add_files(files, records, formats)
    return out / FORMATS[format].main


def _add_files(files: OwnedFiles, records: Records, formats: Sequence[Format]) -> None:
    total, classes = one(records.db, "select pictures from run"), records.classes.by_number()
    failed: dict[str, Skipped] = {}  # by the image that could not be made
    for picture in track(records.pictures(), "Writing images", total):
        for path in dict.fromkeys(each.image_path(picture) for each in formats):
            if not files.has_copy(path, picture.digest):
                try:
                    content = picture.image_bytes(PurePosixPath(path).suffix)
                except GroundlingError as error:
                    failed[path] = Skipped(picture.source, str(error))
                else:
                    files.add_copy(path, picture.digest, content)
    report_skipped(list(dict.fromkeys(failed.values())))

    def pictures_in(format: Format) -> Iterator[Picture]:
        return (each for each in records.pictures() if format.image_path(each) not in failed)

    for each in formats:
        for path, text in each.files(partial(pictures_in, each), classes):
            files.add_text(path, text, remember=is_yolo_labels(path))
    skipped = [*dict.fromkeys(failed.values())]
    skipped += (Skipped(*row) for row in records.db.execute("select * from skipped"))
    in_order, image_path = records.pictures("position"), formats[0].image_path
    for path, text in gallery(in_order, total, classes, image_path, skipped[:SKIPPED_IN_GALLERY]):
        files.add_text(path, text)
    files.add_text(SKIPPED, (json.dumps(each._asdict()) + "\n" for each in skipped))


def _may_remove(records: Records, digest: str) -> bool:
    """An exported image may go if its picture was pruned, or if the run has a copy of its own."""
    if copy := one(records.db, "select copy from pictures where digest = ?", digest):
        return records.copies.is_whole(copy)
    return bool(one(records.db, "select 1 from pruned where digest = ?", digest))


def _is_own_folder(store: Store, out: Path) -> bool:
    return out.resolve() == store.folder.resolve()


def _check_no_other_run(store: Store, out: Path, ledger: Db) -> None:
    origins = ledger.execute("select distinct origin from files where origin != ''").fetchall()
    known = "select 1 from pictures where digest = ?1 union select 1 from pruned where digest = ?1"
    with store.reading() as db:
        is_foreign = not all(one(db, known, origin) for (origin,) in origins)
    if is_foreign or Store(out).exists:
        raise GroundlingError(f"{out} holds the labels of another run. Choose another folder.")
