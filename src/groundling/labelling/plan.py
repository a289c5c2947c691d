"""Splits a dataset into jobs. They wait in a scratch database, so memory stays flat."""

import math
import pickle
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from groundling.backbones.cache import digest
from groundling.classes import ClassList, gather_classes
from groundling.datasets.example import Example, Skipped, SourceFile
from groundling.errors import GroundlingError
from groundling.export.formats import SPLITS
from groundling.export.pictures import Picture
from groundling.files import printable
from groundling.labelling.classes import Question, questions_for
from groundling.labelling.labeller import MAX_FRAMES, Job
from groundling.language.mentions import Mention, find_mentions
from groundling.language.nouns import meaning
from groundling.media.clips import is_clip
from groundling.media.containers import read_timeline
from groundling.progress import say, track

SECONDS_A_FRAME = 1.0
NAMES_ON_SCREEN = 8
MIN_FRAMES = 3  # of any cue, since what it names may show in only some


class Entry(NamedTuple):
    """A job, and what its pictures take from the dataset."""

    job: Job
    captions: tuple[str, ...]
    group: str
    split: str  # the dataset's own, or ""


class LabellingPlan:
    """The run's jobs in the dataset's order, and what is left out."""

    def __init__(self, scratch: sqlite3.Connection) -> None:
        self.db = scratch
        self.db.executescript("""
            create table sources (source unique);
            create table captions (source_id, caption);
            create index captions_by_source on captions (source_id);
            create table entries (entry);
            create table skipped (name, reason, unique (name, reason));
        """)
        self.mentioned: Counter[str] = Counter()  # the photos and cues that name each class
        self._splits: set[str] = set()

    def skip(self, name: str, reason: str) -> None:
        self.db.execute(
            "insert or ignore into skipped values (?, ?)", (printable(name), printable(reason))
        )

    def skipped(self) -> Iterator[Skipped]:
        rows = self.db.execute("select * from skipped order by rowid")
        return (Skipped(*row) for row in rows)

    def add(self, examples: Iterable[Example]) -> None:
        parse = lru_cache(maxsize=1024)(find_mentions)
        for example in track(examples, "Reading phrases"):
            try:
                said = parse(example.text) if example.text else []
            except GroundlingError as error:
                self.skip(example.source.name, str(error))
                continue
            split = example.split if example.split in SPLITS else ""
            self._splits.add(split)
            source = replace(example.source, path=example.source.path.absolute())
            self.db.execute("insert or ignore into sources values (?)", [ascii(source)])
            self.db.execute(
                "insert into captions select rowid, ? from sources where source = ?",
                (pickle.dumps((source, example.group, split, example.text, said)), ascii(source)),
            )

    def classes_from_captions(self, earlier: dict[str, str]) -> dict[str, str]:
        """The `earlier` classes, and after them those that the captions add."""
        found = gather_classes(lambda: (list(each.values()) for *_, each in self._sources()))
        left_out = {
            "no thing to box": found.no_things,
            "clothes or scenery": found.incidental,
            "rare": found.rare,
        }
        classes = [name for name in found.classes if name not in found.incidental]
        for reason, names in left_out.items():
            if names:
                more = len(names) - NAMES_ON_SCREEN
                listed = ", ".join(names[:NAMES_ON_SCREEN]) + (f" and {more:,} more" * (more > 0))
                say(f"Left out as {reason}: {listed}.")
        if not classes and not earlier:
            raise GroundlingError("The captions name nothing to label. Give --classes.")
        known = set(map(meaning, earlier))
        return earlier | {name: name for name in classes if meaning(name) not in known}

    def make_jobs(self, classes: ClassList, settings: str) -> None:
        """`settings` is a hash of the model and whatever else decides every answer."""
        # Data that is all one part, such as a train/ folder alone, still needs a split.
        has_splits = len(self._splits) > 1
        for source, group, split, captions in self._sources():
            questions = questions_for(classes, list(captions.values()))
            mentioned = {question.name for question in questions if question.is_mentioned}
            self.mentioned.update(mentioned)
            try:
                if is_clip(source.path) and captions and not mentioned:
                    raise GroundlingError("no frames were taken from cues that name no class")
                stretches = list(_stretches(source)) if is_clip(source.path) else [(source, 1)]
            except GroundlingError as error:
                self.skip(source.name, str(error))
                continue
            for part, frames in stretches:
                job = make_job(part, frames, questions, settings)
                entry = Entry(job, tuple(captions), printable(group), split if has_splits else "")
                self.db.execute("insert into entries values (?)", [pickle.dumps(entry)])

    def __len__(self) -> int:
        return self.db.execute("select count(*) from entries").fetchone()[0]

    def __iter__(self) -> Iterator[Entry]:
        rows = self.db.execute("select entry from entries order by rowid")
        return (pickle.loads(row) for (row,) in rows)

    def _sources(self) -> Iterator[tuple[SourceFile, str, str, dict[str, list[Mention]]]]:
        """Each source with its group and split, and what each of its captions mentions."""
        rows = self.db.execute("select * from captions order by source_id, rowid")
        for _, same in groupby(rows, lambda row: row[0]):
            parts = [pickle.loads(caption) for _, caption in same]
            source, group, split, _, _ = parts[0]
            yield source, group, split, {text: said for *_, text, said in parts if text}


def make_job(source: SourceFile, frames: int, questions: Sequence[Question], settings: str) -> Job:
    """Its key leaves out the folder, so that photos which move are not labelled again."""
    key = digest(settings, ascii([replace(source, path=Path()), frames, questions]))
    return Job(key, source, frames, questions)


def job_on_copy(picture: Picture, classes: ClassList) -> Job:
    """For the run's own copy of a picture. Its key is the picture's id."""
    copy = Path(picture.copy)
    questions = questions_for(classes, [find_mentions(caption) for caption in picture.captions])
    return Job(str(picture.id), SourceFile(copy, copy.name), 1, questions)


def _stretches(source: SourceFile) -> Iterator[tuple[SourceFile, int]]:
    """A clip or cue in parts that fit in memory, each with the number of frames to take."""
    duration = read_timeline(source.path).duration
    start, end = source.seconds(duration)
    if start > duration:
        raise GroundlingError(f"a cue starts at {start:g} s, but the clip lasts {duration:g} s")
    frames = max(MIN_FRAMES, round((end - start) / SECONDS_A_FRAME))
    parts = math.ceil(frames / MAX_FRAMES)
    for first, last in pairwise(np.linspace(start, end, parts + 1).tolist()):
        yield replace(source, start=first, end=last), round(frames / parts)
