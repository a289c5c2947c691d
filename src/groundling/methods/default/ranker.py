"""The default method at work. It needs NumPy alone, so a question never waits for PyTorch."""

from collections.abc import Sequence

import numpy as np

from groundling.backbones.encoder import Encoder
from groundling.backbones.regions import Regions
from groundling.backbones.tiles import regions_with, tile_views, view_around, worth_tiling
from groundling.backbones.views import View
from groundling.boxes import area
from groundling.errors import GroundlingError
from groundling.language import Phrase, find_phrases
from groundling.media.photos import Photo
from groundling.methods.default.crops import crop_cue
from groundling.methods.default.evidence import odds, weight_shapes
from groundling.methods.default.instances import distinct_instances
from groundling.methods.default.query import Query, QueryReader
from groundling.methods.default.reasoning import Reasoner, Shortlist
from groundling.methods.default.settings import Settings
from groundling.methods.ranking import Ranking, against_best_rival, sigmoid, wants_all
from groundling.methods.settings import build_settings
from groundling.storage import StoredModel

BEHIND_THE_BEST = 0.4
SMALL_AREA = 0.002  # about one of OWL-ViT's patches, as a share of the photo


class DefaultRanker:
    def __init__(self, stored: StoredModel, encoder: Encoder) -> None:
        self.encoder, self.read_queries = encoder, QueryReader(encoder)
        self.settings = build_settings(Settings, stored.settings)
        self.threshold = self.settings.threshold
        self.weights = stored.weights
        self.vocabulary = {name: row for row, name in enumerate(stored.facts.get("vocabulary", []))}
        self.folder = stored.folder

    def phrases(self, caption: str) -> list[Phrase]:
        return find_phrases(caption)

    def rank(
        self, photo: Photo, phrases: Sequence[Phrase], given: np.ndarray | None
    ) -> list[Ranking]:
        whole = self._reasoner(self.encoder.regions(photo, given=given))
        rankings = []
        for query in self.read_queries(phrases):
            ranking = self._rank(photo, whole, query)
            is_clear = ranking.scores[0] >= self.threshold and area(ranking.boxes[0]) > SMALL_AREA
            if not is_clear and given is None and worth_tiling(photo):
                ranking = self._look_closer(photo, query)
            rankings.append(ranking)
        return rankings

    def _look_closer(self, photo: Photo, query: Query) -> Ranking:
        """Search tile by tile. If that finds only a hint, take a close-up of it."""

        def search(views: list[View]) -> Ranking:
            reasoner = self._reasoner(regions_with(self.encoder, photo, views))
            reasoner.prefers_large = False  # a large one would have shown in the whole photo
            return self._rank(photo, reasoner, query)

        tiles = tile_views(photo.size)
        ranking = search(tiles)
        small = ranking.boxes[area(ranking.boxes) < 4 * SMALL_AREA]
        if ranking.scores[0] >= self.threshold or not len(small):
            return ranking
        return search([*tiles, view_around(small[0], photo.size)])

    def _reasoner(self, regions: Regions) -> Reasoner:
        widths = regions.semantic.shape[1], regions.appearance.shape[1]
        shapes = weight_shapes(len(self.vocabulary), self.settings.rank, *widths)
        if (self.weights or self.vocabulary) and shapes != {
            k: v.shape for k, v in self.weights.items()
        }:
            raise GroundlingError(f"The weights in {self.folder} do not fit its config.json.")
        return Reasoner(regions, self.settings, self.weights, self.vocabulary)

    def _rank(self, photo: Photo, reasoner: Reasoner, query: Query) -> Ranking:
        regions, found = reasoner.regions, reasoner.shortlist(query)
        boxes = regions.boxes[found.indices]
        found.cues["crop"] = crop_cue(
            self.encoder, photo, boxes, found.logits, query, self.settings
        )
        if wants_all(query.phrase):
            order, scores = self._every_instance(found, regions)
        else:
            order = np.argsort(-found.logits, kind="stable")
            presence = self._chance(found.evidence.max())
            scores = presence * against_best_rival(self.settings.decisiveness * found.logits[order])
        return Ranking(
            reasoner.boxes(query, found.indices[order]),
            scores,
            candidates=regions.boxes[regions.choosable],
            cues={name: cue[order] for name, cue in found.cues.items()},
            landmarks=[seen._replace(boxes=seen.boxes[order]) for seen in found.landmarks],
        )

    def _every_instance(self, found: Shortlist, regions: Regions) -> tuple[np.ndarray, np.ndarray]:
        logits = found.logits
        kept = np.argsort(-logits, kind="stable")
        if regions.choosable.all():
            is_detected = found.cues["detector"] > found.cues["detector"].min() + 2
            kept = np.array(distinct_instances(regions.boxes[found.indices], logits, is_detected))
        # "The dogs on the left" leaves out dogs elsewhere.
        context = np.zeros(len(logits)) + found.cues.get("place", 0) + found.cues.get("relation", 0)
        evidence = (found.evidence + (context - context[kept[0]]).clip(max=0))[kept]
        # The one that most people would mean comes first, and speaks for the class.
        evidence[0] = evidence.max()
        # Instances in one photo tend to be about equally clear, and parts and look-alikes less so.
        evidence -= BEHIND_THE_BEST * (evidence[0] - evidence)
        order = np.argsort(-evidence, kind="stable")
        return kept[order], self._chance(evidence[order])

    def _chance(self, evidence: np.ndarray) -> np.ndarray:
        return sigmoid(odds(evidence, self.settings))
