"""A stored run, less what a reviewer rejected, into the files that users take away."""

import json
import os
import sqlite3
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from groundling.errors import GroundlingError
from groundling.export.formats import FORMATS, choose_format
from groundling.export.gallery import FIRST_PAGE, OTHER_PAGES, gallery
from groundling.export.pictures import Picture
from groundling.labelling.decisions import Decisions
from groundling.labelling.ownership import OwnedFiles, claimed_names, not_ours
from groundling.labelling.stored import SKIPPED, StoredRun
from groundling.progress import track

SKIPPED_IN_GALLERY = 100


def check_destination(out: Path, format: str) -> set[str]:
    """Refuse, before the long work, a folder where something is in the way.

    Returns the names at the top of the folder that are ours, or soon will be.
    """
    chosen = choose_format(format)
    if out.exists() and not out.is_dir():
        raise GroundlingError(f"{out} is a file. Choose a folder.")
    claimed = claimed_names(out)
    needed = {chosen.main, *chosen.beside, FIRST_PAGE, OTHER_PAGES, SKIPPED}
    for path in sorted(out / name for name in needed - claimed):
        is_empty_folder = path.is_dir() and not any(path.iterdir())
        if os.path.lexists(path) and not is_empty_folder:
            raise not_ours(path)
    return claimed | needed


def publish(run: StoredRun, format: str, out: Path, scratch: sqlite3.Connection) -> Path:
    """Write `format`, and bring each format that is in `out` already up to date."""
    claimed, decisions = claimed_names(out), Decisions(run.folder)
    formats = [
        each
        for name, each in FORMATS.items()
        if name == format or (each.main in claimed and (out / each.main).exists())
    ]

    def pictures() -> Iterator[Picture]:
        return (decisions.applied(picture) for _, picture in run)

    rows = ((decisions.applied(picture).certainty, offset) for offset, picture in run)
    order = np.sort(np.fromiter(rows, [("certainty", "f8"), ("offset", "i8")]))["offset"]
    pages = gallery(
        lambda position: decisions.applied(run.at(int(order[position]))),
        len(order),
        run.classes,
        formats[0].image_path,
        list(islice(run.skipped(), SKIPPED_IN_GALLERY)),
    )
    with OwnedFiles(out, scratch) as files:
        for picture in track(pictures(), "Writing images", len(order)):
            for path in dict.fromkeys(each.image_path(picture) for each in formats):
                files.add_copy(path, picture.digest, picture.image_bytes)
        for path, text in chain(*(each.files(pictures, run.classes) for each in formats), pages):
            files.add_text(path, text)
        files.add_text(SKIPPED, (json.dumps(each._asdict()) + "\n" for each in run.skipped()))
    return out / FORMATS[format].main
