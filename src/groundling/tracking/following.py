"""Texts followed through a clip, as a stream of matches."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from typing import Protocol

import numpy as np

from groundling.backbones.encoder import Encoder
from groundling.boxes import Box
from groundling.language import Request, parse_requests
from groundling.match import Match
from groundling.media.photos import Photo
from groundling.methods.ranking import Ranker, Ranking, check_threshold
from groundling.tracking.detections import Detections, every_instance, one_and_its_rivals
from groundling.tracking.referent import Referent
from groundling.tracking.schedule import SEGMENT_SECONDS, Look, Schedule, is_unchanged
from groundling.tracking.segments import Clip, LiveFrame, Segment, Thumbnail, open_frames, split
from groundling.tracking.tracks import FrameBoxes, Tracker


class Finder(Protocol):
    """The part of a `Model` that tracking needs."""

    effort: str
    encoder: Encoder
    ranker: Ranker

    @property
    def threshold(self) -> float: ...

    def rank(self, photo: Photo, requests: Sequence[Request]) -> list[Ranking]: ...


def track_texts(
    model: Finder,
    clip: Clip,
    texts: Sequence[str],
    *,
    threshold: float | None = None,
    fps: float = 30.0,
) -> Iterator[Match]:
    """A match for each frame that shows each thing, in order. Live frames come `fps` a second.

    The texts share one pass, so the backbones see each keyframe at most once.
    """
    check_threshold(threshold)
    lowest, numbers = model.threshold if threshold is None else threshold, count(1)
    requests = [request for text in texts for request in parse_requests(text)]
    followers = [_Follower(model, request, lowest, numbers) for request in requests]
    segments = split(open_frames(clip, fps), SEGMENT_SECONDS[model.effort])
    if model.effort == "best":  # only then is it known beforehand which keyframes get a look
        segments = _prefetched(model, segments, requests)
    return _matches(segments, followers)


def _prefetched(
    model: Finder, segments: Iterator[Segment], requests: Sequence[Request]
) -> Iterator[Segment]:
    """The same segments, with a recording's keyframes encoded in the batches that a GPU needs."""
    for first in segments:
        size = 1 if isinstance(first.keyframe, LiveFrame) else model.encoder.runtime.batch_size
        batch = [first, *islice(segments, size - 1)]
        changed = [each for each in batch if not is_unchanged(each.frames[0], each.frames[-1])]
        if len(changed) > 1:
            model.ranker.prefetch([each.photo for each in changed], requests)
        yield from batch


def _matches(segments: Iterable[Segment], followers: list["_Follower"]) -> Iterator[Match]:
    def settled() -> Iterator[Match]:
        for _ in range(min((len(follower.ready) for follower in followers), default=0)):
            for follower in followers:
                yield from follower.ready.popleft()

    for segment in segments:
        for follower in followers:
            follower.take(follower.schedule.add(segment))
        yield from settled()
    for follower in followers:
        follower.finish()
    yield from settled()


class _Follower:
    """One text. `ready` holds each settled frame's matches until every text has settled it."""

    def __init__(
        self, model: Finder, request: Request, threshold: float, numbers: Iterator[int]
    ) -> None:
        self.model, self.request, self.threshold, self.numbers = model, request, threshold, numbers
        self.tracker = Tracker()
        self.referent = None if request.every else Referent(request)
        self.schedule = Schedule(self._detect, self.tracker, self.referent, model.effort)
        self.ready: deque[list[Match]] = deque()
        self._unsettled: deque[Thumbnail] = deque()
        self._last: FrameBoxes = {}

    def take(self, looks: Iterable[Look]) -> None:
        for segment, seen in looks:
            frames = self.tracker.update(segment, seen)
            self._unsettled += segment.frames[1:]
            if self.referent:
                frames = self.referent.choose(frames, self.tracker.tracks, seen, segment.times[-1])
            self._settle(frames)

    def finish(self) -> None:
        self.take(self.schedule.flush())
        if self.referent:
            self._settle(self.referent.release())

    def _detect(self, segment: Segment) -> Detections:
        (ranking,) = self.model.rank(segment.photo, [self.request])
        to_detections = every_instance if self.request.every else one_and_its_rivals
        return to_detections(ranking, segment, self.threshold)

    def _settle(self, frames: list[FrameBoxes]) -> None:
        for placed in frames:
            if not placed and self.threshold == 0:  # "not here" is off, so the last box stays
                placed = self._last
            best_first = sorted(placed, key=lambda t: (t not in self._last, -placed[t][1]))
            self._last = {track: placed[track] for track in best_first[: self.request.count]}
            self.ready.append(self._as_matches(self._last, self._unsettled.popleft()))

    def _as_matches(self, placed: FrameBoxes, frame: Thumbnail) -> list[Match]:
        matches = []
        for track, (shares, score) in placed.items():
            track.number = track.number or next(self.numbers)
            matches.append(
                Match(
                    _in_pixels(shares, frame.size),
                    round(score, 6),
                    self.request.text,
                    time=frame.time,
                    frame=frame.index,
                    track_id=track.number,
                )
            )
        return sorted(matches, key=lambda match: -match.score)


def _in_pixels(shares: np.ndarray, size: tuple[int, int]) -> Box:
    """Inside the frame, and at least a pixel each way."""
    start = (shares[:2] * size).clip(0, np.array(size) - 1)
    end = (shares[2:] * size).clip(start + 1, size)
    x1, y1, x2, y2 = np.concatenate([start, end]).round(2).tolist()
    return x1, y1, x2, y2
