"""RefCOCO, RefCOCO+ and RefCOCOg (Kazemzadeh et al. 2014; Yu et al. 2016; Mao et al. 2016).

A split is "val", or "google:val" to choose the scheme as well.
"""

import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from groundling.datasets.example import Example, Skipped, SourceFile
from groundling.datasets.rows import NO_CAPTION, clean_text
from groundling.datasets.splits import no_such_split
from groundling.errors import GroundlingError
from groundling.media.text_files import expecting

# In order of preference. RefCOCOg's google split shares photos between train and val; umd does not.
_SCHEMES = ("unc", "umd", "google")
_PHOTO_FOLDERS = ("images/mscoco/images/train2014", "images/train2014", "train2014")


def schemes(folder: Path) -> list[str]:
    """The split schemes that `folder` has files for."""
    return [scheme for scheme in _SCHEMES if (folder / f"refs({scheme}).p").is_file()]


def photo_name(image_id: int) -> str:
    """COCO's name for a photo. The name in a reference is not a real one."""
    return f"COCO_train2014_{image_id:012d}.jpg"


def read_examples(folder: Path, split: str | None) -> Iterator[Example | Skipped]:
    """Never opens `instances.json`, where the boxes are."""
    for example, ids in read_expressions(folder, split, ("train",))[1]:
        yield example if example.text else Skipped(f"sentence {ids['sent_id']}", NO_CAPTION)


def read_expressions(
    folder: Path, split: str | None, defaults: tuple[str, ...]
) -> tuple[str, list[tuple[Example, dict[str, Any]]]]:
    """The split's full name, and its expressions with their ids."""
    available = schemes(folder)
    scheme, _, part = (f"{split}:" if split in _SCHEMES else split or "").rpartition(":")
    scheme = scheme or available[0]
    if scheme not in available:
        raise GroundlingError(f"{folder} has no scheme {scheme!r}, only {', '.join(available)}.")
    path = folder / f"refs({scheme}).p"
    # The photos are shared by the three datasets, so they are usually one folder up.
    roots = (folder.absolute().parent, folder.resolve().parent, folder)
    places = [root / inner for root in roots for inner in _PHOTO_FOLDERS]
    photos = next(filter(Path.is_dir, places), places[0])
    expressions = []
    with expecting(path, "a list of references"):
        references = _unpickle(path)
        parts = sorted({reference["split"] for reference in references})
        part = part or next((name for name in defaults if name in parts), defaults[-1])
        chosen = [
            name
            for name in parts
            if name.lower() == part.lower() or (part == "test" and part in name)
        ]
        if not chosen:
            raise no_such_split(path, part, parts)
        for reference in references:
            if reference["split"] in chosen:
                name = photo_name(reference["image_id"])
                source = SourceFile(photos / name, name)
                ids = {key: reference[key] for key in ("image_id", "ref_id", "ann_id")}
                for sentence in reference["sentences"]:
                    example = Example(source, clean_text(sentence["sent"]), name)
                    expressions.append((example, {**ids, "sent_id": sentence["sent_id"]}))
    return f"{scheme}:{part}", expressions


class _PlainUnpickler(pickle.Unpickler):
    """Builds lists, dictionaries, numbers and text. A pickle can call only what it can import."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}, which is refused")


def _unpickle(path: Path) -> Any:
    with path.open("rb") as file:
        try:
            return _PlainUnpickler(file, encoding="latin-1").load()  # written by Python 2
        except (pickle.UnpicklingError, EOFError, MemoryError) as error:
            raise ValueError(str(error) or "it is damaged") from error
