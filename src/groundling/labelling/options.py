"""The options that a run remembers, so that a later command need not repeat them."""

import json
from dataclasses import asdict, dataclass, fields

from groundling.labelling.store import Db, one
from groundling.progress import say

_ABOUT_THE_DATA = ("split", "text_column", "file_column")


@dataclass(frozen=True)
class Options:
    """None stands for an option that was never given."""

    data: str | None = None  # only its last name, which a move leaves as it is
    model: str | None = None
    backbones: dict[str, str | None] | None = None
    effort: str | None = None
    format: str | None = None
    classes: dict[str, str] | None = None
    threshold: float | None = None
    masks: bool | None = None
    split: str | None = None
    text_column: str | None = None
    file_column: str | None = None

    @classmethod
    def read(cls, db: Db) -> "Options":
        stored = json.loads(one(db, "select options from run"))
        return cls(**{field.name: stored.get(field.name) for field in fields(cls)})

    def write(self, db: Db) -> None:
        db.execute("update run set options = ?", [json.dumps(asdict(self))])

    def completed_by(self, earlier: "Options") -> "Options":
        """These options, and the earlier ones where these say nothing and those still apply."""
        given = {name: value for name, value in asdict(self).items() if value is not None}
        kept = {k: v for k, v in asdict(earlier).items() if v is not None and k not in given}
        lapsed: tuple[str, ...] = _ABOUT_THE_DATA if self.data != earlier.data else ()
        if self.model not in (None, earlier.model):
            lapsed += ("backbones",)
        kept = {name: value for name, value in kept.items() if name not in lapsed}
        if shown := [_as_typed(name, value) for name, value in kept.items()]:
            say(f"As before: {' '.join(shown)}. --reset forgets them.")
        return Options(**given, **kept)


def _as_typed(name: str, value: object) -> str:
    if isinstance(value, bool):
        return f"--{'' if value else 'no-'}{name}"
    if isinstance(value, dict):
        value = ",".join(key if key == x else f"{key}={x}" for key, x in value.items())
    return f"--{'backbone' if name == 'backbones' else name.replace('_', '-')} {value}"
