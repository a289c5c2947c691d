"""The default method at work. It needs NumPy alone, so a question never waits for PyTorch."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial

import numpy as np

from groundling.backbones.encoder import Encoder
from groundling.backbones.views import Detail
from groundling.boxes import iou
from groundling.errors import GroundlingError
from groundling.language import PERSON, Request, find_phrases
from groundling.media.photos import Photo
from groundling.methods.default import choice
from groundling.methods.default.answer import Answerer
from groundling.methods.default.candidates import Candidates
from groundling.methods.default.efforts import EFFORTS
from groundling.methods.default.instances import SAME_THING_IOU
from groundling.methods.default.learned import Learned, weight_shapes
from groundling.methods.default.plan import WHOLE_PHOTO, Look, details_for, look_closer
from groundling.methods.default.query import QueryReader
from groundling.methods.default.settings import Settings
from groundling.methods.default.verdicts import Shortlist
from groundling.methods.default.weights import weighted
from groundling.methods.ranking import Ranking
from groundling.methods.settings import build_settings
from groundling.progress import track
from groundling.storage import StoredModel

MANY_REQUESTS = 50
TAKEN = 3.0  # against a box that an earlier phrase of the caption has, as a failed condition
MAX_EARLIER = 8  # things of one kind that a caption's next one is told apart from


class DefaultRanker:
    def __init__(self, stored: StoredModel, encoder: Encoder, effort: str = "normal") -> None:
        self.encoder, self.read = encoder, QueryReader(encoder)
        self.effort = EFFORTS[effort]
        self.settings = build_settings(Settings, stored.settings)
        self.threshold, self.folder = self.settings.threshold, stored.folder
        self.learned = Learned(
            stored.weights, stored.facts, encoder.labels if stored.facts.get("vocabulary") else ()
        )

    def phrases(self, caption: str) -> list[Request]:
        return find_phrases(caption)

    def prefetch(self, photos: Sequence[Photo], requests: Sequence[Request]) -> None:
        for detail in {self.details(request)[0] for request in requests}:
            self.encoder.prefetch(photos, detail)

    def rank(
        self, photo: Photo, requests: Sequence[Request], given: np.ndarray | None
    ) -> list[Ranking]:
        answerer = lru_cache(3)(partial(self.answerer, photo, given))
        earlier: dict[str, list[np.ndarray]] = {}  # the boxes of a caption's things, by kind

        def rank(request: Request, taken: list[np.ndarray], look: Look) -> Ranking:
            if not len(answerer(look).candidates):  # a glance may see nothing at all
                return Ranking(np.zeros((0, 4)), np.zeros(0), np.zeros((0, 4)))
            answer = answerer(look).answer(request)
            if taken:  # "a man and another man"
                is_taken = (iou(answer.boxes, np.array(taken)) > SAME_THING_IOU).any(axis=1)
                answer.cues["choice.fit"] -= TAKEN * is_taken
            return self._ranking(request, answer, answerer(look).candidates)

        # The encoder remembers these, and a batch costs less than its texts one by one.
        self.encoder.appearance_text(
            [choice.wording(r) for r in requests if choice.points_at_some(r)]
        )
        rankings = []
        shown: Iterable[Request] = requests
        if len(requests) > MANY_REQUESTS:
            shown = track(requests, "Finding phrases", len(requests))
        for request in map(self.learned.as_named, shown):
            is_mention = request.kind and not (request.is_request or request.every)
            kind = PERSON if request.is_person else request.kind
            boxes = earlier.setdefault(kind, []) if is_mention else []
            answer = partial(rank, request, boxes[-MAX_EARLIER:] if request.is_new else [])
            details = self.details(request)
            rankings.append(
                look_closer(photo, request, self.threshold, details, answer)
                if given is None
                else answer(Look(details[-1]))
            )
            boxes += list(rankings[-1].boxes[rankings[-1].scores >= self.threshold][:1])
        return rankings

    def answerer(
        self, photo: Photo, given: np.ndarray | None = None, look: Look = WHOLE_PHOTO
    ) -> Answerer:
        candidates = Candidates(self.encoder, photo, given, look.views, look.detail)
        widths = candidates.regions.semantic.shape[1], candidates.regions.appearance.shape[1]
        expected = weight_shapes(len(self.learned.rows), self.settings.rank, *widths)
        shapes = {name: array.shape for name, array in self.learned.arrays.items()}
        if (shapes or self.learned.rows) and shapes != expected:
            raise GroundlingError(f"The weights in {self.folder} do not fit its config.json.")
        return Answerer(candidates, self.read, self.settings.weights, self.learned, self.effort)

    def details(self, request: Request) -> list[Detail]:
        return details_for(request, self.read, self.learned, self.effort)

    def _ranking(self, request: Request, answer: Shortlist, candidates: Candidates) -> Ranking:
        fit, weights = answer.fit, self.settings.weights
        order = choice.order(request, answer, weights)
        cues = weighted(answer.cues, weights)
        return Ranking(
            answer.boxes[order],
            fit[order],
            candidates.boxes[candidates.regions.choosable],
            cues={name.removeprefix("choice."): cue[order] for name, cue in cues.items()},
            landmarks=[seen._replace(boxes=seen.boxes[order]) for seen in answer.landmarks],
            conditions=[(each.text, each.chances[order]) for each in answer.verdicts],
        )
