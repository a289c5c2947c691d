"""Which keyframes the model looks at.

A still scene needs no new look. In a moving one, the boxes follow their pixels until there is
reason to doubt them. A look then checks where they have got to. If it finds them there, the frames
in between are settled, and if not, the model looks half way back as well.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import compress

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from groundling.boxes import iou
from groundling.tracking.detections import ALIKE, WEAK, Detections
from groundling.tracking.motion import Route
from groundling.tracking.referent import Referent
from groundling.tracking.segments import LiveFrame, Segment, Thumbnail, join
from groundling.tracking.tracks import MIN_OVERLAP, Track, Tracker

# By effort: the seconds between keyframes, and how many segments one look may settle.
SEGMENT_SECONDS = {"normal": 0.4, "best": 0.2}
MAX_SEGMENTS = {"normal": 4, "best": 1}
MAX_STILL_SECONDS = 4.0  # then it looks anyway, in case a change was too faint to notice
MIN_AGREEMENT = 0.45  # the IoU of a predicted box with the model's
MAX_WEAR = 0.2  # the template's error, summed over seconds; it grows as a thing changes shape

GRID = (128, 72)  # the cells in which two frames are compared
MIN_CHANGE = 20  # of a cell's colour, out of 255
# A new thing has a colour that differs by this much from all that lay within so many cells.
MIN_NOVELTY, NOVELTY_REACH = 30, 6

Look = tuple[Segment, Detections]


class Schedule:
    """For one text. The caller gives each look to the tracker before it takes the next."""

    def __init__(
        self,
        detect: Callable[[Segment], Detections],
        tracker: Tracker,
        referent: Referent | None,
        effort: str,
    ) -> None:
        self.detect, self.tracker, self.referent = detect, tracker, referent
        self.max_segments = MAX_SEGMENTS[effort]
        self.waiting: list[Segment] = []
        self.last: tuple[Thumbnail, Detections] | None = None

    def add(self, segment: Segment) -> Iterator[Look]:
        """The looks that are due now that this segment has come."""
        if segment.cuts:
            yield from self.flush()
        if self.last and not self.waiting and is_unchanged(self.last[0], segment.frames[-1]):
            yield segment, self.last[1]
            return
        self.waiting.append(segment)
        if not self._can_wait():
            yield from self.flush()

    def flush(self) -> Iterator[Look]:
        """The looks that settle every waiting segment."""
        segments, self.waiting = self.waiting, []
        if segments:
            yield from self._bisect(segments, cache(self.detect))

    def _bisect(
        self, segments: list[Segment], detect: Callable[[Segment], Detections]
    ) -> Iterator[Look]:
        whole, seen = join(segments), detect(segments[-1])
        if len(segments) == 1 or self._is_as_predicted(whole, seen):
            self.last = whole.frames[-1], seen
            yield whole, seen
        else:
            yield from self._bisect(segments[: len(segments) // 2], detect)
            yield from self._bisect(segments[len(segments) // 2 :], detect)

    def _can_wait(self) -> bool:
        """Whether the pixels alone give no reason to look at the newest keyframe."""
        newest, whole = self.waiting[-1], join(self.waiting)
        if not self.last or newest.cuts or len(self.waiting) >= self.max_segments:
            return False
        if isinstance(newest.keyframe, LiveFrame) or (self.referent and self.referent.is_voting):
            return False
        routes = self.tracker.predict(whole)
        shown = self._shown()
        for track in shown:
            wear = routes[track].errors.mean() * whole.seconds
            if track.detection is None or not routes[track].is_whole or wear > MAX_WEAR:
                return False
        # Once the one thing that was asked for is in view, a passing newcomer changes nothing.
        if self.referent and shown:
            return True
        return not _has_newcomer(newest, [routes[track] for track in shown])

    def _is_as_predicted(self, segment: Segment, seen: Detections) -> bool:
        """Whether a look found what the pixels led to, so that the frames before it need none."""
        routes, shown = self.tracker.predict(segment), self._shown()
        pairs = self.tracker.associate(routes, seen)
        for track in shown:
            route, index = routes[track], pairs.get(track)
            if index is None or seen.support[index] < WEAK * seen.threshold or not route.is_whole:
                return False
            if iou(route.boxes[-1:], seen.boxes[index, None])[0, 0] < MIN_AGREEMENT:
                return False
        if _meeting_look_alikes(routes).intersection(shown):
            return False
        if self.referent and shown:
            return True
        # A thing that has come into view needs the looks that tell when, and by which way.
        return all(t in routes or seen.scores[i] < seen.threshold for t, i in pairs.items())

    def _shown(self) -> list[Track]:
        """The tracks whose boxes the user gets."""
        return [t for t in self.tracker.visible if not self.referent or t is self.referent.track]


def _meeting_look_alikes(routes: dict[Track, Route]) -> set[Track]:
    """The tracks that come to overlap a look-alike, after which the two may have swapped."""
    if len(routes) < 2:
        return set()
    boxes = np.stack([route.boxes for route in routes.values()], axis=1)  # (F, T, 4)
    overlaps = np.stack([iou(each, each) for each in boxes])
    colours = np.stack([track.histogram for track in routes])
    meets = (overlaps.max(axis=0) > overlaps[0] + MIN_OVERLAP) & (colours @ colours.T > ALIKE)
    return set(compress(routes, meets.any(axis=1)))


def is_unchanged(before: Thumbnail, after: Thumbnail) -> bool:
    """Whether what the model saw on one frame still holds for another."""
    if abs(after.time - before.time) >= MAX_STILL_SECONDS:
        return False
    return np.abs(after.coarse(GRID) - before.coarse(GRID)).max() < MIN_CHANGE


def _has_newcomer(segment: Segment, routes: list[Route]) -> bool:
    """Whether the keyframe has, off these routes, a colour that the last had nowhere near."""
    before, after = segment.frames[0].coarse(GRID), segment.frames[-1].coarse(GRID)
    is_changed = np.abs(after - before).max(axis=2) > MIN_NOVELTY
    for route in routes:
        for box in route.boxes[[-len(segment.frames), -1]]:  # on both keyframes
            x1, y1, x2, y2 = (box * (GRID * 2) + (-2, -2, 3, 3)).clip(0).astype(int)
            is_changed[y1:y2, x1:x2] = False
    padded = np.pad(before, [(NOVELTY_REACH,), (NOVELTY_REACH,), (0,)], "edge")
    side = 2 * NOVELTY_REACH + 1
    nearby = sliding_window_view(padded, (side, side), (0, 1))[is_changed]  # (N, 3, side, side)
    differences = np.abs(nearby - after[is_changed][..., None, None]).max(axis=1)
    return bool((differences.min(axis=(1, 2)) > MIN_NOVELTY).any())
