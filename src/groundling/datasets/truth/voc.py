"""Pascal VOC labels: an XML file for each photo, and perhaps lists of splits in `ImageSets`."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from groundling.boxes import Box
from groundling.datasets.example import Skipped
from groundling.datasets.splits import is_usual, usual_name
from groundling.datasets.truth.annotation import Annotation, splits_of
from groundling.datasets.truth.photo_index import PhotoIndex
from groundling.errors import GroundlingError
from groundling.media.text_files import expecting, read_lines, read_text


def read(paths: Sequence[Path], photos: PhotoIndex) -> Iterator[Annotation | Skipped]:
    image_sets = cache(_image_sets)
    for path, split in splits_of(paths, photos.root, file_names=False).items():
        try:
            found = _annotation(path, split, photos)
        except GroundlingError as error:
            yield Skipped(path.name, str(error))
            continue
        for folder in path.absolute().parents[:4]:  # CVAT keeps subfolders under Annotations
            listed = path.absolute().relative_to(folder).with_suffix("").as_posix()
            found.split = image_sets(folder.parent).get(listed, found.split)
        yield found


def _annotation(path: Path, split: str | None, photos: PhotoIndex) -> Annotation:
    try:
        root = ElementTree.fromstring(read_text(path).lstrip())
    except ElementTree.ParseError as error:
        raise GroundlingError(f"it is not XML: {error}") from error
    # The name inside a file goes stale when photos are renamed, so the file's own comes first.
    try:
        source = photos.find(path.stem, path, split)
    except GroundlingError:
        source = photos.find(root.findtext("filename") or path.stem, path, split)
    with expecting(path, "a VOC annotation"):
        width, height = (float(root.findtext(f"size/{x}") or 0) for x in ("width", "height"))
        boxes = [(thing.findtext("name", ""), _box(thing)) for thing in root.findall("object")]
    return Annotation(source, split, (width, height) if width and height else None, boxes)


def _box(thing: ElementTree.Element) -> Box:
    """VOC counts whole pixels from 1, and includes the last."""
    edges = (thing.findtext(f"bndbox/{edge}", "") for edge in ("xmin", "ymin", "xmax", "ymax"))
    x1, y1, x2, y2 = (float(edge.replace(",", ".")) for edge in edges)
    return x1 - 1, y1 - 1, x2, y2


def _image_sets(folder: Path) -> dict[str, str | None]:
    """A photo's stem -> its split. "trainval" holds only for those that no other list has."""
    lists = [path for path in (folder / "ImageSets" / "Main").glob("*.txt") if is_usual(path.stem)]
    lists.sort(key=lambda path: (path.stem.lower() != "trainval", path.name))
    return {line.strip(): usual_name(path.stem) for path in lists for line in read_lines(path)}
