"""The answers so far, one line each, which is what lets a run go on after a kill."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from groundling.export.pictures import Picture
from groundling.labelling.labeller import Answer
from groundling.labelling.stored import PRIVATE, read_lines, write_lines


class Journal:
    def __init__(self, folder: Path, scratch: sqlite3.Connection) -> None:
        self.path, self.db = folder / PRIVATE / "answers.jsonl", scratch
        self.db.execute("create table answers (key primary key, content, answer)")
        for stored in read_lines(self.path):
            self._remember(stored)

    def content(self, key: str) -> str | None:
        """The hash of the file that this job has an answer for."""
        row = self.db.execute("select content from answers where key = ?", [key]).fetchone()
        return row and row[0]

    def record(self, answers: Iterable[Answer]) -> None:
        with self.path.open("a", newline="\n") as file:
            for answer in answers:
                if answer.problem:  # not written down, so the file gets another try next time
                    self._remember(asdict(answer))
                elif answer.pictures:
                    stored = asdict(answer)
                    self._remember(stored)
                    file.write("\n" + json.dumps(stored))  # the last line may have been cut short
                    file.flush()

    def __getitem__(self, key: str) -> Answer:
        stored = self._stored(key)
        pictures = list(map(Picture.from_json, stored["pictures"]))
        return Answer(key, stored["content"], pictures, stored["problem"])

    def keep_only(self, keys: Iterable[str]) -> None:
        """Put the file in this order, so that it no longer shows how the run went."""
        write_lines(self.path, (each for each in map(self._stored, keys) if not each["problem"]))

    def _stored(self, key: str) -> dict:
        query = "select answer from answers where key = ?"
        return json.loads(self.db.execute(query, [key]).fetchone()[0])

    def _remember(self, stored: dict) -> None:
        row = stored["key"], stored["content"], json.dumps(stored)
        self.db.execute("insert or replace into answers values (?, ?, ?)", row)
