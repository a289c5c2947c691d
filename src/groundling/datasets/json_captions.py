"""COCO caption files, and plain JSON lists of rows."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from groundling.datasets.columns import Columns
from groundling.datasets.example import Skipped
from groundling.datasets.finder import Finder
from groundling.datasets.tables import Row, list_records, manifest_records, record_rows
from groundling.errors import GroundlingError
from groundling.media.text_files import expecting, read_json


def read_json_rows(
    path: Path, columns: Columns, need_text: bool
) -> tuple[Iterator[Row | Skipped], Path]:
    """The rows, and the folder that their file names are relative to."""
    needed = columns.needed(need_text)
    try:
        content = read_json(path)
    except GroundlingError as error:
        if getattr(error.__cause__, "msg", None) != "Extra data":
            raise
        # A manifest, under the name that pandas and Hugging Face's datasets often give it.
        return record_rows(manifest_records(path), path, columns, needed), path.parent
    if isinstance(content, list):
        return record_rows(list_records(content), path, columns, needed), path.parent
    with expecting(path, "a COCO caption file or a list of rows"):
        files = {image["id"]: image["file_name"] for image in content["images"]}
        key = columns.text or "caption"
        rows: list[Row] = []
        for number, note in enumerate(content.get("annotations", []), 1):
            if key in note:  # nothing else is taken from an annotation, which may hold a box
                cells = {"file": files.get(note["image_id"]), "text": note[key]}
                rows.append((f"annotation {number}", cells))
        if need_text and not rows:
            raise GroundlingError(f"{path} has no annotations with a {key!r}.")
        captioned = {cells["file"] for _, cells in rows}
        rows += [
            (f"image {id}", {"file": file}) for id, file in files.items() if file not in captioned
        ]
        return iter(rows), _photo_folder(path, list(files.values())[:100])


def _photo_folder(path: Path, names: list[Any]) -> Path:
    """COCO keeps the photos of `annotations/captions_val2017.json` in `val2017`."""
    part = path.stem.rpartition("_")[2]
    roots = (path.parent, path.absolute().parent.parent)
    places = [root / inner for root in roots for inner in (part, f"images/{part}", "")]
    return max(places, key=lambda place: len(list(filter(None, map(Finder(place).find, names)))))
