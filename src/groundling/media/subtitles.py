"""Subtitle files into timed, plain text."""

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
_WORD_TIME = re.compile(r"<\d[\d:.]{4,16}>")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>|\{[^{}]*\}")
_NOT_SPEECH = re.compile(r"\[[^\[\]]*\]|[\u266a\u266b]|^\s*(?:-|>>)")  # [Music], notes, new speaker


class Cue(NamedTuple):
    """What is said from `start` to `end`, in seconds."""

    start: float
    end: float
    text: str


class _Shown(NamedTuple):
    start: float
    end: float
    lines: list[str]


def read_subtitles(path: str | PathLike) -> list[Cue]:
    """The cues that have words, in order of time, without markup or notes such as [Music]."""
    import pysubs2

    path = Path(path)
    content = read_text(path)
    substation = path.suffix.lower() in (".ass", ".ssa")
    try:
        if substation:
            events = pysubs2.SSAFile.from_string(content, path.suffix.lower()[1:])
        else:
            events = pysubs2.SSAFile.from_string(_bare_cues(content, path), "srt")
    except (pysubs2.Pysubs2Error, ValueError, LookupError, TypeError) as error:
        raise GroundlingError(f"Cannot read {path}: it is not sound subtitles.") from error

    shown = []
    for event in sorted(events, key=lambda event: event.start):
        lines = list(filter(None, map(plain_speech, re.split(r"\\[Nn]", event.text))))
        if event.end < event.start:
            say(f"Skipped a cue of {path}: at {event.start / 1000:g} s, it ends before it starts.")
        elif lines and not event.is_comment:
            shown.append(_Shown(event.start / 1000, event.end / 1000, lines))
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


def _bare_cues(content: str, path: Path) -> str:
    """SRT or WebVTT as strict SRT.

    pysubs2 takes whatever follows a timing line as its text, WebVTT's notes and cue names
    included, and so too a timing line that is typed a little differently.
    """
    cues: list[list[str]] = []
    in_cue = after_gap = gap_above = False
    above = ""  # the last line of text
    for number, line in enumerate(content.replace("\ufeff", "").split("\n"), 1):
        timing = _TIMING.match(line)
        starts_cue = timing or re.match(r"\s*-?\d[\d:.,\s]{0,30}-->", line)
        if starts_cue and in_cue and _is_name(above, gap_above, gap_below=after_gap):
            cues[-1].pop()
        if timing:
            cues.append(
                [f"{_srt_time(*timing.groups()[:4])} --> {_srt_time(*timing.groups()[4:])}"]
            )
            in_cue, above = True, ""
        elif starts_cue:
            say(f"Skipped {path}, line {number}: cannot make out the times {line[:60]!r}.")
            in_cue = False
        elif re.match(r"(NOTE|STYLE|REGION|WEBVTT)(\s|$)", line) and after_gap:
            in_cue = False
        elif in_cue and line.strip():
            above, gap_above = line.strip(), after_gap
            cues[-1].append(_WORD_TIME.sub("", line))
        after_gap = not line.strip()
    if not cues and content.strip() and not content.lstrip().startswith("WEBVTT"):
        raise GroundlingError(
            f"Cannot read {path}: it has no times like 00:00:01,000 --> 00:00:02,000."
        )
    # The text goes on one line behind a tag, so that none of it is taken for a time or a number.
    return "".join(
        f"{timing}\n{{}}" + "\\N".join(text).replace(":", "&#58;") + "\n\n"
        for timing, *text in cues
    )


def _is_name(line: str, gap_above: bool, gap_below: bool) -> bool:
    """Whether the last line before a timing line is that cue's name or number, and not speech."""
    if line.isdigit():
        return gap_above or not gap_below
    return bool(line) and gap_above and not gap_below


def _srt_time(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> str:
    return f"{hours or 0:0>2}:{minutes:0>2}:{seconds:0>2},{fraction or '':0<3}"
