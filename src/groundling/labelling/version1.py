"""Upgrades a run of format 1, which was JSON files, to the store."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from groundling.backbones.cache import digest
from groundling.datasets.example import SourceFile
from groundling.datasets.frames import read_frames
from groundling.errors import GroundlingError
from groundling.export.formats import SPLITS
from groundling.export.pictures import Picture, RunnerUp, portable_image
from groundling.files import printable
from groundling.labelling.class_table import ClassTable, add_class, seek
from groundling.labelling.collection import add_picture, settle
from groundling.labelling.copies import Copies, frame_fingerprint, original_bytes
from groundling.labelling.ownership import file_hash, old_ledger
from groundling.labelling.records import as_stored
from groundling.labelling.store import (
    PRIVATE,
    Db,
    Store,
    insert,
    no_run,
    one,
    too_new,
    update,
    working_in,
)
from groundling.media.photos import open_photo
from groundling.progress import say, track

RUN, ANSWERS, DECISIONS, SKIPPED = "run.jsonl", "answers.jsonl", "decisions.json", "skipped.jsonl"
ARCHIVE = "version-1"
AUTHOR = "version 1"

# One entry of decisions.json, by which those before a cut can still be read.
_DECISION = re.compile(r'"([0-9a-f]{32})": (\["\w+", (?:null|\[\[[^]]*\], [^]]*\])\])')


def open_store(folder: Path) -> Store:
    """The finished run in `folder`, upgraded if an earlier release wrote it."""
    store = Store(folder)
    if needs_upgrade(store):
        with working_in(folder):
            upgrade(store)
    with store.reading() as db:
        if not one(db, "select pictures from run"):
            raise no_run(folder)
    return store


def needs_upgrade(store: Store) -> bool:
    private = store.folder / PRIVATE
    return not store.exists and any((private / name).exists() for name in (RUN, DECISIONS))


def upgrade(store: Store) -> None:
    """For a process that is `working_in` the run. The old files are kept in a folder."""
    private = store.folder / PRIVATE
    header = next(_lines(private / RUN), {})
    if header.get("format_version", 1) != 1:
        raise too_new(store.folder, header["format_version"])
    with store.creating() as db:
        seek(db, {name: name for name in header.get("classes", [])})
        _Upgrade(db, store.folder).run()
    (private / ARCHIVE).mkdir(exist_ok=True)
    for name in RUN, ANSWERS, DECISIONS, SKIPPED:
        with suppress(FileNotFoundError):
            (private / name).replace(private / ARCHIVE / name)


class _Upgrade:
    def __init__(self, db: Db, folder: Path) -> None:
        self.db, self.folder, self.private = db, folder, folder / PRIVATE
        self.copies, self.classes = Copies(folder), dict(ClassTable(db).live)
        self.decisions = self._decisions()
        self.images: dict[str, list[tuple[str, str]]] = {}  # exported names and hashes, by digest
        for name, hash, origin in old_ledger(folder):
            self.images.setdefault(origin, []).append((name, hash))
        # A frame is known by its clip's hash, which only the answers hold.
        self.clips = {x.digest: clip for x, clip in self._answers() if x.frame is not None}

    def run(self) -> None:
        stored = (line for line in _lines(self.private / RUN) if "source" in line)
        for picture in track(map(Picture.from_json, stored), "Upgrading the run"):
            self._add(picture)
        recovered = 0
        for picture, _ in self._answers():
            query = "select 1 from pictures where source = ? and frame is ?"
            if not one(self.db, query, printable(picture.source), picture.frame):
                folders = {
                    name.partition("/")[0] for name, _ in self.images.get(picture.digest, [])
                }
                split = next((side for side in SPLITS if side in folders), "")
                self._add(replace(picture, split=split, group=picture.source))
                recovered += 1
        settle(self.db)
        for each in _lines(self.private / SKIPPED):
            insert(self.db, "skipped", {key: printable(each[key]) for key in ("name", "reason")})
        if recovered:
            say(
                f"{self.private / RUN} lacked {recovered:,} pictures, which were recovered from "
                "the model's answers. Label again to bring back their captions."
            )
        if self.decisions:
            say(
                f"{len(self.decisions):,} decisions are about boxes that this run no longer had. "
                f"They stay in {self.private / ARCHIVE / DECISIONS}."
            )

    def _add(self, picture: Picture) -> None:
        fingerprint = picture.digest
        if picture.frame is not None and picture.digest in self.clips:
            fingerprint = frame_fingerprint(self.clips[picture.digest], picture.frame)
        renewed = replace(
            picture,
            source=printable(picture.source),
            group=printable(picture.group),
            copy=self._copy(picture),
            fingerprint=fingerprint,
        )
        id = add_picture(self.db, renewed)
        facts = {
            "unfound": json.dumps([self._class(name) for name in picture.unfound]),
            "is_empty": not picture.labels,
            "certainty": picture.certainty,
        }
        update(self.db, "pictures", id, facts)
        for label in picture.labels:
            box_id = digest(picture.source, picture.frame, picture.digest, label.name, label.box)
            verdict, picked = self.decisions.pop(box_id, ("undecided", None))
            others = list(label.runners_up)
            if picked:
                picked = RunnerUp(tuple(picked[0]), picked[1])
                others = [picked if x.box == picked.box else x for x in others]
                others += [] if picked in others else [picked]
            row = {
                "id": box_id,
                "picture": id,
                "verdict": verdict,
                "class": self._class(label.name),
                "box": as_stored((picked or label).box),
                "first_class": self._class(label.name),
                "first_box": as_stored(label.box),
                "score": label.score,
                "runners_up": json.dumps(others),
                "revision": 0,
                "author": AUTHOR,
            }
            insert(self.db, "boxes", row)

    def _class(self, name: str) -> int:
        if name not in self.classes:
            self.classes[name] = add_class(self.db, name)
        return self.classes[name]

    def _copy(self, picture: Picture) -> str:
        """From an exported image that is as it was written, or else from the original."""
        for name, hash in self.images.get(picture.digest, []):
            if file_hash(self.folder / name) == hash:
                return self.copies.add((self.folder / name).read_bytes())
        suffix = PurePosixPath(picture.file or picture.source).suffix
        time = picture.time
        source = SourceFile(Path(picture.path), picture.source, time, time, picture.member)
        with suppress(GroundlingError):
            (frame,) = read_frames(source, 1)
            if frame.photo.digest == picture.digest:
                return self.copies.add(portable_image(frame.photo, original_bytes(source), suffix))
        # The ledger may have been cut short, so an image under the picture's name is trusted.
        flat = picture.stem + suffix.lower()
        for name in (
            f"images/{picture.file}",
            f"{picture.split}/images/{flat}",
            f"JPEGImages/{flat}",
        ):
            with suppress(GroundlingError):
                if open_photo(self.folder / name).size == (picture.width, picture.height):
                    return self.copies.add((self.folder / name).read_bytes())
        return "missing.jpg"  # exports name it, and labelling it again brings it back

    def _answers(self) -> Iterator[tuple[Picture, str]]:
        for answer in _lines(self.private / ANSWERS):
            yield from ((Picture.from_json(x), answer["content"]) for x in answer["pictures"])

    def _decisions(self) -> dict[str, Any]:
        if not (path := self.private / DECISIONS).exists():
            return {}
        text = path.read_text(errors="replace")
        try:
            return json.loads(text)["decisions"]
        except (ValueError, KeyError, TypeError):
            made = {id: json.loads(decision) for id, decision in _DECISION.findall(text)}
        say(f"{path} is damaged. The {len(made):,} decisions that can be read are kept.")
        return made


def _lines(path: Path) -> Iterator[dict[str, Any]]:
    """A JSON Lines file's values, if it exists, less any line that was cut short."""
    if path.exists():
        with path.open("rb") as file:
            for line in file:
                with suppress(ValueError):
                    yield json.loads(line)
