"""Where the matches go: standard output, `--draw` and `--crops`."""

import os
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from anyascii import anyascii
from PIL import Image

from groundling.cli.find.arguments import InputFiles
from groundling.cli.find.printing import print_match
from groundling.errors import GroundlingError
from groundling.export.crops import crop
from groundling.export.drawing import draw, save_picture
from groundling.export.signature import is_signed
from groundling.export.video import write_video
from groundling.files import check_replaceable
from groundling.match import Match, Matches
from groundling.media.addresses import file_of, is_address
from groundling.media.clips import MEDIA_SUFFIXES, is_clip, stream_frames
from groundling.media.photos import Photo

MAX_NAME_LENGTH = 60  # of the part of a file's name that comes from a text or an address


class Output:
    def __init__(
        self,
        inputs: InputFiles,
        as_json: bool,
        drawing: Path | None,
        crops: Path | None,
        draws_misses: bool = False,
    ) -> None:
        self._are_several, self._as_json = inputs.are_several, as_json
        self._drawing, self._crops, self._draws_misses = drawing, crops, draws_misses
        self._stems = unique_stems(inputs.files) if drawing or crops else {}
        if drawing and inputs.are_several and drawing.suffix.lower() in MEDIA_SUFFIXES:
            raise GroundlingError(f"With several files, --draw takes a folder, not {drawing}.")
        if crops and crops.is_file():
            raise GroundlingError(f"{crops} is a file. --crops takes a folder.")
        for file in inputs.files if drawing else []:  # before the work, and not after it
            path = self._drawing_path(file)
            if path.exists() and Path(file).exists() and path.samefile(file):
                raise GroundlingError(f"--draw would overwrite {file}. Choose another name.")
            check_replaceable(path, is_signed)

    def name(self, file: str) -> str | None:
        """What a result calls its file. The only one goes without saying."""
        return file if self._are_several else None

    def show_photo(self, photo: Photo, matches: Matches) -> None:
        file, page = photo.name, "" if photo.page is None else f"-page-{photo.page}"
        numbers: Counter[str] = Counter()
        for match in matches:
            print_match(match, self._as_json, self.name(file), photo.page)
            if self._crops:
                numbers[words := _slug(match.text)] += 1
                self._save_crop(file, f"{page}-{words}-{numbers[words]}", photo, match)
        if self._drawing:
            path = self._drawing_path(file)
            misses = matches.misses if self._draws_misses else []
            _save(draw(photo, matches, misses=misses), path.with_stem(path.stem + page))

    def show_clip(self, file: str, clip: Path, matches: Iterator[Match]) -> None:
        """`clip` is where `file` can be read. Each match is shown as soon as it comes."""

        def shown() -> Iterator[Match]:
            frames, frame = stream_frames(clip), None
            for match in matches:
                print_match(match, self._as_json, self.name(file))
                if self._crops:
                    while frame is None or frame.index != match.frame:
                        frame = next(frames)
                    ending = f"-{_slug(match.text)}-{match.track_id}-frame-{frame.index:06}"
                    self._save_crop(file, ending, frame.photo, match)
                yield match

        if self._drawing:
            write_video(clip, shown(), self._drawing_path(file))
        else:
            deque(shown(), maxlen=0)

    def _drawing_path(self, file: str) -> Path:
        assert self._drawing
        if self._drawing.suffix and not (self._are_several or self._drawing.is_dir()):
            return self._drawing
        return self._drawing / f"{self._stems[file]}{'.mp4' if is_clip(file) else '.jpg'}"

    def _save_crop(self, file: str, ending: str, photo: Photo, match: Match) -> None:
        assert self._crops
        _save(crop(photo, match), self._crops / f"{self._stems[file]}{ending}.png")


def unique_stems(files: Sequence[str]) -> dict[str, str]:
    """A name for each file's outputs: its path from the folder that all share, with no suffix."""
    paths = {file: Path(os.path.abspath(file)) for file in files if not is_address(file)}  # noqa: PTH100
    # Without its drive, since paths on two of Windows' drives have nothing in common.
    paths = {file: path.relative_to(path.anchor) for file, path in paths.items()}
    root = os.path.commonpath([path.parent for path in paths.values()]) if paths else ""
    stems: dict[str, str] = {}
    taken: set[str] = set()
    counts: Counter[str] = Counter()
    for file in dict.fromkeys(files):
        if file in paths:
            name = stem = str(paths[file].relative_to(root).with_suffix(""))
        else:
            name = stem = _slug(file_of(file).stem)
        while name.casefold() in taken:  # Windows and macOS ignore case
            counts[stem] += 1
            name = f"{stem}-{counts[stem] + 1}"
        taken.add(name.casefold())
        stems[file] = name
    return stems


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", anyascii(text).lower()))[:MAX_NAME_LENGTH] or "match"


def _save(picture: Image.Image, path: Path) -> None:
    check_replaceable(path, is_signed)
    save_picture(picture, path)
