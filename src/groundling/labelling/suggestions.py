"""A model's new boxes into a stored picture, around what a person has decided there."""

import json
import sqlite3
from collections.abc import Mapping, Sequence

import numpy as np

from groundling.backbones.cache import digest
from groundling.boxes import iou
from groundling.classes import are_rivals
from groundling.export.pictures import Label, Picture
from groundling.labelling.class_table import REJECTED, UNDECIDED, ClassTable
from groundling.labelling.records import as_box, as_stored, picture_row
from groundling.labelling.rivals import SAME_BOX, SAME_THING
from groundling.labelling.store import Db, insert, one, update

SAME_CLASS_IOU = 0.5  # at which a new box repeats a decided one
MODEL = "model"  # the author of suggestions


class Suggester:
    """Replaces undecided boxes. `class_ids` gives the class of each label name that was sought."""

    def __init__(self, db: Db, class_ids: Mapping[str, int], asked: str) -> None:
        self.db, self.class_ids, self.asked = db, class_ids, asked
        self.classes = ClassTable(db)
        self.texts = {self.classes.root(id): text for text, id in class_ids.items()}
        self.stamp = {"revision": one(db, "select revision from run"), "author": MODEL}

    def __call__(self, id: int, answer: Picture) -> None:
        picture = picture_row(self.db, id)
        rows = self.db.execute("select * from boxes where picture = ?", [id]).fetchall()
        decided = [row for row in rows if row["verdict"] != UNDECIDED]
        # A dropped class is not searched for, and keeps its boxes in case it is restored.
        stale = {
            (row["class"], row["box"]): row
            for row in rows
            if row["verdict"] == UNDECIDED
            and not self.classes.rows[self.classes.root(row["class"])]["is_dropped"]
        }
        labels = [x for x in answer.labels if self.class_ids[x.name] > picture["checked_to"]]
        is_repeat = self._repeats(labels, decided)
        is_done = picture["is_done"]
        for label, repeats in zip(labels, is_repeat, strict=True):
            kind, place = self.class_ids[label.name], as_stored(label.box)
            scores = {"score": label.score, "runners_up": json.dumps(label.runners_up)}
            # One that stood beside a decided box, and was left there, is on another thing.
            if row := stale.pop((kind, place), None):
                if any(row[key] != value for key, value in scores.items()):
                    update(self.db, "boxes", row["id"], scores)
            elif not repeats:
                box_id = digest(id, kind, place)
                if not one(self.db, "select 1 from boxes where id = ?", box_id):
                    now = {"id": box_id, "picture": id, "class": kind, "box": place}
                    first = {"first_class": kind, "first_box": place}
                    insert(self.db, "boxes", now | first | scores | self.stamp)
                    is_done = False
        self.db.executemany("delete from boxes where id = ?", [[x["id"]] for x in stale.values()])
        facts = {
            "asked": self.asked,
            "unfound": json.dumps(sorted(self.class_ids[name] for name in answer.unfound)),
            "is_empty": not answer.labels,
            "certainty": answer.certainty,
            "is_done": is_done,
        }
        if stale:
            facts["suggested_at"] = self.stamp["revision"]
        update(self.db, "pictures", id, facts)

    def _repeats(self, labels: Sequence[Label], decided: Sequence[sqlite3.Row]) -> np.ndarray:
        """(N,) for N labels: whether a decision already speaks for that place."""
        boxes = np.array([label.box for label in labels]).reshape(-1, 4)
        repeats = np.zeros(len(labels), bool)
        for row in decided:
            for kind, place in (row["class"], row["box"]), (row["first_class"], row["first_box"]):
                (overlaps,) = iou(np.array([as_box(place)]), boxes)
                for index in np.flatnonzero(overlaps >= SAME_CLASS_IOU).tolist():
                    least = self._least_iou(row["verdict"], kind, labels[index].name)
                    repeats[index] |= overlaps[index] >= least
        return repeats

    def _least_iou(self, verdict: str, decided_class: int, text: str) -> float:
        root = self.classes.root(decided_class)
        if root == self.classes.root(self.class_ids[text]):
            return SAME_CLASS_IOU
        if root not in self.texts:  # its things may now be sought under another word
            return SAME_THING
        # "Not a dog" leaves room for a cat, and "a helmet" for a red helmet.
        return SAME_BOX if verdict != REJECTED and are_rivals(self.texts[root], text) else np.inf
