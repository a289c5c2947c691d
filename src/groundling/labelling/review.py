"""Going through a labelling run's boxes, least certain first."""

import threading
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from groundling.errors import GroundlingError
from groundling.export.pictures import Label, Picture
from groundling.labelling.decisions import Decision, Decisions, label_id
from groundling.labelling.publishing import check_destination, publish
from groundling.labelling.stored import StoredRun, working_in

_PLACE = np.dtype([("score", "f8"), ("offset", "i8"), ("index", "i4"), ("id", "S32")])


@dataclass(frozen=True)
class Item:
    """One box to judge."""

    id: str  # 32 hex digits, the same after a restart or a rerun
    picture: Picture  # `source`, `width`, `height`, `captions`; `open()` gives the photo
    label: Label  # `name`, `box`, `score`, `runners_up`
    decision: Decision | None  # `verdict`, and for "pick" the `picked` runner-up


class Review:
    """The run that `label` wrote to `folder`. Threads may share one."""

    def __init__(self, folder: str | PathLike) -> None:
        self.folder = Path(folder)
        self._lock = threading.Lock()
        self._stamp: tuple[int, int] | None = None
        self._load()

    @property
    def classes(self) -> list[str]:
        return self._load()[0].classes

    def __len__(self) -> int:
        """The number of boxes, whatever was decided about them."""
        return len(self._load()[1])

    @property
    def decided(self) -> int:
        """How many of the boxes have a decision."""
        return int(self._is_decided(self._load()[1]).sum())

    def page(self, start: int = 0, count: int = 50, *, undecided: bool = False) -> list[Item]:
        """`count` boxes from position `start`, least certain first; or only the `undecided`."""
        if start < 0 or count < 0:
            raise GroundlingError("A page's start and count cannot be negative.")
        run, places = self._load()
        if undecided:
            places = places[~self._is_decided(places)]
        return [self._item(run, place) for place in places[start : start + count]]

    def item(self, id: str) -> Item:
        run, places = self._load()
        found = places[places["id"] == id.encode(errors="replace")]
        if not len(found):
            raise GroundlingError("This run has no such box.")
        return self._item(run, found[0])

    def accept(self, id: str) -> Item:
        return self._decide(id, Decision("accept"))

    def reject(self, id: str) -> Item:
        return self._decide(id, Decision("reject"))

    def pick(self, id: str, runner_up: int) -> Item:
        """Put one of the label's `runners_up`, counted from 0, in the box's place."""
        others = self.item(id).label.runners_up
        if not 0 <= runner_up < len(others):
            raise GroundlingError(f"This box has no runner-up {runner_up}.")
        return self._decide(id, Decision("pick", others[runner_up]))

    def undo(self, id: str) -> Item:
        return self._decide(id, None)

    def export(self, format: str = "coco", out: str | PathLike | None = None) -> Path:
        """Write all but the rejected boxes to the run's folder, or to `out`.

        Returns the format's main file or folder, such as annotations.json.
        """
        out = Path(out or self.folder)
        check_destination(out, format)
        with working_in(out) as scratch:
            return publish(StoredRun(self.folder), format, out, scratch)

    def _decide(self, id: str, decision: Decision | None) -> Item:
        item = self.item(id)
        with self._lock:
            self._decisions.record(id, decision)
        return Item(id, item.picture, item.label, decision)

    def _item(self, run: StoredRun, place: np.void) -> Item:
        picture, id = run.at(int(place["offset"])), place["id"].decode()
        return Item(id, picture, picture.labels[place["index"]], self._decisions.made.get(id))

    def _is_decided(self, places: np.ndarray) -> np.ndarray:
        return np.isin(places["id"], np.array(list(self._decisions.made), "S32"))

    def _load(self) -> tuple[StoredRun, np.ndarray]:
        """The run, and where each box is in it. Both are read again after a rerun of `label`."""
        with self._lock:
            run = StoredRun(self.folder)
            status = run.path.stat()
            if (stamp := (status.st_mtime_ns, status.st_size)) != self._stamp:
                rows = (
                    (label.score, offset, index, label_id(picture, label))
                    for offset, picture in run
                    for index, label in enumerate(picture.labels)
                )
                places = np.fromiter(rows, _PLACE)
                self._places = places[np.argsort(places["score"], kind="stable")]
                self._decisions, self._stamp = Decisions(self.folder), stamp
            return run, self._places
