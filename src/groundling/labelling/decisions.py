"""What a person decided about boxes. It is kept apart from the run, which a rerun replaces."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from filelock import FileLock

from groundling.backbones.cache import digest
from groundling.errors import GroundlingError
from groundling.export.pictures import Alternative, Label, Picture
from groundling.files import atomic
from groundling.labelling.stored import FORMAT_VERSION, PRIVATE


class Decision(NamedTuple):
    verdict: Literal["accept", "reject", "pick"]
    picked: Alternative | None = None  # the runner-up that takes the box's place


def label_id(picture: Picture, label: Label) -> str:
    """The same on every run that puts this box on these pixels."""
    return digest(picture.source, picture.frame, picture.digest, label.name, label.box)


class Decisions:
    """The decisions about one run, by `label_id`. A person makes few enough to hold in memory."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / PRIVATE / "decisions.json"
        self.made = self._read()

    def record(self, key: str, decision: Decision | None) -> None:
        """Put a decision on disk, or with None take it back."""
        with FileLock(self.path.with_suffix(".lock")):
            made = self._read()  # another process may have decided something meanwhile
            made.pop(key, None)
            if decision:
                made[key] = decision
            with atomic(self.path) as draft:
                draft.write_text(json.dumps({"format_version": FORMAT_VERSION, "decisions": made}))
            self.made = made

    def applied(self, picture: Picture) -> Picture:
        """The picture without its rejected boxes, and with picked runners-up in their places."""
        if not self.made:
            return picture
        kept: dict[tuple, Label] = {}  # two boxes may have given way to one runner-up
        for label in picture.labels:
            verdict, picked = self.made.get(label_id(picture, label), ("accept", None))
            if picked:
                label = Label(label.name, picked.box, picked.score)
            if verdict != "reject":
                kept.setdefault((label.name, label.box), label)
        return replace(picture, labels=tuple(kept.values()))

    def _read(self) -> dict[str, Decision]:
        if not self.path.exists():
            return {}
        try:
            return {
                key: Decision(verdict, picked and Alternative(tuple(picked[0]), picked[1]))
                for key, (verdict, picked) in json.loads(self.path.read_bytes())[
                    "decisions"
                ].items()
            }
        except (ValueError, KeyError, TypeError) as error:
            raise GroundlingError(f"{self.path} is damaged: {error}") from error
