"""COCO's detection format, and the JSON Lines that `groundling export` writes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from groundling.datasets.example import Skipped
from groundling.datasets.records import manifest_records
from groundling.datasets.splits import named_split
from groundling.datasets.truth.annotation import Annotation, splits_of
from groundling.datasets.truth.photo_index import PhotoIndex
from groundling.errors import GroundlingError
from groundling.media.text_files import expecting, read_json


def read(paths: Sequence[Path], photos: PhotoIndex) -> Iterator[Annotation | Skipped]:
    for path, by_folder in splits_of(paths, photos.root, file_names=False).items():
        split, content = by_folder or named_split(path.stem), read_json(path)
        with expecting(path, "a COCO file of boxes"):
            names = {str(each["id"]): each["name"] for each in content["categories"]}
            names = {id: "" if name is None else str(name) for id, name in names.items()}
            images: dict[str, list[Annotation | Skipped]] = {}
            for image in content["images"]:
                found = _annotation(image, path, split, photos)
                images.setdefault(str(image["id"]), []).append(found)
            for note in content["annotations"]:
                # A crowd's box is round many things, and so is no instance of its class.
                if note.get("bbox") and not int(note.get("iscrowd") or 0):
                    x, y, width, height = map(float, note["bbox"])
                    name, box = names[str(note["category_id"])], (x, y, x + width, y + height)
                    for image in images.get(str(note["image_id"]), []):
                        if isinstance(image, Annotation):
                            image.boxes.append((name, box))
        for id, sharers in images.items():
            if len(sharers) > 1:
                yield Skipped(f"{path.name}, image {id}", "several images share that id")
            else:
                yield sharers[0]


def read_lines(paths: Sequence[Path], photos: PhotoIndex) -> Iterator[Annotation | Skipped]:
    for path in paths:
        with expecting(path, "a labels.jsonl that groundling exported"):
            for _, record in manifest_records(path):
                found = _annotation(record, path, None, photos)
                if isinstance(found, Annotation):
                    for thing in record["objects"]:
                        x1, y1, x2, y2 = map(float, thing["box"])
                        found.boxes.append((str(thing["class"]), (x1, y1, x2, y2)))
                yield found


def _annotation(
    image: dict[str, Any], path: Path, split: str | None, photos: PhotoIndex
) -> Annotation | Skipped:
    name = image["file_name"]
    try:
        source = photos.find(name, path, split, any_split=True)
    except GroundlingError as error:
        return Skipped(name, str(error))
    size = float(image.get("width") or 0), float(image.get("height") or 0)
    return Annotation(source, image.get("split") or split, size if all(size) else None)
