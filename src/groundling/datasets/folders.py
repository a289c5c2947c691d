"""Photos and clips with their captions in files beside them."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from groundling.datasets.example import Example, Skipped, SourceFile
from groundling.datasets.finder import loose
from groundling.datasets.rows import NO_CAPTION, clean_text
from groundling.errors import GroundlingError
from groundling.files import printable
from groundling.media.clips import MEDIA_SUFFIXES, is_clip
from groundling.media.subtitles import SUBTITLE_SUFFIXES, Cue, read_subtitles
from groundling.media.text_files import read_text
from groundling.progress import say

_CAPTION_SUFFIXES = (*SUBTITLE_SUFFIXES, ".txt")  # in order of preference
_ENGLISH_TAG = re.compile(r"\.(en|eng|english)([-_][a-z]+)?(\.(sdh|cc|default))?$")
_RUN_MARK = ".groundling"

Captioned = tuple[SourceFile, Path | None]  # a photo or clip, and the caption file beside it


def walk(root: Path, into_runs: bool = True) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its file names, in a fixed order, leaving out what is hidden.

    Without `into_runs`, subfolders that `label` or `export` wrote are left out too.
    """
    seen: set[Path] = set()
    for folder, folders, files in os.walk(root, onerror=_unreadable, followlinks=True):
        is_run = bool(seen) and _RUN_MARK in folders
        if (real := Path(folder).resolve()) in seen or (is_run and not into_runs):
            folders.clear()  # links can form a loop
            continue
        seen.add(real)
        folders[:] = sorted(filter(is_shown, folders))
        yield Path(folder), sorted(filter(is_shown, files))


def _unreadable(error: OSError) -> None:
    say(f"Cannot read {error.filename}: {error.strerror}.")


def is_shown(name: str) -> bool:
    """False for hidden files, and for the litter that systems, Office and file servers leave."""
    return not name.startswith((".", "~$", "__MACOSX", "@eaDir", "$RECYCLE.BIN"))


def media_in(listing: Iterable[tuple[Path, list[str]]], root: Path) -> Iterator[Captioned]:
    """Each photo and clip in what `walk` gave, named from `root`."""
    for parent, names in listing:
        beside = _caption_files(names)
        prefix = "".join(f"{part}/" for part in parent.relative_to(root).parts)
        for name in names:
            if (path := parent / name).suffix.lower() in MEDIA_SUFFIXES:
                yield SourceFile(path, printable(prefix + name)), _caption_file(path, beside)


def media_file(path: Path) -> Captioned:
    """One photo or clip, and the caption file beside it."""
    beside = _caption_files(sorted(other.name for other in path.parent.iterdir()))
    return SourceFile(path, printable(path.name)), _caption_file(path, beside)


def caption_file_names(names: list[str]) -> set[str]:
    """Those of a folder's files that hold the captions of another."""
    return {captions.name for _, captions in media_in([(Path(), names)], Path()) if captions}


def has_captions(media: list[Captioned]) -> bool:
    """Whether any caption file has words in it."""
    found = captioned_examples((pair for pair in media if pair[1]), need_text=False)
    return any(isinstance(item, Example) and item.text for item in found)


def _caption_files(names: list[str]) -> dict[tuple[str, str], str]:
    """(stem, suffix) in lower case -> name. `clip.en.srt` stands in for `clip.srt`."""
    files = {}
    for name in names:
        stem, dot, suffix = loose(name).rpartition(".")
        if dot + suffix in _CAPTION_SUFFIXES:
            files[stem, dot + suffix] = name
            files.setdefault((_ENGLISH_TAG.sub("", stem), dot + suffix), name)
    return files


def _caption_file(path: Path, beside: dict[tuple[str, str], str]) -> Path | None:
    for suffix in _CAPTION_SUFFIXES if is_clip(path) else (".txt",):
        for stem in (path.name, path.stem):
            if name := beside.get((loose(stem), suffix)):
                return path.with_name(name)
    return None


def captioned_examples(media: Iterable[Captioned], need_text: bool) -> Iterator[Example | Skipped]:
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


def _cues(source: SourceFile, subtitles: Path | None, need_text: bool) -> list[Cue]:
    if subtitles:
        return read_subtitles(subtitles)
    if need_text and is_clip(source.path):
        from groundling.media.speech import transcribe

        return transcribe(source.path)
    return []


def whole_examples(
    source: SourceFile, texts: list[str], need_text: bool
) -> Iterator[Example | Skipped]:
    """An example for each text about the whole of `source`."""
    if need_text and not texts:
        yield Skipped(source.name, NO_CAPTION)
    else:
        yield from (Example(source, text, source.name) for text in texts or [""])


def caption_lines(content: str) -> list[str]:
    """A caption a line. Lines without a word, such as YOLO's box labels, are not captions."""
    return [clean_text(line) for line in content.split("\n") if re.search(r"[^\W\d_]{2}", line)]
