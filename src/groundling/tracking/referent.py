"""Which track a text means, when it means one thing."""

from collections import Counter
from collections.abc import Mapping

from groundling.language import Request
from groundling.tracking.detections import CLOSE_SECOND, WEAK, Detections, nested
from groundling.tracking.tracks import FrameBoxes, Track

VOTE_SECONDS = 1.0  # for which looks vote on a new referent, unless it is plain sooner
PLAIN = 0.75  # the score at which a thing with no close rival wins at once
MAX_HELD = 360  # frames; it bounds memory where timestamps stand still
FAR_AHEAD = 4.0  # times the referent's score, at which another thing fits a description better
NEWCOMER_SECONDS = 1.3  # for which it may do so, while it comes into full view
SURER = 0.25  # a rise in the score that shows the referent to have been a false start


class Referent:
    """Chooses a track and keeps to it. While looks vote on the choice, it holds frames back."""

    def __init__(self, request: Request) -> None:
        kinds = {relation.kind for relation in request.relations}
        # "On the left" says where a thing was when it was first seen, so later frames get no vote.
        self.is_by_position = bool(request.places or kinds - {"has", "on", "near", "part", "other"})
        # A dog that is browner can replace "the brown dog". No dog can replace "the dog".
        self.is_by_looks = not self.is_by_position and (
            request.subject != request.name or "has" in kinds
        )
        self.track: Track | None = None
        self.beside: dict[Track, float] = {}  # when each was first seen beside the referent
        self.best: dict[Track, float] = {}  # the highest score of each that has led a look
        self.held: list[FrameBoxes] = []
        self.votes: Counter[Track] = Counter()
        self.vote_start = self.now = self.threshold = 0.0

    @property
    def is_voting(self) -> bool:
        return bool(self.votes)

    def choose(
        self, frames: list[FrameBoxes], tracks: list[Track], seen: Detections, now: float
    ) -> list[FrameBoxes]:
        """The frames that are now settled, in order, with only the referent on them."""
        self.held += frames
        self.now, self.threshold = now, seen.threshold
        self._forget_all_but({*tracks, *filter(None, [self.track]), *self.votes})
        scores = {t: float(seen.scores[t.detection]) for t in tracks if t.detection is not None}
        opens = False
        if leader := max(scores, key=scores.__getitem__, default=None):
            # A new, weak leader opens a vote too. If a later look passes it, no frame is lost.
            least = self.threshold * (1 if leader in self.best else WEAK)
            if scores[leader] >= least:
                self.best[leader] = max(self.best.get(leader, 0), scores[leader])
                opens = not self.is_voting and self._may_replace(leader, scores)
        if opens:
            self.vote_start = now
        if opens or self.is_voting:
            self.votes.update(scores)
            has_time = abs(now - self.vote_start) < VOTE_SECONDS and len(self.held) < MAX_HELD
            if has_time and not self._is_decided():
                return []
        settled = self.release()
        if self.track in scores:
            apart = [t for t in scores if not nested(t.box[None], self.track.box[None])[0, 0]]
            self.beside = dict.fromkeys(apart, now) | self.beside
        return settled

    def release(self) -> list[FrameBoxes]:
        """End any vote, and settle every frame that is held back."""
        former = self.track
        ranked = [t for t, _ in self.votes.most_common() if self.best.get(t, -1) >= self.threshold]
        winners = [track for track in ranked if self._may_replace(track, self.votes)]
        if winners:
            self.track = winners[0]
            self.beside.pop(self.track, None)
        held, self.held = self.held, []
        self.votes.clear()
        # Until the winner came into view, whatever was best then stands.
        preferred = [track for track in (self.track, former, *winners) if track]
        return [_first_of(preferred, frame) for frame in held]

    def _is_decided(self) -> bool:
        (leader, votes), *others = self.votes.most_common(2)
        score = self.best.get(leader, -1)
        is_alone = all(theirs < CLOSE_SECOND * votes for _, theirs in others)
        return score >= self.threshold and (self.is_by_position or (is_alone and score >= PLAIN))

    def _may_replace(self, rival: Track, scores: Mapping[Track, float]) -> bool:
        if self.track is None or rival is self.track:
            return self.track is None
        is_surer = self.best[rival] > self.best[self.track] + SURER
        if not self.track.is_visible:  # one that stood beside it is not it
            return is_surer or rival not in self.beside
        is_new = self.now - self.beside.get(rival, self.now) < NEWCOMER_SECONDS
        is_far_ahead = scores[rival] > FAR_AHEAD * scores.get(self.track, 0)
        return is_far_ahead and (is_surer or (self.is_by_looks and is_new))

    def _forget_all_but(self, tracks: set[Track]) -> None:
        self.beside = {track: time for track, time in self.beside.items() if track in tracks}
        self.best = {track: score for track, score in self.best.items() if track in tracks}


def _first_of(tracks: list[Track], frame: FrameBoxes) -> FrameBoxes:
    for track in tracks:
        if track in frame:
            box, score = frame[track]
            return {track: (box, score or track.score)}  # it may have earned one only later
    return {}
