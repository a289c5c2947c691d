"""From evidence about every box to a short list, judged against each other and the landmarks."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from groundling.backbones.cache import Arrays
from groundling.backbones.regions import Regions
from groundling.boxes import iou, suppress_overlaps
from groundling.language import Relation
from groundling.methods.default import evidence as ev
from groundling.methods.default.places import place_cue
from groundling.methods.default.preferences import preference_cues, preferences_for
from groundling.methods.default.query import LOOSE_RELATIONS, Query, stack_queries
from groundling.methods.default.relations import between_fit, pair_fit
from groundling.methods.default.settings import Settings
from groundling.methods.ranking import Sighting, sigmoid, wants_all

SHORTLIST, LANDMARK_SHORTLIST, MAX_INSTANCES = 16, 6, 150
SAME_THING_IOU = 0.55
UNSEEN = -4.0  # the log-odds below which an explanation shows no box for a landmark


@dataclass
class Shortlist:
    """K distinct boxes that could be the answer."""

    indices: np.ndarray  # (K,) into the regions
    evidence: np.ndarray  # (K,) logits that each holds the thing, whichever one is meant
    cues: dict[str, np.ndarray]  # (K,) each
    landmarks: list[Sighting] = field(default_factory=list)

    @property
    def logits(self) -> np.ndarray:
        return ev.total(self.cues)


class Reasoner:
    """Answers queries about one photo's regions."""

    def __init__(
        self, regions: Regions, settings: Settings, weights: Arrays, vocabulary: dict[str, int]
    ) -> None:
        self.regions, self.settings = regions.widened(), settings
        self.weights, self.vocabulary = weights, vocabulary
        self.prefers_large = True
        self.features, self.twins = ev.box_features(self.regions), ev.Twins(regions)

    def shortlist(self, query: Query) -> Shortlist:
        length = MAX_INSTANCES if wants_all(query.phrase) else SHORTLIST
        if not self.regions.choosable.all():
            length = len(self.regions)  # every box that the caller gave is ranked
        found = self._consider(query, length, self.regions.choosable)
        for relation, landmarks in zip(query.phrase.relations, query.landmarks, strict=False):
            if landmarks:
                self._relate(found, relation, landmarks)
                found.cues["relation"] -= self._taken_for(relation, landmarks, query)[found.indices]
        return found

    def _consider(self, query: Query, length: int, allowed: np.ndarray) -> Shortlist:
        """The best boxes by the phrase's own words and places."""
        settings, phrase = self.settings, query.phrase
        cues = self._evidence(query)
        evidence = ev.total(cues) - cues.get("expression", 0)
        # OWL-ViT's logits fall as a text grows, which says nothing of whether the thing is there.
        evidence += (cues["name"] * settings.words / (settings.name or 1) - cues["words"]).clip(0)
        if query.name:
            kind = cues["name"] + cues["detector"] / 2 + cues.get("field", 0)
            shortfall = kind[allowed].max() - kind - settings.kind_margin
            is_alone = phrase.is_request and not wants_all(phrase) and not query.expected
            cues["name"] *= 1 + is_alone * settings.alone
            cues["name"] -= settings.unlike * shortfall.clip(0)
        cues |= preference_cues(self.features, preferences_for(phrase), settings.preferences)
        if phrase.places:
            del cues["centre"]
        if not self.prefers_large or any(place.direction == "small" for place in phrase.places):
            cues["size"] /= 3

        logits, pool = ev.total(cues), np.flatnonzero(allowed)
        pool = pool[np.argsort(-logits[pool], kind="stable")[: length + 200]]
        max_iou = 0.7 if allowed.all() else 1.0
        kept = pool[suppress_overlaps(self.regions.boxes[pool], logits[pool], max_iou, length)]
        found = Shortlist(kept, evidence[kept], {name: cue[kept] for name, cue in cues.items()})
        if phrase.places:
            peers = sigmoid(logits[kept] - logits[kept].max() + settings.peer_margin)
            found.cues["place"] = place_cue(
                phrase.places, self.regions.boxes[kept], peers, settings
            )
        return found

    def _evidence(self, query: Query) -> dict[str, np.ndarray]:
        """Cues (N,), from the backbones and from what was learned."""
        stacked = stack_queries([query])
        cues = ev.evidence(self.features, stacked, self.settings)
        for name, text in ("name", query.subject), ("words", query.description):
            cues[name] = getattr(self.settings, name) * self._owl_logits(text)[0][:, None]
        if (row := self._vocabulary_row(query)) is not None:
            offsets = {part: self.weights[f"names.{part}"][row, None] for part in ev.GAINS}
            cues["field"] = ev.learned(self.features, offsets)
        if self.weights and query.phrase.is_request and not wants_all(query.phrase):
            cues["expression"] = ev.learned(
                self.features, ev.adapted(self.weights, stacked["look"])
            )
        return {name: cue[:, 0] for name, cue in cues.items()}

    def _owl_logits(self, text: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.twins.borrow(ev.owl_logits(self.features, text[None])[:, 0])

    def boxes(self, query: Query, indices: np.ndarray) -> np.ndarray:
        """(K, 4). Where both detectors boxed a thing, the answer lies between the two."""
        boxes = self.regions.boxes[indices]
        if not self.regions.choosable.all():
            return boxes
        twins = self.regions.boxes[self._owl_logits(query.subject)[1][indices]]
        agree = iou(boxes, twins).diagonal() > SAME_THING_IOU
        return boxes + self.settings.blend * agree[:, None].astype(np.float32) * (twins - boxes)

    def _vocabulary_row(self, query: Query) -> int | None:
        """What was learned of ships holds for a "rusty ship", but a hot dog is no dog."""
        words = query.name.split()
        is_class_of_its_own = query.classes.max() == 1
        endings = [" ".join(words[i:]) for i in range(1 if is_class_of_its_own else len(words))]
        return next((self.vocabulary[name] for name in endings if name in self.vocabulary), None)

    def _taken_for(
        self, relation: Relation, landmarks: Sequence[Query], target: Query
    ) -> np.ndarray:
        """(N,) a penalty on boxes that look more like a landmark than like the target.

        The landmark's words are in the text too, so they would draw it towards their own box.
        """

        def likeness(query: Query) -> np.ndarray:
            detected = query.classes[self.regions.label] * self.regions.confidence**2
            return self._owl_logits(query.subject)[0] + self.settings.detector * detected

        others = [
            likeness(mark)
            for mark in landmarks
            # A suit and its wearer share one box, and so do a glass and its wine.
            if mark.name not in ("", target.name) and (relation.kind != "has" or mark.expected == 1)
        ]
        if not others or not target.name:
            return np.zeros(len(self.regions))
        return self.settings.landmark * (np.max(others, axis=0) - likeness(target) - 1).clip(0)

    def _relate(self, found: Shortlist, relation: Relation, landmarks: Sequence[Query]) -> None:
        """Favour the boxes that lie rightly to wherever the landmarks are likely to be."""
        boxes, anywhere = self.regions.boxes, np.ones(len(self.regions), bool)
        lists = [self._consider(landmark, LANDMARK_SHORTLIST, anywhere) for landmark in landmarks]
        spots = [boxes[each.indices] for each in lists]
        chances = [np.exp(each.logits - np.logaddexp.reduce(each.logits)) for each in lists]
        if relation.kind == "between":  # "between the cups" has both ends in one phrase
            triples = between_fit(boxes[found.indices], spots[0], spots[-1])
            triples = triples * chances[0][:, None] * chances[-1] * (2 if len(lists) == 1 else 1)
            support = [triples.sum(axis=2), triples.sum(axis=1)]
        else:
            support = [
                pair_fit(relation.kind, boxes[found.indices], spot) * chance  # (K, L)
                for spot, chance in zip(spots, chances, strict=True)
            ]
        fit = support[0].sum(axis=1).clip(max=1)
        if relation.negated:
            cue = self.settings.negation * np.log(1.05 - fit)
        else:
            is_loose = relation.kind in LOOSE_RELATIONS
            weight = self.settings.contact if is_loose else self.settings.spatial
            cue = weight * np.log(fit + 0.05)
        found.cues["relation"] = found.cues.get("relation", 0) + cue
        for index, landmark in enumerate(landmarks[: len(support)]):
            if ev.odds(lists[index].evidence.max(), self.settings) > UNSEEN:
                likeliest = spots[index][(support[index] + 1e-3 * chances[index]).argmax(axis=1)]
                found.landmarks.append(Sighting(relation.words, landmark.phrase.text, likeliest))
