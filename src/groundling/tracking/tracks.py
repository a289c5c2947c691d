"""The things in a clip, each with a box on every frame that shows it."""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from groundling.boxes import centres, iou
from groundling.tracking.detections import ALIKE, RELATED, SAME, WEAK, Detections, histograms
from groundling.tracking.motion import Route, TemplateMatcher, coast
from groundling.tracking.segments import Segment

MIN_OVERLAP = 0.1  # the IoU from which a detection is near a track
COLOUR_WEIGHT, RANK_WEIGHT = 2.0, 0.5  # in matching, beside the IoU's 1
PRIORITY = 5.0  # a track that has been shown has the first pick of the boxes near it
COLOUR_RATE = 0.5  # the weight of the newest histogram in a track's moving average
CREDIT, MAX_CREDIT = 1.5, 2.0  # seconds earned by a score of 1, and in all
MAX_HIDDEN = 64  # tracks that are out of sight, and may come back
PASSING_SPEED = 1.0  # box sizes a second, of one look-alike past another


@dataclass(eq=False)
class Track:
    """One thing, as of the last look."""

    box: np.ndarray  # (4,) shares
    histogram: np.ndarray  # (B,)
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))  # shares a second
    detection: int | None = None  # its index in the last look's detections
    score: float = 0.0  # its last fit as an answer; 0 if it has only ever been a rival
    credit: float = 0.0  # seconds for which its pixels may carry it while the model misses it
    is_visible: bool = False
    number: int | None = None  # `Match.track_id`, given when it is first shown

    def observe(self, segment: Segment, seen: Detections, index: int | None) -> None:
        self.detection = index
        if index is None:
            # Pixels alone can lead a box onto the background, which they then follow very well.
            is_on_it = histograms(segment.frames[-1], self.box[None])[0] @ self.histogram > ALIKE
            self.credit = self.credit - segment.seconds if is_on_it else 0
            return
        support = seen.support[index]
        if support < WEAK * seen.threshold:
            self.credit -= segment.seconds
        elif support >= seen.threshold or self.credit <= 0:
            self.credit = min(max(self.credit, 0) + CREDIT * max(support, 0.1), MAX_CREDIT)
        if seen.are_contenders[index] and seen.scores[index] >= seen.threshold:
            self.score = float(seen.fits[index])
        average = self.histogram + COLOUR_RATE * (seen.histograms[index] - self.histogram)
        self.histogram = average / max(np.linalg.norm(average), 1e-9)


FrameBoxes = dict[Track, tuple[np.ndarray, float]]  # one frame's boxes and scores


class Tracker:
    """Only `update` changes the tracks, so segments of several lengths can be tried before it."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._matchers: dict[Track, TemplateMatcher] = {}

    @property
    def visible(self) -> list[Track]:
        return [track for track in self.tracks if track.is_visible]

    def predict(self, segment: Segment) -> dict[Track, Route]:
        """Where the pixels lead each visible track, up to the first cut."""
        frames = segment.frames[: min(segment.cuts, default=None)]
        self._matchers = self._matchers or {
            track: TemplateMatcher(frames[0], track.box, track.velocity) for track in self.visible
        }
        return {track: matcher.route(frames) for track, matcher in self._matchers.items()}

    def associate(self, routes: dict[Track, Route], seen: Detections) -> dict[Track, int]:
        """The detection of each track that has one. Those that start a track get a new one."""
        pairs = {}
        if self.tracks:
            affinity = _affinity(self.tracks, routes, seen)
            for row, column in zip(*linear_sum_assignment(affinity, maximize=True), strict=True):
                if affinity[row, column] > 0:
                    pairs[self.tracks[row]] = int(column)
        new = set(np.flatnonzero(seen.may_start).tolist()) - set(pairs.values())
        return pairs | {Track(seen.boxes[i], seen.histograms[i]): i for i in sorted(new)}

    def update(self, segment: Segment, seen: Detections) -> list[FrameBoxes]:
        """What is where on each frame but the first, which the last segment ended on."""
        passing, merged = _passing_twins(segment, self.visible)
        routes = self.predict(segment) | passing
        pairs = self.associate({} if segment.cuts else routes, seen)
        # The model gives merged things one box, or boxes that cannot be told apart.
        spots = np.array([routes[track].boxes[-1] for track in merged]).reshape(-1, 4)
        is_muddled = iou(seen.boxes, spots).max(axis=1, initial=0) > 0.3
        pairs = {t: i for t, i in pairs.items() if t not in merged and not is_muddled[i]}

        frames: list[FrameBoxes] = [{} for _ in segment.frames]
        for track in pairs | routes:
            index = pairs.get(track)
            end = None if index is None else seen.boxes[index]
            boxes, shows = _between(segment, routes.get(track), end)
            track.box, track.detection = boxes[-1], None
            if track not in merged:
                track.observe(segment, seen, index)
                track.velocity = _last_velocity(segment, boxes, shows)
            track.is_visible = bool(shows[-1] and track.credit > 0)
            for position in np.flatnonzero(shows):
                frames[position][track] = boxes[position], track.score

        self.tracks, self._matchers = list(dict.fromkeys([*pairs, *self.tracks])), {}
        hidden = [track for track in self.tracks if not track.is_visible]  # the latest seen first
        hidden.sort(key=lambda track: track.number is None)  # those never shown are forgotten first
        for track in hidden:
            track.detection, track.credit = None, 0
        self.tracks = self.visible + hidden[:MAX_HIDDEN]
        return frames[1:]


def _affinity(tracks: list[Track], routes: dict[Track, Route], seen: Detections) -> np.ndarray:
    """(T, K) how well each detection continues each track; 0 where it cannot."""
    ends = np.array([routes[t].boxes[-1] if t in routes else np.zeros(4) for t in tracks])
    overlap = iou(ends, seen.boxes)
    likeness = np.array([track.histogram for track in tracks]) @ seen.histograms.T
    is_near = overlap > MIN_OVERLAP
    is_held = np.array([[track in routes and routes[track].is_whole] for track in tracks])
    was_shown = np.array([[track.number is not None] for track in tracks])

    # The less that speaks for a pair, the more alike they must look. Only a lost track may jump.
    near = np.where(seen.are_contenders, RELATED, np.where(is_held, ALIKE, SAME))
    far = np.where(seen.are_contenders & (not seen.every), ALIKE, SAME)
    far = np.where((seen.support >= seen.threshold) & ~is_held, far, np.inf)
    # A rival is tracked only while it stays among the best.
    is_possible = (likeness > np.where(is_near, near, far)) & (was_shown | seen.may_start)

    # Of the boxes near a track, such as a whole and its parts, the model knows best which fits.
    rank = is_near * seen.scores / seen.support.clip(1e-30)
    affinity = overlap + COLOUR_WEIGHT * likeness + RANK_WEIGHT * rank
    return is_possible * affinity * np.where(was_shown & is_near, PRIORITY, 1)


def _passing_twins(segment: Segment, tracks: list[Track]) -> tuple[dict[Track, Route], list[Track]]:
    """The routes of look-alikes that cross, which only their speeds tell apart.

    Also those among them that are still merged on the last frame.
    """
    if len(tracks) < 2 or segment.cuts:
        return {}, []
    routes = [coast(segment.times, track.box, track.velocity) for track in tracks]
    boxes = np.stack([route.boxes for route in routes], axis=1)  # (F, T, 4)
    colours = np.stack([track.histogram for track in tracks])
    velocities = np.stack([track.velocity for track in tracks])
    extents = (boxes[0, :, 2:] - boxes[0, :, :2]).clip(1e-6)
    closing = (velocities[:, None] - velocities) / np.maximum(extents[:, None], extents)
    are_of_a_size = (np.abs(np.log(extents[:, None] / extents)) < np.log(1.3)).all(axis=2)
    are_twins = are_of_a_size & (colours @ colours.T > SAME)
    may_pass = are_twins & (np.linalg.norm(closing, axis=2) > PASSING_SPEED)
    touch = np.stack([((iou(each, each) > 0.05) & may_pass).any(axis=1) for each in boxes])
    passing = {tracks[i]: routes[i] for i in np.flatnonzero(touch.any(axis=0))}
    return passing, [tracks[i] for i in np.flatnonzero(touch[-1])]


def _between(
    segment: Segment, ahead: Route | None, end: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Boxes (F, 4) and whether each shows (F,), from a predicted route and a detected last box."""
    count = len(segment.frames)
    if ahead and end is not None and not segment.cuts:
        progress = np.linspace(0, 1, count)[:, None]
        if ahead.is_whole or iou(ahead.boxes[-1:], end[None])[0, 0] > MIN_OVERLAP:
            # The pixels give the route, and the model its two ends.
            return ahead.boxes + progress * (end - ahead.boxes[-1]), np.ones(count, bool)
    boxes, shows = np.zeros((count, 4)), np.zeros(count, bool)
    if ahead:
        boxes[: ahead.length], shows[: ahead.length] = ahead.boxes[: ahead.length], True
    if end is not None:  # following it backwards finds the frame where it came into view
        backwards = segment.frames[max(segment.cuts, default=0) :][::-1]
        back = TemplateMatcher(backwards[0], end, np.zeros(2)).route(backwards)
        boxes[-back.length :], shows[-back.length :] = back.boxes[: back.length][::-1], True
    return boxes, shows


def _last_velocity(segment: Segment, boxes: np.ndarray, shows: np.ndarray) -> np.ndarray:
    """(2,) over the last few frames of the newest shot."""
    first = max(len(boxes) - 5, 0, *segment.cuts, *(np.flatnonzero(~shows) + 1))
    moves, elapsed = np.diff(centres(boxes[first:]), axis=0), np.diff(segment.times[first:])
    velocities = moves[elapsed > 0] / elapsed[elapsed > 0, None]
    # The median, because the boxes jump where a lost route meets one that was followed backwards.
    return np.median(velocities, axis=0) if len(velocities) else np.zeros(2)
