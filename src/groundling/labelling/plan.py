"""A dataset into jobs. They wait in the scratch database, so memory does not grow with them."""

import json
import math
import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from groundling.backbones.cache import digest
from groundling.datasets.example import Example, Skipped, Source
from groundling.errors import GroundlingError
from groundling.labelling.classes import ClassList, Mention, mentions
from groundling.labelling.labeller import MAX_FRAMES, Job
from groundling.media.clips import is_clip
from groundling.media.containers import read_timeline
from groundling.progress import say, track

SECONDS_A_FRAME = 1.0
MIN_FRAMES = 3  # of any cue, since what it names may show in only some


class Entry(NamedTuple):
    """A job, and what its pictures take from the dataset."""

    job: Job
    captions: tuple[str, ...]
    group: str


class Plan:
    """The run's jobs in the dataset's order, and what is left out."""

    def __init__(self, scratch: sqlite3.Connection) -> None:
        self.db = scratch
        self.db.executescript("""
            create table sources (source unique);
            create table captions (source_id, caption);
            create index captions_by_source on captions (source_id);
            create table entries (entry);
            create table skipped (skipped unique);
        """)

    def skip(self, name: str, reason: str) -> None:
        self.db.execute("insert or ignore into skipped values (?)", [json.dumps([name, reason])])

    def skipped(self) -> Iterator[Skipped]:
        rows = self.db.execute("select skipped from skipped order by rowid")
        return (Skipped(*json.loads(row)) for (row,) in rows)

    def add(self, examples: Iterable[Example]) -> None:
        parse = lru_cache(maxsize=1024)(mentions)
        for example in track(examples, "Reading phrases"):
            try:
                said = parse(example.text) if example.text else []
            except GroundlingError as error:
                self.skip(example.source.name, str(error))
                continue
            source = replace(example.source, path=example.source.path.absolute())
            self.db.execute("insert or ignore into sources values (?)", [ascii(source)])
            self.db.execute(
                "insert into captions select rowid, ? from sources where source = ?",
                (pickle.dumps((source, example.group, example.text, said)), ascii(source)),
            )

    def classes_from_captions(self) -> ClassList:
        said = (x for _, _, captions in self._sources() for each in captions.values() for x in each)
        classes, settings = ClassList.gathered(said)
        if settings:
            say(f"Taken for settings, not classes: {', '.join(settings)}. --classes can name them.")
        if not classes.classes:
            raise GroundlingError("The captions name nothing to label. Give --classes.")
        return classes

    def make_jobs(self, classes: ClassList, settings: str) -> None:
        """`settings` is a hash of the model and whatever else decides every answer."""
        for source, group, captions in self._sources():
            questions = classes.questions(list(captions.values()))
            try:
                if is_clip(source.path) and not questions:
                    raise GroundlingError("no frames were taken from cues that name no class")
                stretches = list(_stretches(source)) if is_clip(source.path) else [(source, 1)]
            except GroundlingError as error:
                self.skip(source.name, str(error))
                continue
            for part, frames in stretches:
                where = str(part.path), part.name, part.start, part.end, part.member
                job = Job(
                    digest(settings, ascii([where, frames, questions])), part, frames, questions
                )
                entry = Entry(job, tuple(captions), group)
                self.db.execute("insert into entries values (?)", [pickle.dumps(entry)])

    def __len__(self) -> int:
        return self.db.execute("select count(*) from entries").fetchone()[0]

    def __iter__(self) -> Iterator[Entry]:
        rows = self.db.execute("select entry from entries order by rowid")
        return (pickle.loads(row) for (row,) in rows)

    def _sources(self) -> Iterator[tuple[Source, str, dict[str, list[Mention]]]]:
        """Each source with its group, and what each of its captions mentions."""
        rows = self.db.execute("select * from captions order by source_id, rowid")
        for _, same in groupby(rows, lambda row: row[0]):
            parts = [pickle.loads(caption) for _, caption in same]
            source, group, _, _ = parts[0]
            yield source, group, {text: said for _, _, text, said in parts if text}


def _stretches(source: Source) -> Iterator[tuple[Source, int]]:
    """A clip or cue in parts that fit in memory, each with the number of frames to take."""
    duration = read_timeline(source.path).duration
    start, end = source.seconds(duration)
    if start > duration:
        raise GroundlingError(f"a cue starts at {start:g} s, but the clip lasts {duration:g} s")
    frames = max(MIN_FRAMES, round((end - start) / SECONDS_A_FRAME))
    parts = math.ceil(frames / MAX_FRAMES)
    for first, last in pairwise(np.linspace(start, end, parts + 1).tolist()):
        yield replace(source, start=first, end=last), round(frames / parts)
