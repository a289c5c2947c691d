"""Linking what the model sees on sampled frames into tracks, with a box on every frame."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from groundling.boxes import area, intersection, iou
from groundling.tracking.motion import follow
from groundling.tracking.stretches import Stretch

# Cosines between SigLIP's vectors for two boxes.
ALIKE = 0.7  # enough for a box that is where the track was heading
SAME = 0.85  # enough for a box anywhere: after a cut, or when the thing comes back
LOOK_WEIGHT, SCORE_WEIGHT = 4.0, 0.5  # beside an overlap's 1
MIN_OVERLAP = 0.15
CONTAINED = 0.7  # a box with this share inside another, or the reverse, shows the same thing
PATIENCE = 1.3  # seconds that a track outlives the model's last sight of what the text names
MAX_RIVALS = 3  # things tracked beside the best, so that none can be taken for it
MAX_REMEMBERED = 64  # tracks that are out of sight, and may come back


class Sightings(NamedTuple):
    """The model's ranking of a sampled frame."""

    boxes: np.ndarray  # (K, 4) shares, best first
    scores: np.ndarray  # (K,)
    looks: np.ndarray  # (K, E) unit vectors


@dataclass(eq=False)
class Track:
    """One thing, as of the last sample."""

    box: np.ndarray  # (4,) shares
    look: np.ndarray  # (E,) a running mean
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))  # shares a second
    score: float = 0.0  # the model's, on the last sample; 0 if it was not seen there
    confidence: float = 0.0  # its last score that passed the threshold
    confirmed: float = -np.inf  # when the model last saw what the text names
    is_visible: bool = False
    number: int | None = None  # `Match.track_id`, given when it is first shown


Placed = dict[Track, tuple[np.ndarray, float]]  # one frame's boxes and confidences


class Tracker:
    """With `every_instance` it tracks all that passes the threshold; else the best few things."""

    def __init__(self, threshold: float, every_instance: bool) -> None:
        self.threshold, self.every_instance = threshold, every_instance
        self.tracks: list[Track] = []  # the most recently seen first

    def advance(self, stretch: Stretch, seen: Sightings) -> list[Placed]:
        """What is where on each glimpse but the first, which the last stretch ended on."""
        now, count = stretch.times[-1], len(stretch.glimpses)
        old_shot = stretch.glimpses[: min(stretch.cuts, default=count)]
        ahead = {t: follow(old_shot, t.box, t.velocity) for t in self.tracks if t.is_visible}
        expected = {} if stretch.cuts else {t: path[-1] for t, (path, _) in ahead.items()}
        links = self._link(seen, expected, now)

        frames: list[Placed] = [{} for _ in range(count)]
        for track in dict.fromkeys([*links, *ahead]):
            index = links.get(track)
            end = None if index is None else seen.boxes[index]
            path, shows = self._path(stretch, track, ahead.get(track), end)
            self._update(track, seen, index, now)
            track.is_visible = bool(shows[-1]) and now - track.confirmed <= PATIENCE
            if track.is_visible:
                track.box, track.velocity = path[-1], _last_velocity(stretch, path, shows)
            for position in np.flatnonzero(shows):
                frames[position][track] = path[position], track.confidence

        known = dict.fromkeys([*links, *self.tracks])
        hidden = [t for t in known if not t.is_visible]
        hidden.sort(key=lambda t: t.number is None)  # those never shown are forgotten first
        self.tracks = [t for t in known if t.is_visible] + hidden[:MAX_REMEMBERED]
        return frames[1:]

    def _link(
        self, seen: Sightings, expected: dict[Track, np.ndarray], now: float
    ) -> dict[Track, int]:
        """Each sighting that is worth following, under an old track or a new one."""
        if not len(seen.boxes):
            return {}
        sizes = area(seen.boxes)
        shared = intersection(seen.boxes, seen.boxes)
        same_thing = shared >= CONTAINED * np.minimum(sizes[:, None], sizes)
        repeats = iou(seen.boxes, seen.boxes) > 0.5
        if self.every_instance:  # the ranker has already told the instances apart
            same_thing = repeats = np.eye(len(sizes), dtype=bool)
        passes = self._support(seen) >= self.threshold

        links: dict[Track, int] = {}
        for track, index in self._pairs(seen, expected, same_thing, passes, now):
            if track not in links and not repeats[index, list(links.values())].any():
                links[track] = index
        for index in np.flatnonzero(passes).tolist():
            # The best box needs a track even if it lies within another's.
            overlaps = (same_thing if index else repeats)[index, list(links.values())]
            has_room = self.every_instance or index == 0 or len(links) <= MAX_RIVALS
            if has_room and not overlaps.any():
                links[Track(seen.boxes[index], seen.looks[index])] = index
        return links

    def _support(self, seen: Sightings) -> np.ndarray:
        """(K,) One thing among rivals scores low once it is not "on the left", but is there."""
        return seen.scores if self.every_instance else np.full_like(seen.scores, seen.scores[0])

    def _pairs(
        self,
        seen: Sightings,
        expected: dict[Track, np.ndarray],
        same_thing: np.ndarray,
        passes: np.ndarray,
        now: float,
    ) -> Iterator[tuple[Track, int]]:
        """Tracks with the sightings that could be theirs, the likeliest pair first."""
        if not self.tracks:
            return
        likeness = np.stack([track.look for track in self.tracks]) @ seen.looks.T  # (T, K)
        overlap = iou(np.stack([expected.get(t, np.zeros(4)) for t in self.tracks]), seen.boxes)
        is_recent = np.array([now - track.confirmed <= PATIENCE for track in self.tracks])
        continues = (overlap > MIN_OVERLAP) & (likeness > ALIKE) & (passes | is_recent[:, None])
        possible = continues | ((likeness > SAME) & passes)
        # Among the boxes on one thing, the ranker knows which fits it best.
        standing = seen.scores / (same_thing * seen.scores).max(axis=1).clip(1e-30)
        affinity = overlap + LOOK_WEIGHT * likeness + SCORE_WEIGHT * standing
        rows, columns = np.nonzero(possible)
        for pair in np.argsort(-affinity[rows, columns], kind="stable"):
            yield self.tracks[rows[pair]], int(columns[pair])

    def _update(self, track: Track, seen: Sightings, index: int | None, now: float) -> None:
        track.score = 0.0 if index is None else float(seen.scores[index])
        if index is None:
            return
        if self._support(seen)[index] >= self.threshold:
            track.confirmed = now
        if track.score >= self.threshold:
            track.confidence = track.score
        look = track.look + 0.3 * (seen.looks[index] - track.look)
        track.look = look / max(np.linalg.norm(look), 1e-9)

    def _path(
        self,
        stretch: Stretch,
        track: Track,
        ahead: tuple[np.ndarray, np.ndarray] | None,
        end: np.ndarray | None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Boxes (F, 4) and whether each shows (F,), from the samples at either end."""
        count = len(stretch.glimpses)
        path, shows = np.zeros((count, 4)), np.zeros(count, bool)
        if ahead and end is not None and not stretch.cuts:
            progress = np.linspace(0, 1, count)[:, None]
            if ahead[1].all():  # the pixels give the route, and the samples its two ends
                return ahead[0] + progress * (end - ahead[0][-1]), ~shows
            if iou(ahead[0][-1:], end[None])[0, 0] > MIN_OVERLAP:  # it changed shape on the way
                return track.box + progress * (end - track.box), ~shows
        if ahead:
            path[: len(ahead[0])], shows[: len(ahead[0])] = ahead[0], self._until_lost(ahead[1])
        if end is not None:
            first = max(stretch.cuts, default=0)
            back, visible = follow(stretch.glimpses[first:][::-1], end, np.zeros(2))
            reached = max(1, int(self._until_lost(visible).sum()))
            path[-reached:], shows[-reached:] = back[:reached][::-1], True
        return path, shows

    def _until_lost(self, shows: np.ndarray) -> np.ndarray:
        return np.logical_and.accumulate(shows)


def _last_velocity(stretch: Stretch, path: np.ndarray, shows: np.ndarray) -> np.ndarray:
    """(2,) over the last few frames of the newest shot."""
    first = max(len(path) - 5, *stretch.cuts, 0, *(np.flatnonzero(~shows) + 1))
    elapsed = stretch.times[-1] - stretch.times[first]
    moved = (path[-1] - path[first]).reshape(2, 2).mean(axis=0)
    return moved / elapsed if elapsed > 0 else np.zeros(2)
