"""Texts followed through a clip, as a stream of matches."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from groundling.boxes import Box
from groundling.language import Request, parse_requests
from groundling.match import Match
from groundling.media.clips import ClipFrame
from groundling.methods.ranking import check_threshold
from groundling.tracking.linking import CARRY_ON, Sightings
from groundling.tracking.referent import Referent
from groundling.tracking.stretches import Clip, Glimpse, Stretch, open_frames, stretches
from groundling.tracking.tracks import Placed, Tracker

if TYPE_CHECKING:
    from groundling.model import Model


def track_clip(
    model: "Model", clip: Clip, text: str, *, threshold: float | None = None, fps: float = 30.0
) -> Iterator[Match]:
    """A match for each frame that shows the thing, in order. Live frames come `fps` a second."""
    return track_texts(model, clip, [text], threshold=threshold, fps=fps)


def track_texts(
    model: "Model",
    clip: Clip,
    texts: Sequence[str],
    *,
    threshold: float | None = None,
    fps: float = 30.0,
) -> Iterator[Match]:
    """Several texts in one pass, so that the backbones see each sampled frame once."""
    check_threshold(threshold)
    lowest, numbers = model.threshold if threshold is None else threshold, count(1)
    followers = [
        _Follower(model, request, lowest, numbers)
        for text in texts
        for request in parse_requests(text)
    ]
    return _matches(open_frames(clip, fps), followers)


def _matches(frames: Iterable[ClipFrame], followers: list["_Follower"]) -> Iterator[Match]:
    def settled() -> Iterator[Match]:
        for _ in range(min((len(follower.ready) for follower in followers), default=0)):
            for follower in followers:
                yield from follower.ready.popleft()

    for stretch in stretches(frames):
        for follower in followers:
            follower.advance(stretch)
        yield from settled()
    for follower in followers:
        follower.finish()
    yield from settled()


class _Follower:
    """One text. `ready` holds each settled frame's matches until every text has settled it."""

    def __init__(
        self, model: "Model", phrase: Request, threshold: float, numbers: Iterator[int]
    ) -> None:
        self.model, self.phrase, self.threshold, self.numbers = model, phrase, threshold, numbers
        self.tracker = Tracker()
        self.referent = None if phrase.every else Referent(phrase)
        self.ready: deque[list[Match]] = deque()
        self._unsettled: deque[Glimpse] = deque()
        self._last: Placed = {}

    def advance(self, stretch: Stretch) -> None:
        seen = self._sightings(stretch)
        frames = self.tracker.advance(stretch, seen)
        self._unsettled += stretch.glimpses[1:]
        if self.referent:
            frames = self.referent.choose(frames, self.tracker.tracks, seen, stretch.times[-1])
        self._settle(frames)

    def finish(self) -> None:
        if self.referent:
            self._settle(self.referent.release())

    def _sightings(self, stretch: Stretch) -> Sightings:
        photo = stretch.sample
        (ranking,) = self.model.rank(photo, [self.phrase])
        fits = ranking.scores
        if self.phrase.every:  # weaker boxes only carry on a track that has begun
            order = np.argsort(-fits, kind="stable")
            order = order[fits[order] >= CARRY_ON * self.threshold]
            scores = fits[order]
        else:
            # The box that `find` gives leads. Each other scores less by how unlikely it is meant.
            order = np.argsort(fits < min(self.threshold, fits.max(initial=0)), kind="stable")
            logits = ranking.logits[order]
            odds = np.exp((logits - logits[:1]).clip(max=0))
            scores = np.minimum(fits[order], fits[order[:1]] * odds)
        boxes, regions = ranking.boxes[order] / (photo.size * 2), self.model.encoder.regions(photo)
        return Sightings(boxes, scores, fits[order], regions, self.threshold, self.phrase.every)

    def _settle(self, frames: list[Placed]) -> None:
        for placed in frames:
            if not placed and self.threshold == 0:  # "not here" is off, so the last box stays
                placed = self._last
            best_first = sorted(placed, key=lambda t: (t not in self._last, -placed[t][1]))
            self._last = {track: placed[track] for track in best_first[: self.phrase.count]}
            self.ready.append(self._as_matches(self._last, self._unsettled.popleft()))

    def _as_matches(self, placed: Placed, glimpse: Glimpse) -> list[Match]:
        matches = []
        for track, (shares, score) in placed.items():
            track.number = track.number or next(self.numbers)
            box = _in_pixels(shares, glimpse.size)
            matches.append(
                Match(
                    box,
                    round(score, 6),
                    self.phrase.text,
                    time=glimpse.time,
                    frame=glimpse.index,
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
