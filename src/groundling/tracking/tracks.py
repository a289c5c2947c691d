"""The things in a clip, each with a box on every frame that shows it."""

from dataclasses import dataclass, field

import numpy as np

from groundling.boxes import iou
from groundling.tracking.linking import (
    ALIKE,
    CARRY_ON,
    MIN_OVERLAP,
    SAME,
    Expectations,
    Sightings,
    link,
    newcomers,
)
from groundling.tracking.motion import Route, coast, follow
from groundling.tracking.stretches import Stretch

MAX_CREDIT = 3  # samples in a row on which the model may miss a thing whose pixels are still there
LIKELY = 0.75  # a score that earns them all at once
MAX_REMEMBERED = 64  # tracks that are out of sight, and may come back
PASSING_SPEED = 1.0  # box sizes a second, of one look-alike past another
LOOK_RATE = 0.3  # the weight of the newest sighting in a track's look


@dataclass(eq=False)
class Track:
    """One thing, as of the last sample."""

    box: np.ndarray  # (4,) shares
    look: np.ndarray  # (E,) a unit vector
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))  # shares a second
    sighting: int | None = None  # its place in the last ranking
    score: float = 0.0  # the last that it earned as an answer
    credit: int = 0  # one for each sample that showed it, less one for each that did not
    is_visible: bool = False
    number: int | None = None  # `Match.track_id`, given when it is first shown

    def observe(self, seen: Sightings, index: int | None) -> None:
        self.sighting = index
        backing = -1 if index is None else seen.backing[index]
        if backing >= seen.threshold:
            self.credit = MAX_CREDIT if backing > LIKELY else min(self.credit + 1, MAX_CREDIT)
        elif backing < CARRY_ON * seen.threshold:
            self.credit = max(self.credit - 1, 0)
        if index is None:
            # Pixels alone can lead a box onto the background, which they then follow very well.
            if seen.looks_at(self.box[None])[0] @ self.look < ALIKE:
                self.credit = 0
            return
        if seen.are_contenders[index] and seen.scores[index] >= seen.threshold:
            self.score = float(seen.fits[index])
        look = self.look + LOOK_RATE * (seen.looks[index] - self.look)
        self.look = look / max(np.linalg.norm(look), 1e-9)


Placed = dict[Track, tuple[np.ndarray, float]]  # one frame's boxes and scores


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []

    def advance(self, stretch: Stretch, seen: Sightings) -> list[Placed]:
        """What is where on each glimpse but the first, which the last stretch ended on."""
        visible = [track for track in self.tracks if track.is_visible]
        passing, merged = _passing(stretch, visible)
        old_shot = stretch.glimpses[: min(stretch.cuts, default=None)]
        ahead = {t: passing.get(t) or follow(old_shot, t.box, t.velocity) for t in visible}
        links = self._links(seen, {} if stretch.cuts else ahead, merged)

        frames: list[Placed] = [{} for _ in stretch.glimpses]
        for track in dict.fromkeys([*links, *visible]):
            index = links.get(track)
            end = None if index is None else seen.boxes[index]
            boxes, shows = _between(stretch, ahead.get(track), end)
            track.box = boxes[-1]
            if track in merged:
                track.sighting = None
            else:
                track.observe(seen, index)
                track.velocity = _last_velocity(stretch, boxes, shows)
            track.is_visible = bool(shows[-1] and track.credit)
            for position in np.flatnonzero(shows):
                frames[position][track] = boxes[position], track.score

        known = dict.fromkeys([*links, *self.tracks])  # the most recently seen first
        hidden = [track for track in known if not track.is_visible]
        hidden.sort(key=lambda track: track.number is None)  # those never shown are forgotten first
        for track in hidden:
            track.sighting, track.credit = None, 0
        self.tracks = [track for track in known if track.is_visible] + hidden[:MAX_REMEMBERED]
        return frames[1:]

    def _links(
        self, seen: Sightings, ahead: dict[Track, Route], merged: list[Track]
    ) -> dict[Track, int]:
        """Each sighting that is worth following, under an old track or a new one."""
        # The model gives merged things one box, or boxes that cannot be told apart.
        spots = np.array([ahead[track].boxes[-1] for track in merged]).reshape(-1, 4)
        muddled = np.flatnonzero((iou(seen.boxes, spots) > 0.3).any(axis=1)).tolist()
        links: dict[Track, int] = {}
        if tracks := [track for track in self.tracks if track not in merged]:
            expected = Expectations(
                np.stack([ahead[t].boxes[-1] if t in ahead else np.zeros(4) for t in tracks]),
                np.stack([track.look for track in tracks]),
                np.array([track in ahead and ahead[track].is_whole for track in tracks]),
                np.array([track.score > 0 for track in tracks]),
            )
            links = {tracks[row]: i for row, i in link(expected, seen).items() if i not in muddled}
        new = newcomers(seen, [*links.values(), *muddled])
        return links | {Track(seen.boxes[index], seen.looks[index]): index for index in new}


def _passing(stretch: Stretch, tracks: list[Track]) -> tuple[dict[Track, Route], list[Track]]:
    """The routes of look-alikes that cross, which only their speeds tell apart.

    Also those among them that are still merged on the last frame.
    """
    if len(tracks) < 2 or stretch.cuts:
        return {}, []
    routes = [coast(stretch.times, track.box, track.velocity) for track in tracks]
    boxes = np.stack([route.boxes for route in routes], axis=1)  # (F, T, 4)
    looks = np.stack([track.look for track in tracks])
    velocities = np.stack([track.velocity for track in tracks])
    extents = (boxes[0, :, 2:] - boxes[0, :, :2]).clip(1e-6)
    closing = (velocities[:, None] - velocities) / np.maximum(extents[:, None], extents)
    are_of_a_size = (np.abs(np.log(extents[:, None] / extents)) < np.log(1.3)).all(axis=2)
    are_twins = are_of_a_size & (looks @ looks.T > SAME)
    may_pass = are_twins & (np.linalg.norm(closing, axis=2) > PASSING_SPEED)
    touch = np.stack([((iou(each, each) > 0.05) & may_pass).any(axis=1) for each in boxes])
    passing = {tracks[i]: routes[i] for i in np.flatnonzero(touch.any(axis=0))}
    return passing, [tracks[i] for i in np.flatnonzero(touch[-1])]


def _between(
    stretch: Stretch, ahead: Route | None, end: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Boxes (F, 4) and whether each shows (F,), from the samples at either end."""
    count = len(stretch.glimpses)
    if ahead and end is not None and not stretch.cuts:
        progress = np.linspace(0, 1, count)[:, None]
        if ahead.is_whole or iou(ahead.boxes[-1:], end[None])[0, 0] > MIN_OVERLAP:
            # The pixels give the route, and the samples its two ends.
            return ahead.boxes + progress * (end - ahead.boxes[-1]), np.ones(count, bool)
    boxes, shows = np.zeros((count, 4)), np.zeros(count, bool)
    if ahead:
        boxes[: ahead.length], shows[: ahead.length] = ahead.boxes[: ahead.length], True
    if end is not None:
        back = follow(stretch.glimpses[max(stretch.cuts, default=0) :][::-1], end, np.zeros(2))
        boxes[-back.length :], shows[-back.length :] = back.boxes[: back.length][::-1], True
    return boxes, shows


def _last_velocity(stretch: Stretch, boxes: np.ndarray, shows: np.ndarray) -> np.ndarray:
    """(2,) over the last few frames of the newest shot."""
    if not shows[-1]:
        return np.zeros(2)
    first = max(len(boxes) - 5, 0, *stretch.cuts, *(np.flatnonzero(~shows) + 1))
    elapsed = stretch.times[-1] - stretch.times[first]
    moved = (boxes[-1] - boxes[first]).reshape(2, 2).mean(axis=0)
    return moved / elapsed if elapsed > 0 else np.zeros(2)
