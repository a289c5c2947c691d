"""The default method at work. It needs NumPy alone, so a question never waits for PyTorch."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from groundling.backbones.encoder import Encoder
from groundling.backbones.regions import Regions
from groundling.backbones.tiles import regions_with, tile_views, view_around, worth_tiling
from groundling.backbones.views import View
from groundling.boxes import area, iou
from groundling.errors import GroundlingError
from groundling.language import Request, find_phrases
from groundling.media.photos import Photo
from groundling.methods.default.crops import crop_cue
from groundling.methods.default.evidence import odds, weight_shapes
from groundling.methods.default.instances import distinct_instances
from groundling.methods.default.query import Query, QueryReader
from groundling.methods.default.reasoning import Reasoner, Shortlist
from groundling.methods.default.settings import Settings
from groundling.methods.default.sharing import rivals
from groundling.methods.ranking import Ranking, against_best_rival, sigmoid, wants_all
from groundling.methods.settings import build_settings
from groundling.progress import track
from groundling.storage import StoredModel
from groundling.streams import batched

BEHIND_THE_BEST = 0.4
CONTEXT_SLACK = 3.0  # logits by which an instance may fit a place or relation worse than the best
TAKEN = 4.0  # logits against a box that another of the caption's phrases has
HINT = 0.02  # the least score that earns a close-up
MANY_PHRASES = 50
SMALL_AREA = 0.002  # about one of OWL-ViT's patches, as a share of the photo


class DefaultRanker:
    def __init__(self, stored: StoredModel, encoder: Encoder) -> None:
        self.encoder, self.read_queries = encoder, QueryReader(encoder)
        self.settings = build_settings(Settings, stored.settings)
        self.threshold = self.settings.threshold
        self.weights = stored.weights
        self.vocabulary = {name: row for row, name in enumerate(stored.facts.get("vocabulary", []))}
        self.folder = stored.folder

    def phrases(self, caption: str) -> list[Request]:
        return find_phrases(caption)

    def rank(
        self, photo: Photo, phrases: Sequence[Request], given: np.ndarray | None
    ) -> list[Ranking]:
        whole = self._reasoner(self.encoder.regions(photo, given=given))
        can_tile = given is None and worth_tiling(photo)

        @lru_cache(2)
        def closer(*close_ups: View) -> Reasoner:
            views = [*tile_views(photo.size), *close_ups]
            reasoner = self._reasoner(regions_with(self.encoder, photo, views))
            reasoner.prefers_large = False  # a large one would have shown in the whole photo
            return reasoner

        rankings: list[Ranking] = []
        queries: Iterator[Query] = (
            q for part in batched(phrases, 16) for q in self.read_queries(part)
        )
        if len(phrases) > MANY_PHRASES:
            queries = track(queries, "Finding phrases", len(phrases))
        for query, others in zip(queries, rivals(phrases), strict=True):
            taken = np.array([rankings[other].boxes[0] for other in others]).reshape(-1, 4)
            ranking = self._rank(photo, whole, query, taken)
            if can_tile and not self._is_plain(ranking, query.phrase):
                ranking = self._rank(photo, closer(), query, taken)
                small = ranking.boxes[area(ranking.boxes) < 4 * SMALL_AREA]
                if HINT < ranking.scores[0] < self.threshold and len(small):
                    close_up = closer(view_around(small[0], photo.size))
                    ranking = self._rank(photo, close_up, query, taken)
            rankings.append(ranking)
        return rankings

    def _is_plain(self, ranking: Ranking, phrase: Request) -> bool:
        """Whether the whole photo showed enough. Beside a smallish instance may be smaller ones."""
        found = ranking.boxes[ranking.scores >= self.threshold]
        least = 5 * SMALL_AREA if wants_all(phrase) or phrase.places else SMALL_AREA
        return len(found) > 0 and area(found).min() > least

    def _reasoner(self, regions: Regions) -> Reasoner:
        widths = regions.semantic.shape[1], regions.appearance.shape[1]
        shapes = weight_shapes(len(self.vocabulary), self.settings.rank, *widths)
        stored = {name: weights.shape for name, weights in self.weights.items()}
        if (stored or self.vocabulary) and stored != shapes:
            raise GroundlingError(f"The weights in {self.folder} do not fit its config.json.")
        return Reasoner(regions, self.settings, self.weights, self.vocabulary)

    def _rank(self, photo: Photo, reasoner: Reasoner, query: Query, taken: np.ndarray) -> Ranking:
        regions, found = reasoner.regions, reasoner.shortlist(query)
        boxes = regions.boxes[found.indices]
        found.cues["taken"] = np.where((iou(boxes, taken) > 0.6).any(axis=1), -TAKEN, 0)
        found.cues["crop"] = crop_cue(
            self.encoder, photo, boxes, found.logits, query, self.settings
        )
        if wants_all(query.phrase):
            order, scores = self._every_instance(found, regions, query.phrase.count or 1)
        else:
            order = np.argsort(-found.logits, kind="stable")
            evidence = found.evidence.max()
            if (
                any(place.rank > 1 for place in query.phrase.places)
                and len(query.phrase.places) == 1
            ):
                evidence += found.cues["place"].max()  # there is no fifth of three
            presence = self._chance(evidence)
            logits = self.settings.decisiveness * found.logits[order]
            scores = presence * against_best_rival(logits, boxes[order])
        return Ranking(
            reasoner.boxes(query, found.indices[order]),
            scores,
            candidates=regions.boxes[regions.choosable],
            cues={name: cue[order] for name, cue in found.cues.items()},
            landmarks=[seen._replace(boxes=seen.boxes[order]) for seen in found.landmarks],
        )

    def _every_instance(
        self, found: Shortlist, regions: Regions, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        logits = found.logits
        kept = np.argsort(-logits, kind="stable")
        if regions.choosable.all():
            is_detected = found.cues["detector"] > found.cues["detector"].min() + 2
            kept = np.array(distinct_instances(regions.boxes[found.indices], logits, is_detected))
        # "The dogs on the left" leaves out dogs elsewhere.
        context = np.zeros(len(logits)) + found.cues.get("place", 0) + found.cues.get("relation", 0)
        bar = context[kept[:count]].min() - CONTEXT_SLACK
        evidence = (found.evidence + (context - bar).clip(max=0))[kept]
        # The one that most people would mean comes first, and speaks for the class.
        evidence[0] = evidence.max()
        # Instances in one photo tend to be about equally clear, and parts and look-alikes less so.
        evidence -= BEHIND_THE_BEST * (evidence[0] - evidence)
        order = np.argsort(-evidence, kind="stable")
        return kept[order], self._chance(evidence[order])

    def _chance(self, evidence: np.ndarray) -> np.ndarray:
        return sigmoid(odds(evidence, self.settings))
