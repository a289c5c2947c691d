"""Reads subtitle files as timed, plain text."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from groundling.errors import GroundlingError
from groundling.media.text_files import read_text
from groundling.progress import say

SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")

_ROLLING_LINES = 4  # the most that broadcast captions keep on screen
_TIME = r"(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,:](\d{1,3})\d{0,6})?"
_TIMING = re.compile(rf"\s*{_TIME}\s*[-\u2013\u2014]{{1,3}} ?>\s*{_TIME}(?!\d)")
_LINE_BREAK = re.compile(r"\\[Nn]")  # SubStation's, which converters leave in SRT too
_WORD_TIME = re.compile(r"<\d[\d:.]{4,16}>")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>|\{[^{}]*\}")
_NOT_SPEECH = re.compile(r"\[[^\[\]]*\]|[\u266a\u266b]|^\s*(?:-|>>)")  # [Music], notes, new speaker


class Cue(NamedTuple):
    """What is said from `start` to `end`, in seconds."""

    start: float
    end: float
    text: str


class _Shown(NamedTuple):
    """A cue as it stands in the file, line by line."""

    start: float
    end: float
    lines: list[str]


def read_subtitles(path: str | PathLike) -> list[Cue]:
    """The cues that have words, in order of time, without markup or notes such as [Music]."""
    path = Path(path)
    content = read_text(path)
    parse = _substation_cues if path.suffix.lower() in (".ass", ".ssa") else _srt_cues
    shown = []
    for start, end, lines in sorted(parse(content, path), key=lambda cue: cue.start):
        if end < start:
            say(f"Skipped a cue of {path}: at {start:g} s, it ends before it starts.")
        elif spoken := list(filter(None, map(plain_speech, lines))):
            shown.append(_Shown(start, end, spoken))
    return list(_unrolled(shown, times_words=bool(_WORD_TIME.search(content))))


def _unrolled(shown: list[_Shown], times_words: bool) -> Iterator[Cue]:
    """Each line once, when it is first shown.

    Automatic and live captions roll up: a cue begins with the last lines of the one before.
    """
    repeats = [0] + [_repeated_lines(before, cue) for before, cue in pairwise(shown)]
    # One cue that repeats another is just speech. Rolling shows in much of a file.
    rolled = sum(0 < count < len(cue.lines) for count, cue in zip(repeats, shown, strict=False))
    is_rolling = times_words or rolled >= len(shown) / 5
    for count, (start, end, lines) in zip(repeats, shown, strict=False):
        if new := lines[count:] if is_rolling else lines:
            yield Cue(start, end, " ".join(new))


def _repeated_lines(before: _Shown, cue: _Shown) -> int:
    counts = range(min(len(before.lines), len(cue.lines), _ROLLING_LINES), 0, -1)
    return next((count for count in counts if before.lines[-count:] == cue.lines[:count]), 0)


def plain_speech(line: str) -> str:
    """A line without its markup, and without notes on sounds and speakers."""
    line = html.unescape(_TAG.sub("", line)).replace("\\h", " ")
    return " ".join(_NOT_SPEECH.sub(" ", line).split())


def _substation_cues(content: str, path: Path) -> list[_Shown]:
    import pysubs2

    try:
        events = pysubs2.SSAFile.from_string(content, path.suffix.lower()[1:])
    except (pysubs2.Pysubs2Error, ValueError, LookupError, TypeError) as error:
        raise GroundlingError(f"Cannot read {path}: it is damaged, or not subtitles.") from error
    spoken = (event for event in events if not event.is_comment)
    return [_Shown(x.start / 1000, x.end / 1000, _LINE_BREAK.split(x.text)) for x in spoken]


def _srt_cues(content: str, path: Path) -> list[_Shown]:
    """SRT or WebVTT.

    pysubs2 would take whatever follows a timing line as its text, WebVTT's notes and cue names
    included, and so too a timing line that is typed a little differently.
    """
    cues: list[_Shown] = []
    in_cue = after_gap = gap_above = False
    above = ""  # the last line of text
    for number, line in enumerate(content.replace("\ufeff", "").split("\n"), 1):
        timing = _TIMING.match(line)
        starts_cue = timing or re.match(r"\s*-?\d[\d:.,\s]{0,30}-->", line)
        if starts_cue and in_cue and _is_name(above, gap_above, gap_below=after_gap):
            cues[-1].lines.pop()
        if timing:
            cues.append(_Shown(_seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:]), []))
            in_cue, above = True, ""
        elif starts_cue:
            say(f"Skipped {path}, line {number}: cannot make out the times {line[:60]!r}.")
            in_cue = False
        elif re.match(r"(NOTE|STYLE|REGION|WEBVTT)(\s|$)", line) and after_gap:
            in_cue = False
        elif in_cue and line.strip():
            above, gap_above = line.strip(), after_gap
            cues[-1].lines.extend(_LINE_BREAK.split(_WORD_TIME.sub("", line)))
        after_gap = not line.strip()
    if not cues and content.strip() and not content.lstrip().startswith("WEBVTT"):
        raise GroundlingError(
            f"Cannot read {path}: it has no times like 00:00:01,000 --> 00:00:02,000."
        )
    return cues


def _is_name(line: str, gap_above: bool, gap_below: bool) -> bool:
    """Whether the last line before a timing line is that cue's name or number, and not speech."""
    if line.isdigit():
        return gap_above or not gap_below
    return bool(line) and gap_above and not gap_below


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return float(f"{3600 * int(hours or 0) + 60 * int(minutes) + int(seconds)}.{fraction or 0}")
