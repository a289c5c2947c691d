"""Which column of a caption table holds what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from groundling.errors import GroundlingError
from groundling.progress import say_once

# Where it stands ("line 3"), and its cells by role.
Row = tuple[str, dict[str, Any]]

_CLASS_LABELS = "title label"  # captions only where a table has nothing better
_ADDRESSES = "url imageurl imgurl photourl videourl"
# These do not make a file that nobody named a table of captions. img2dataset, for one, leaves a
# table of addresses beside the photos that it has fetched.
_WEAK_NAMES = [set(names.split()) for names in (_CLASS_LABELS, _ADDRESSES)]
# Usual names, compared without case, spaces or punctuation. The first group that matches wins.
_USUAL_NAMES = {
    "file": (
        "filename",
        "file filepath path image imagefile imagefilename imagename imagepath img imgfile imgname "
        "imgpath photo photofile photoname photopath picture video videofile videoname videopath "
        "clip clipname clippath files filenames images photos videos",
        "name imageid videoid",
        _ADDRESSES,
    ),
    "text": (
        "text texts caption captions captiontext imagecaption sentence sentences expression "
        "description",
        "prompt alt alttext txt phrase query comment narration subtitle transcript",
        _CLASS_LABELS,
    ),
    "group": ("group groupid groupname",),
    "start": ("start starttime timestart starttimestamp tstart begin begintime", "from timefrom"),
    "end": ("end endtime timeend endtimestamp tend stop stoptime stoptimestamp", "to timeto until"),
    "duration": ("duration",),
    "page": ("page pagenumber",),
    "split": ("split", "subset partition"),
    "truth": ("truth",),
    "kind": ("kind",),
}
_ROLE_NAMES = {role: [set(g.split()) for g in groups] for role, groups in _USUAL_NAMES.items()}
_TIME_ROLES = ("start", "end", "duration")
_UNITS = {  # what may end a time column's name, and the seconds in one
    **dict.fromkeys(("", "s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 0.001),
    **dict.fromkeys(("min", "mins", "minutes"), 60.0),
}


@dataclass(frozen=True)
class Layout:
    """What the columns of one header hold."""

    positions: dict[str, list[int]]  # by role; only "text" can have several
    units: dict[str, float]  # the seconds in a time column's unit, under "start_unit" and so on
    unread: list[str]

    def cells(self, row: Sequence[Any]) -> dict[str, Any]:
        """A row's cells by role. Those of numbered caption columns come as one list."""
        cells: dict[str, Any] = dict(self.units)
        for role, positions in self.positions.items():
            if values := [row[at] for at in positions if at < len(row)]:
                cells[role] = values if len(positions) > 1 else values[0]
        return cells


@dataclass(frozen=True)
class Columns:
    """The user's choice of columns; None leaves it to the usual names."""

    file: str | None = None
    text: str | None = None
    probing: bool = False  # only to see whether a file that nobody named is a table of captions

    def needed(self, need_text: bool) -> list[str]:
        """The roles that a table must have."""
        return ["file", "text"] if need_text or self.text else ["file"]

    def matching(self, role: str, header: Sequence[str]) -> list[int]:
        """The positions in `header` that could play `role`."""
        chosen = {"file": self.file, "text": self.text}.get(role)
        if chosen in header:
            return [at for at, name in enumerate(header) if name == chosen]
        if chosen is not None:
            return [at for at, name in enumerate(header) if _plain(name) == _plain(chosen)]
        stems = [_stem(name, role)[0] for name in header]
        for names in _ROLE_NAMES[role]:
            if self.probing and names in _WEAK_NAMES:
                break
            if found := [at for at, stem in enumerate(stems) if stem in names]:
                return found
        return []

    def locate(self, header: Sequence[str], table: str, prefer_text: bool = False) -> Layout:
        """`prefer_text` lets "text", and "text2" beside it, win over other names for captions."""
        positions = {}
        for role in _ROLE_NAMES:
            found = self.matching(role, header)
            if role == "text" and prefer_text and self.text is None and "text" in header:
                found = [at for at in found if _stem(header[at], role)[0] == "text"]
            names = [header[at] for at in found]
            are_distinct = len(set(map(_plain, names))) == len(names)
            are_numbered = are_distinct and len({_stem(name, role)[0] for name in names}) == 1
            if len(found) > 1 and not (role == "text" and are_numbered) and not self.probing:
                can_choose = role in ("file", "text") and len(set(names)) > 1
                fix = f"choose one with --{role}-column" if can_choose else "rename all but one"
                raise GroundlingError(
                    f"{table} has several {role} columns, {listed(names)}; {fix}."
                )
            if found:
                positions[role] = found if role == "text" else found[:1]
        if "start" not in positions or "end" in positions:  # then it is the whole clip's length
            positions.pop("duration", None)
        timed = [role for role in _TIME_ROLES if role in positions]
        units = {f"{role}_unit": _stem(header[positions[role][0]], role)[1] for role in timed}
        read = {at for found in positions.values() for at in found}
        return Layout(positions, units, [x for at, x in enumerate(header) if x and at not in read])

    def lacking(self, role: str, header: Sequence[str], table: str) -> GroundlingError:
        """The error for a header in which nothing plays `role`."""
        chosen = self.file if role == "file" else self.text
        usual = "file names" if role == "file" else "captions"
        wanted = f"of {usual}" if chosen is None else repr(chosen)
        return GroundlingError(
            f"{table} has no column {wanted} among {listed(header)}; name it with --{role}-column."
        )

    def mention_unread(self, names: Sequence[str], table: Path) -> None:
        """A column with a name that we do not know may hold times or captions, so it is named."""
        if names and not self.probing:
            say_once(f"Columns of {table} that are not used: {listed(list(dict.fromkeys(names)))}.")


def listed(names: Sequence[str]) -> str:
    """Names for a one-line message, however many and long they are."""
    shown = [repr(name[:40]) for name in names if name]
    return ", ".join(shown[:12]) + (", ..." if len(shown) > 12 else "")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _stem(name: str, role: str) -> tuple[str, float]:
    """A name without a caption's number or a time's unit, and the seconds in that unit."""
    plain = _plain(name)
    if role == "text":
        return plain.rstrip("0123456789"), 1.0
    for unit, seconds in _UNITS.items() if role in _TIME_ROLES else ():
        if any(plain.removesuffix(unit) in names for names in _ROLE_NAMES[role]):
            return plain.removesuffix(unit), seconds
    return plain, 1.0
