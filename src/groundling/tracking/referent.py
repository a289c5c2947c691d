"""Which track a text means, when it means one thing."""

from collections import Counter, defaultdict

from groundling.language import Request
from groundling.tracking.linking import Sightings, nested
from groundling.tracking.tracks import Placed, Track

DELIBERATION = 1.0  # seconds of samples that vote before a new referent is shown
MAX_HELD = 360  # frames; it bounds memory where timestamps stand still
OVERRULING = 4.0  # times the referent's score, at which another thing fits a description better
NEWCOMER = 3  # samples for which it may do so, while it comes into full view
SURER = 0.25  # the rise in the chance that it is here at all, which marks a false start


class Referent:
    """Chooses a track and keeps to it. While it chooses, it holds frames back."""

    def __init__(self, phrase: Request) -> None:
        kinds = {relation.kind for relation in phrase.relations}
        # "On the left" says where a thing was when it was first seen, so later frames get no vote.
        self.is_by_position = bool(phrase.places or kinds - {"has", "on", "near", "part", "other"})
        # A dog that is browner can replace "the brown dog". No dog can replace "the dog".
        self.is_by_looks = not self.is_by_position and (
            phrase.subject != phrase.name or "has" in kinds
        )
        self.track: Track | None = None
        self.others: Counter[Track] = Counter()  # how often each was seen beside the referent
        self.fits: dict[Track, float] = {}  # how sure the model has been of each that came first
        self.held: list[Placed] = []
        self.votes: dict[Track, float] = defaultdict(float)
        self.voting_since: float | None = None

    def choose(
        self, frames: list[Placed], tracks: list[Track], seen: Sightings, now: float
    ) -> list[Placed]:
        """The frames that are now settled, in order, with only the referent on them."""
        self.held += frames
        self._forget_all_but({*tracks, *filter(None, [self.track]), *self.votes})
        scores = {t: float(seen.scores[t.sighting]) for t in tracks if t.sighting is not None}
        leader = max(scores, key=scores.__getitem__, default=None)
        if leader and scores[leader] >= seen.threshold:
            self.fits[leader] = max(self.fits.get(leader, 0), scores[leader])
            if self.voting_since is None and self._may_replace(leader, scores):
                self.voting_since = now

        if self.voting_since is not None:
            for track, score in scores.items():
                self.votes[track] += score
            has_time = now - self.voting_since < DELIBERATION and len(self.held) < MAX_HELD
            if has_time and not self.is_by_position:
                return []
        settled = self.release()
        if self.track in scores:
            box = self.track.box[None]
            self.others.update(t for t in scores if not nested(t.box[None], box)[0, 0])
        return settled

    def release(self) -> list[Placed]:
        """End any vote, and settle every frame that is held back."""
        former = self.track
        contenders = [t for t in self.votes if t in self.fits and self._may_replace(t, self.votes)]
        contenders.sort(key=self.votes.__getitem__, reverse=True)
        if contenders:
            self.track = contenders[0]
            del self.others[self.track]
        held, self.held, self.voting_since = self.held, [], None
        self.votes.clear()
        # Until the winner came into view, whatever was best then stands.
        preferred = [track for track in (self.track, former, *contenders) if track]
        return [_first_of(preferred, frame) for frame in held]

    def _may_replace(self, rival: Track, scores: dict[Track, float]) -> bool:
        if self.track is None or rival is self.track:
            return self.track is None
        is_surer = self.fits[rival] > self.fits[self.track] + SURER
        if not self.track.is_visible:  # one that stood beside it is not it
            return is_surer or rival not in self.others
        is_far_ahead = scores[rival] > OVERRULING * scores.get(self.track, 0)
        return is_far_ahead and (is_surer or (self.is_by_looks and self.others[rival] <= NEWCOMER))

    def _forget_all_but(self, tracks: set[Track]) -> None:
        self.others = Counter({track: n for track, n in self.others.items() if track in tracks})
        self.fits = {track: fit for track, fit in self.fits.items() if track in tracks}


def _first_of(tracks: list[Track], frame: Placed) -> Placed:
    for track in tracks:
        if track in frame:
            box, score = frame[track]
            return {track: (box, score or track.score)}  # it may have earned one only later
    return {}
