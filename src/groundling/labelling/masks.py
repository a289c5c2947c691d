"""A run's masks. Each belongs to a place in a picture, so it follows edits, undo and reruns."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from groundling.boxes import Box
from groundling.errors import GroundlingError
from groundling.export.pictures import Picture
from groundling.labelling.records import Records, as_stored
from groundling.labelling.store import Db, Store, start_folder
from groundling.mask import Mask
from groundling.progress import track

if TYPE_CHECKING:
    from groundling.model import Model


class RunMasks:
    """Without a `model`, the run's own is loaded when a mask has to be made."""

    def __init__(self, store: Store, model: "Model | None" = None) -> None:
        self.store, self._given = store, model

    @cached_property
    def model(self) -> "Model":
        from groundling.model import load  # which an export seldom needs

        folder = start_folder(self.store.folder)
        return self._given or load(folder if folder.exists() else None)

    def of(self, picture: Picture) -> dict[Box, Mask]:
        """The mask of each label's box. Those that are new are made and kept."""
        masks = {label.box: label.rle for label in picture.labels if label.rle}
        if picture.has_masks and (new := {label.box for label in picture.labels} - masks.keys()):
            try:
                photo = picture.open()
            except GroundlingError:  # the page and the export each name a damaged copy
                return masks
            made = {box: self.model.segmenter.mask(photo, box) for box in new}
            with self.store.writing() as db:
                keep_masks(db, picture, made)
            masks |= made
        return masks

    def complete(self, snapshot: Db) -> None:
        """Give every box its mask, in the store and in this copy of it."""
        records = Records(snapshot, self.store.folder)
        pictures = records.pictures() if records.has_masks else ()
        if ids := [each.id for each in pictures if not all(label.rle for label in each.labels)]:
            for id in track(ids, "Making masks"):
                picture, _ = records.picture(id)
                keep_masks(snapshot, picture, self.of(picture))

    def box_at(self, picture: Picture, point: Sequence[float]) -> Box:
        """The box of the thing under an xy pixel."""
        try:
            x, y = map(float, point)
        except (TypeError, ValueError, OverflowError):
            x = y = -1
        if not (0 <= x <= picture.width and 0 <= y <= picture.height):
            raise GroundlingError(f"A point is (x, y) within {picture.width}x{picture.height}.")
        if box := self.model.segmenter.box_at(picture.open(), (x, y)):
            return box
        raise GroundlingError("Nothing stands out there. Draw its box.")


def keep_masks(db: Db, picture: Picture, masks: dict[Box, Mask]) -> None:
    rows = [(picture.fingerprint, as_stored(box), mask.counts) for box, mask in masks.items()]
    db.executemany("insert or replace into masks values (?, ?, ?)", rows)
