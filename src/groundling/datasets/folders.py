"""Photos and clips with their captions in files beside them."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from groundling.datasets.example import Example, Skipped, Source
from groundling.datasets.rows import NO_CAPTION, clean_text
from groundling.errors import GroundlingError
from groundling.media.clips import MEDIA_SUFFIXES, is_clip
from groundling.media.subtitles import SUBTITLE_SUFFIXES, Cue, read_subtitles
from groundling.media.text_files import read_text

_CAPTION_SUFFIXES = (*SUBTITLE_SUFFIXES, ".txt")  # in order of preference
_ENGLISH_TAG = re.compile(r"\.(en|eng|english)([-_][a-z]+)?(\.(sdh|cc|default))?$")


def walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its file names, in a fixed order, leaving out what is hidden."""
    seen = set()
    for folder, folders, files in os.walk(root, followlinks=True):
        if (real := Path(folder).resolve()) in seen:  # links can form a loop
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(filter(is_shown, folders))
        yield Path(folder), sorted(filter(is_shown, files))


def is_shown(name: str) -> bool:
    """False for hidden files, and for the litter that macOS and Office leave."""
    return not name.startswith((".", "~$", "__MACOSX"))


def media_under(folder: Path, root: Path) -> Iterator[tuple[Source, Path | None]]:
    """Each photo and clip under `folder`, named from `root`, and the caption file beside it."""
    for parent, names in walk(folder):
        beside = _caption_files(names)
        prefix = "".join(f"{part}/" for part in parent.relative_to(root).parts)
        for name in names:
            if (path := parent / name).suffix.lower() in MEDIA_SUFFIXES:
                yield Source(path, prefix + name), _caption_file(path, beside)


def media_file(path: Path) -> tuple[Source, Path | None]:
    """One photo or clip, and the caption file beside it."""
    beside = _caption_files(sorted(other.name for other in path.parent.iterdir()))
    return Source(path, path.name), _caption_file(path, beside)


def _caption_files(names: list[str]) -> dict[tuple[str, str], str]:
    """(stem, suffix) in lower case -> name. `clip.en.srt` stands in for `clip.srt`."""
    files = {}
    for name in names:
        stem, dot, suffix = name.lower().rpartition(".")
        if dot + suffix in _CAPTION_SUFFIXES:
            files[stem, dot + suffix] = name
            files.setdefault((_ENGLISH_TAG.sub("", stem), dot + suffix), name)
    return files


def _caption_file(path: Path, beside: dict[tuple[str, str], str]) -> Path | None:
    for suffix in _CAPTION_SUFFIXES if is_clip(path) else (".txt",):
        for stem in (path.name, path.stem):
            if name := beside.get((stem.lower(), suffix)):
                return path.with_name(name)
    return None


def captioned_examples(
    media: Iterable[tuple[Source, Path | None]], need_text: bool
) -> Iterator[Example | Skipped]:
    """An example for each line of a .txt file, and for each cue of subtitles or narration."""
    for source, captions in media:
        try:
            if captions and captions.suffix.lower() == ".txt":
                yield from whole_examples(source, caption_lines(read_text(captions)), need_text)
            elif cues := _cues(source, captions, need_text):
                for start, end, text in cues:
                    stretch = replace(source, start=start, end=end)
                    yield Example(stretch, clean_text(text), source.name)
            else:
                yield from whole_examples(source, [], need_text)
        except GroundlingError as error:
            yield Skipped(source.name, str(error))


def _cues(source: Source, subtitles: Path | None, need_text: bool) -> list[Cue]:
    if subtitles:
        return read_subtitles(subtitles)
    if need_text and is_clip(source.path):
        from groundling.media.speech import transcribe

        return transcribe(source.path)
    return []


def whole_examples(
    source: Source, texts: list[str], need_text: bool
) -> Iterator[Example | Skipped]:
    """An example for each text about the whole of `source`."""
    if need_text and not texts:
        yield Skipped(source.name, NO_CAPTION)
    else:
        yield from (Example(source, text, source.name) for text in texts or [""])


def caption_lines(content: str) -> list[str]:
    """A caption a line. Lines without a word, such as YOLO's box labels, are not captions."""
    return [clean_text(line) for line in content.split("\n") if re.search(r"[^\W\d_]{2}", line)]
