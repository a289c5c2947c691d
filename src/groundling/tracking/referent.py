"""Which track a text means, when it means one thing."""

from groundling.language import Phrase
from groundling.tracking.tracks import Placed, Track

DELIBERATION = 1.0  # seconds of samples that vote before a newly seen thing is shown
MEMORY = 0.75  # what is left of a vote one sample later
OVERRULING = 4.0  # times the referent's votes, at which it was a mistake


class Referent:
    """Chooses a track and keeps to it. While it chooses, it holds frames back."""

    def __init__(self, phrase: Phrase, threshold: float) -> None:
        self.threshold = threshold
        # "On the left" says where a thing was when it was first seen, so later frames get no vote.
        self.is_by_position = bool(phrase.places) or any(
            relation.kind not in ("has", "on", "near") for relation in phrase.relations
        )
        self.track: Track | None = None
        self.others: set[Track] = set()  # seen beside the referent, so known not to be it
        self.votes: dict[Track, float] = {}
        self.held: list[Placed] = []
        self.choosing_since: float | None = None

    def choose(self, frames: list[Placed], tracks: list[Track], now: float) -> list[Placed]:
        """The frames that are now settled, in order, with only the referent on them."""
        self.votes = {track: MEMORY * self.votes.get(track, 0) + track.score for track in tracks}
        self.others &= set(tracks)
        self.held += frames
        if self.choosing_since is None and self._is_open():
            self.choosing_since = now
        if self.choosing_since is None:
            return self.release()
        if self.is_by_position or now - self.choosing_since >= DELIBERATION:
            return self.release()
        return []

    def release(self) -> list[Placed]:
        """Settle every frame that is held back."""
        former = self.track
        if self.choosing_since is not None:
            self.track = max(self._contenders(), key=self.votes.__getitem__, default=former)
            self.choosing_since = None
        if self.track is not former:
            self.others.clear()
        held, self.held = self.held, []
        if self.track and self.track.score:
            self.others |= {t for t in self.votes if t.score and t is not self.track}
        return [self._only(frame, former) for frame in held]

    def _is_open(self) -> bool:
        """Whether something other than the referent has a claim."""
        claims = [t for t in self._contenders() if t is not self.track and t.score]
        if not self.track or not self.track.is_visible:
            return any(track.score >= self.threshold for track in claims)
        own = self.votes.get(self.track, 0)
        return not self.is_by_position and any(self.votes[t] > OVERRULING * own for t in claims)

    def _contenders(self) -> list[Track]:
        has_left = self.track is not None and not self.track.is_visible
        barred = self.others if has_left and self.threshold else set()
        return [t for t in self.votes if t.confidence and t not in barred]

    def _only(self, frame: Placed, former: Track | None) -> Placed:
        shown = next((track for track in (self.track, former) if track in frame), None)
        if shown is None:
            return {}
        box, confidence = frame[shown]
        return {shown: (box, confidence or shown.confidence)}
