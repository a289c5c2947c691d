"""The model's answers so far, which is what lets a run go on after a kill."""

import json
import time
from collections.abc import Iterable
from dataclasses import replace

from groundling.export.pictures import Picture
from groundling.labelling.copies import Copies
from groundling.labelling.labeller import JobResult
from groundling.labelling.store import Store

SECONDS_A_TRANSACTION = 1.0  # the most work that a kill loses


class Journal:
    def __init__(self, store: Store) -> None:
        self.store, self.copies = store, Copies(store.folder)
        self.problems: dict[str, str] = {}  # not stored, so each file gets another try next time

    def content(self, key: str) -> str | None:
        """The hash of the file that this job has an answer for, and whole copies of."""
        (answer,) = self.answers([key])
        is_whole = all(self.copies.is_whole(picture.copy) for picture in answer.pictures)
        return answer.content if answer.pictures and is_whole else None

    def record(self, answers: Iterable[JobResult]) -> None:
        waiting: list[tuple[str, str, str]] = []
        due = 0.0
        try:
            for answer in answers:
                if answer.problem:
                    self.problems[answer.key] = answer.problem
                elif answer.pictures:
                    pictures = [
                        replace(picture, copy=self.copies.add(image)).to_json()
                        for picture, image in zip(answer.pictures, answer.images, strict=True)
                    ]
                    waiting.append((answer.key, answer.content, json.dumps(pictures)))
                if time.monotonic() > due:
                    self._write(waiting)
                    due = time.monotonic() + SECONDS_A_TRANSACTION
        finally:
            self._write(waiting)

    def answers(self, keys: Iterable[str]) -> list[JobResult]:
        answers = []
        with self.store.reading() as db:
            for key in keys:
                row = db.execute("select * from answers where key = ?", [key]).fetchone()
                if row is None or key in self.problems:
                    answers.append(JobResult(key, problem=self.problems.get(key)))
                else:
                    pictures = list(map(Picture.from_json, json.loads(row["pictures"])))
                    answers.append(JobResult(key, row["content"], pictures))
        return answers

    def keep_only(self, keys: Iterable[str]) -> None:
        with self.store.writing() as db:
            db.execute("create temp table wanted (key primary key)")
            db.executemany("insert or ignore into wanted values (?)", ([key] for key in keys))
            db.execute("delete from answers where key not in wanted")

    def _write(self, rows: list[tuple[str, str, str]]) -> None:
        if rows:
            with self.store.writing() as db:
                db.executemany("insert or replace into answers values (?, ?, ?)", rows)
            rows.clear()
