"""The work on one photo or stretch of clip. It is the same here and on a cluster's workers."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from groundling.backbones.cache import Arrays, FeatureCache
from groundling.backbones.encoder import Encoder
from groundling.backbones.runtime import choose_runtime
from groundling.backbones.views import decode
from groundling.classes import class_request
from groundling.datasets.example import SourceFile
from groundling.datasets.frames import read_frames
from groundling.errors import GroundlingError
from groundling.export.pictures import Label, Picture, portable_image
from groundling.labelling.classes import Question
from groundling.labelling.copies import frame_fingerprint, original_bytes, photo_fingerprint
from groundling.labelling.rivals import distinct, without_rivals
from groundling.labelling.rule import as_labels, choose_boxes, doubt
from groundling.media.clips import ClipFrame, is_clip
from groundling.media.text_files import os_errors
from groundling.model import Model
from groundling.storage import StoredModel
from groundling.streams import batched, read_ahead

MAX_FRAMES = 8  # in one job, and so in memory at once
REMEMBERED_BYTES = 24 * 2**20  # for one job: the features of its frames, or of a photo's tiles


@dataclass(frozen=True)
class Job:
    key: str  # a hash of all that decides the answer, but for the file's content
    source: SourceFile
    frames: int
    questions: Sequence[Question]
    known: str | None = None  # the content for which an earlier run has the answer


@dataclass
class JobResult:
    key: str
    content: str = ""  # a hash of the file
    pictures: list[Picture] = field(default_factory=list)  # none if the content is the known one
    problem: str | None = None  # why the source could not be read
    fingerprints: list[str] = field(default_factory=list)
    images: list[bytes] = field(default_factory=list)  # a file of each picture, for the run to keep


class ReadOnlyCache(FeatureCache):
    """Features that training left are used. A collection's own would fill the disk."""

    def put(self, key: str, arrays: Arrays) -> None:
        pass


def labelling_model(stored: StoredModel, runtime: str | None, effort: str | None = None) -> Model:
    # No photo is seen twice, so only the batch in hand is remembered, and memory stays flat.
    chosen = choose_runtime(runtime)
    memory = chosen.batch_size * REMEMBERED_BYTES
    return Model(
        stored, Encoder(stored.backbones, chosen, ReadOnlyCache(), memory), effort or "normal"
    )


class Labeller:
    def __init__(self, model: Model, threshold: float | None) -> None:
        self.model, self.threshold = model, threshold

    @classmethod
    def load(
        cls, stored: StoredModel, runtime: str, effort: str, threshold: float | None
    ) -> "Labeller":
        return cls(labelling_model(stored, runtime, effort), threshold)

    def __call__(self, jobs: Iterable[Job]) -> Iterator[JobResult]:
        """An answer for each job. The next files are read while the model looks at these."""
        encoder, size = self.model.encoder, self.model.encoder.runtime.batch_size
        for batch in batched(read_ahead(_read, jobs, depth=2 * size), size):
            if size > 1:
                encoder.prefetch([f.photo for job, _, fs in batch if job.questions for f in fs])
            for job, answer, frames in batch:
                if frames:
                    answer.pictures = [
                        replace(
                            picture,
                            labels=without_rivals(picture.labels, job.questions),
                            fingerprint=fingerprint,
                        )
                        for picture, fingerprint in zip(
                            self._label(job, frames), answer.fingerprints, strict=True
                        )
                    ]
                yield answer

    def _label(self, job: Job, frames: list[ClipFrame]) -> list[Picture]:
        phrases = [class_request(question.text) for question in job.questions]
        rankings = [self.model.rank(frame.photo, phrases) for frame in frames]
        mentioned = {question.name for question in job.questions if question.is_mentioned}
        found: list[list[Label]] = [[] for _ in frames]
        for question, ranked in zip(job.questions, zip(*rankings, strict=True), strict=True):
            if self.threshold is None:
                masks = choose_boxes(question, ranked, self.model.threshold, bool(mentioned))
                if self.model.stored.training.get("boxes"):  # its scores were fitted to people's
                    clear = (ranking.scores >= self.model.threshold for ranking in ranked)
                    masks = list(map(np.logical_or, masks, clear))
            else:
                masks = [ranking.scores >= self.threshold for ranking in ranked]
            for labels, frame, ranking, mask in zip(found, frames, ranked, masks, strict=True):
                labels += as_labels(question.name, ranking, mask, frame.photo.size)

        kept = list(map(distinct, found))
        unfound = mentioned - {label.name for labels in kept for label in labels}
        return [
            Picture(
                job.source.name,
                str(job.source.path),
                frame.photo.digest,
                *frame.photo.size,
                labels=labels,
                unfound=tuple(sorted(unfound)),
                member=job.source.member,
                time=frame.time if is_clip(job.source.path) else None,
                frame=frame.index if is_clip(job.source.path) else None,
                doubt=round(len(unfound) + sum(map(doubt, ranked)), 4),
            )
            for frame, labels, ranked in zip(frames, kept, rankings, strict=True)
        ]


def _read(job: Job) -> tuple[Job, JobResult, list[ClipFrame]]:
    """The job's decoded frames, or none if its answer is known or its file unreadable."""
    try:
        frames = [] if is_clip(job.source.path) else read_frames(job.source, 1)
        content = frames[0].photo.digest if frames else _clip_digest(job.source.path)
        if content == job.known:
            return job, JobResult(job.key, content), []
        frames = frames or list({f.index: f for f in read_frames(job.source, job.frames)}.values())
        answer = JobResult(job.key, content)
        original, suffix = original_bytes(job.source), Path(job.source.name).suffix
        for frame in frames:
            answer.fingerprints.append(
                frame_fingerprint(content, frame.index)
                if is_clip(job.source.path)
                else photo_fingerprint(frame.photo)
            )
            answer.images.append(portable_image(frame.photo, original, suffix))
            decode(frame.photo)
    except GroundlingError as error:
        return job, JobResult(job.key, problem=str(error)), []
    return job, answer, frames


def _clip_digest(path: Path) -> str:
    with os_errors(path):
        status = path.stat()
        return _file_digest(path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=64)  # a clip has many cues
def _file_digest(path: Path, version: object) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
