"""A dataset's own training, validation and test parts: which they are, and which to read."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from groundling.errors import GroundlingError
from groundling.progress import say

ALL = "all"  # as a split's name: every part

_USUAL = {
    **dict.fromkeys(("train", "training", "trainset", "trainval", "restval"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "valset", "dev"), "val"),
    **dict.fromkeys(("test", "testing", "testset", "holdout", "eval", "evaluation"), "test"),
}
_VAGUE = ("dev", "eval", "evaluation")  # these name a split only beside another split
# Words that leave no doubt about a name, as in "train2017", "testA" and "test_images".
_FILLER = re.compile(r"\d+|[a-z]|of|set|data|dataset|split|images?|imgs|photos|clips|videos")


def usual_name(split: str | None) -> str | None:
    """The usual name, "train", "val" or "test", where there is one: "Validation" gives "val"."""
    return split and (_parse(split)[0] or split.lower())


def is_usual(split: str) -> bool:
    """Whether this is just a word for training, validation or test, with nothing added."""
    return split.lower() in _USUAL


def named_split(name: str) -> str | None:
    """The split that a name mentions among other words: "instances_val2017" gives "val"."""
    return _parse(name)[0]


def splits_by_path(paths: Iterable[str], *, file_names: bool = False) -> dict[str, str | None]:
    """Relative path -> the split that its folders put it in, or with `file_names` its own name.

    "seg_train" is a split beside "seg_test", but "test_tube" beside "beaker" is not.
    """

    def steps(path: str) -> tuple[str, ...]:
        *folders, name = path.split("/")
        return (*folders, name.rpartition(".")[0]) if file_names else tuple(folders)

    def family(route: tuple[str, ...], at: int) -> object:
        """Folders pair up only if their other words agree, since they may be named for classes."""
        is_file = file_names and at == len(route) - 1
        return route[:at], None if is_file else _parse(route[at])[1]

    routes = {path: steps(path) for path in paths}
    siblings = defaultdict(set)  # family -> the splits seen in it
    for route in set(routes.values()):
        for at, (split, _) in enumerate(map(_parse, route)):
            if split:
                siblings[family(route, at)].add(split)

    def split_of(route: tuple[str, ...]) -> str | None:
        named = [(at, split, rest) for at, (split, rest) in enumerate(map(_parse, route)) if split]
        paired = (split for at, split, _ in named if len(siblings[family(route, at)]) > 1)
        plain = (split for at, split, rest in named if not rest and route[at] not in _VAGUE)
        return next(paired, None) or next(plain, None)

    found = {route: split_of(route) for route in set(routes.values())}
    return {path: found[route] for path, route in routes.items()}


@lru_cache(maxsize=4096)
def _parse(name: str) -> tuple[str | None, tuple[str, ...]]:
    """The one split that a name mentions, and its other words."""
    words = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    splits = {_USUAL[word] for word in words if word in _USUAL}
    rest = tuple(word for word in words if word not in _USUAL and not _FILLER.fullmatch(word))
    return (splits.pop() if len(splits) == 1 else None), rest


@dataclass
class SplitChoice:
    """Picks the parts of one dataset to read. A part is a split's name, or None for no split.

    Files are narrowed down before they are opened, and a table's rows are chosen afterwards.
    """

    data: Path
    asked: str | None  # the user's choice
    default: tuple[str, ...]  # the splits to take otherwise, best first; () for every part
    name: str | None = None  # of what was chosen, if that was not everything
    _left_out: set[str | None] = field(default_factory=set)

    def narrow(self, parts: Collection[str | None]) -> set[str | None]:
        """Of the parts that whole tables are in, those whose rows may be wanted."""
        kept = self._wanted(parts) or {part for part in parts if part is None} or set(parts)
        self._left_out |= set(parts) - kept
        return kept

    def choose(self, parts: Collection[str | None]) -> set[str | None]:
        """The parts to use. Says which, unless the user chose them or there was no choice."""
        kept, known = self._wanted(parts), set(parts) | self._left_out
        if not kept and parts:
            if self.asked:
                raise no_such_split(self.data, self.asked, sorted(filter(None, known)))
            if len(known) > 1:
                raise GroundlingError(
                    f"{self.data} has no {' or '.join(self.default)} part. "
                    f"Choose among {_listed(known)} with --split, or give --split {ALL}."
                )
            kept = known
            say(f"Reading all of {self.data}, since it has only a {_listed(known)} part.")
        names = set(map(usual_name, kept))
        self.name = self.asked or (names.pop() if len(names) == 1 else None)
        if known - kept and not self.asked:
            say(
                f"Reading the {_listed(kept)} part of {self.data}, without "
                f"{_listed(known - kept)}; --split chooses another."
            )
        return kept

    def _wanted(self, parts: Collection[str | None]) -> set[str | None]:
        def called(split: str) -> set[str | None]:
            if is_usual(split):
                return {part for part in parts if usual_name(part) == usual_name(split)}
            return {part for part in parts if part and part.lower() == split.lower()}

        if self.asked:
            return called(self.asked) or (set(parts) if self.asked == ALL else set())
        held_out = called("val") | called("test")
        # With nothing held out, "train" may as well be a folder of locomotives.
        if not self.default or not (held_out or self._left_out or len(parts) == 1):
            return set(parts)
        others = set(parts) - held_out - called("train")
        return next(filter(None, map(called, self.default)), others)


def no_such_split(data: Path | str, split: str, known: Iterable[str] = ()) -> GroundlingError:
    """The error for a split that `data` lacks."""
    choices = ", ".join(known)
    fix = f"choose among {choices}" if choices else "leave out --split"
    return GroundlingError(f"{data} has no split {split!r}; {fix}.")


def _listed(parts: Iterable[str | None]) -> str:
    return ", ".join(sorted(part or "unassigned" for part in parts)[:12])
