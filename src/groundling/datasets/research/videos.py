"""What the two video datasets have in common."""

from pathlib import Path

from groundling.datasets.example import Example, SourceFile
from groundling.datasets.folders import walk
from groundling.datasets.splits import no_such_split
from groundling.errors import GroundlingError
from groundling.media.clips import is_clip

_SUBSETS = {"train": "training", "val": "validation", "test": "testing"}


def subset_named(folder: Path, split: str, known: tuple[str, ...] = tuple(_SUBSETS)) -> str:
    """The annotation files' own word for a split."""
    subset = _SUBSETS.get(split, split)
    if subset not in _SUBSETS.values():
        raise no_such_split(folder, split, known)
    return subset


def annotation_files(folder: Path, pattern: str) -> list[Path]:
    """Files in the dataset's folder, or where its own downloads put them."""
    places = (folder, folder / "annotations", folder / "data")
    return [path for place in places for path in sorted(place.glob(pattern))]


class Videos:
    """The clips anywhere under a folder, by video id."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        clips = (at / name for at, names in walk(folder) for name in names if is_clip(name))
        self.paths = {path.stem: path for path in clips}

    def example(self, video: str, start: float, end: float, text: str) -> Example:
        """A segment. Its source is named by the video's id, whether the clip is there or not."""
        # ActivityNet's ids are YouTube's with "v_" in front, and downloads have either.
        path = self.paths.get(video) or self.paths.get(video.removeprefix("v_"))
        source = SourceFile(path or self._folder / f"{video}.mp4", video, float(start), float(end))
        return Example(source, text, video)


def needed_file(folder: Path, name: str) -> Path:
    """The annotation file called `name`."""
    if not (paths := annotation_files(folder, name)):
        raise GroundlingError(f"{folder} lacks {name}, which this split needs.")
    return paths[0]
