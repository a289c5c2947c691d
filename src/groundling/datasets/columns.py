"""Which column of a caption table holds what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from groundling.errors import GroundlingError

# Usual names, compared without case, spaces or punctuation. The first group that matches wins.
_USUAL_NAMES = {
    "file": (
        "filename",
        "file filepath path image imagefile imagefilename imagename imagepath img imgfile imgname "
        "imgpath photo photofile photoname photopath picture video videofile videoname videopath "
        "clip clipname clippath files filenames images photos",
        "name imageid videoid",
    ),
    "text": (
        "text texts caption captions captiontext imagecaption sentence sentences expression "
        "description",
        "prompt alt alttext txt phrase query comment narration subtitle transcript",
        "title label",
    ),
    "group": ("group groupid groupname",),
    "start": ("start starttime starts startsec startseconds begin",),
    "end": ("end endtime ends endsec endseconds stop",),
    "split": ("split",),
    "truth": ("truth",),
    "kind": ("kind",),
}
_ROLE_NAMES = {role: [set(g.split()) for g in groups] for role, groups in _USUAL_NAMES.items()}


@dataclass(frozen=True)
class Columns:
    """The user's choice of columns; None leaves it to the usual names."""

    file: str | None = None
    text: str | None = None

    def needed(self, need_text: bool) -> list[str]:
        """The roles that a table must have."""
        return ["file", "text"] if need_text or self.text else ["file"]

    def matching(self, role: str, header: Sequence[str]) -> list[int]:
        """The positions in `header` that could play `role`."""
        chosen = {"file": self.file, "text": self.text}.get(role)
        if chosen in header:
            return [at for at, name in enumerate(header) if name == chosen]
        plain = [_plain(name) for name in header]
        for names in _ROLE_NAMES[role] if chosen is None else [{_plain(chosen)}]:
            if found := [at for at, name in enumerate(plain) if name in names]:
                return found
        return []

    def locate(self, header: Sequence[str], table: str) -> dict[str, int]:
        """Role -> position, for the roles that `header` has."""
        positions = {}
        for role in _ROLE_NAMES:
            found = self.matching(role, header)
            if len(found) > 1:
                names = [header[at] for at in found]
                can_choose = role in ("file", "text") and len(set(names)) > 1
                fix = f"choose one with --{role}-column" if can_choose else "rename all but one"
                raise GroundlingError(
                    f"{table} has several {role} columns, {listed(names)}; {fix}."
                )
            if found:
                positions[role] = found[0]
        return positions

    def lacking(self, role: str, header: Sequence[str], table: str) -> GroundlingError:
        """The error for a header in which nothing plays `role`."""
        chosen = self.file if role == "file" else self.text
        usual = "file names" if role == "file" else "captions"
        wanted = f"of {usual}" if chosen is None else repr(chosen)
        return GroundlingError(
            f"{table} has no column {wanted} among {listed(header)}; name it with --{role}-column."
        )


def listed(names: Sequence[str]) -> str:
    """Names for a one-line message, however many and long they are."""
    shown = [repr(name[:40]) for name in names if name]
    return ", ".join(shown[:12]) + (", ..." if len(shown) > 12 else "")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
