"""Captions in one JSON file: COCO's, Karpathy's, a list of rows, or file name -> caption."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from groundling.datasets.columns import Columns, Row, listed
from groundling.datasets.example import Skipped
from groundling.datasets.finder import Finder
from groundling.datasets.records import list_records, manifest_records, record_rows
from groundling.datasets.tables import names_media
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
    with expecting(path, "a COCO caption file or a list of rows"):
        if isinstance(content, list):
            records = content
        elif content and all(map(names_media, content)):
            records = [
                (about if isinstance(about, dict) else {"text": about}) | {"file_name": name}
                for name, about in content.items()
            ]
        elif "images" not in content and "annotations" not in content:
            records = [content]  # a manifest of one line
        elif any("sentences" in image for image in content["images"][:1]):
            records = list(map(_karpathy_record, content["images"]))
        else:
            rows = list(_coco_rows(content, path, columns.text or "caption", need_text))
            names = [image["file_name"] for image in content["images"][:100]]
            return iter(rows), _photo_folder(path, names)
    return record_rows(list_records(records), path, columns, needed), path.parent


def _karpathy_record(image: dict[str, Any]) -> dict[str, Any]:
    name = "/".join(filter(None, [image.get("filepath"), image["filename"]]))
    texts = [sentence["raw"] for sentence in image["sentences"]]
    return {"file_name": name, "text": texts, "split": image.get("split")}


def _coco_rows(
    content: dict[str, Any], path: Path, key: str, need_text: bool
) -> Iterator[Row | Skipped]:
    files: dict[Any, dict[str, None]] = defaultdict(dict)  # id -> an ordered set of names
    for image in content["images"]:
        files[image["id"]][image["file_name"]] = None
    # Nothing but its caption is taken from an annotation, which may hold a box.
    notes = [(at, note) for at, note in enumerate(content.get("annotations", []), 1) if key in note]
    if need_text and not notes:
        raise GroundlingError(f"{path} has no annotations with a {key!r}.")
    captioned = set()
    for number, note in notes:
        names = list(files[note["image_id"]])
        if len(names) > 1:
            reason = f"its captions are left out, since {listed(names)} share that id"
            yield Skipped(f"{path.name}, image {note['image_id']}", reason)
        else:
            captioned.update(names)
            yield f"annotation {number}", {"file": names, "text": note[key]}
    for image in content["images"]:
        if image["file_name"] not in captioned:
            yield f"image {image['id']}", {"file": image["file_name"]}


def _photo_folder(path: Path, names: list[Any]) -> Path:
    """COCO keeps the photos of `annotations/captions_val2017.json` in `val2017`."""
    part = path.stem.rpartition("_")[2]
    roots = (path.parent, path.absolute().parent.parent)
    places = [root / inner for root in roots for inner in (part, f"images/{part}", "")]
    return max(places, key=lambda place: len(list(filter(None, map(Finder(place).find, names)))))
