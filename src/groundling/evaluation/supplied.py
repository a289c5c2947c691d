"""Asks a benchmark's questions of a model that reads precomputed features."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from groundling.datasets.truth import Case
from groundling.evaluation.asking import Asker, reading_case, target_phrases
from groundling.evaluation.outcomes import NO_ANSWER, Answer, Rank, UnreadableCase
from groundling.methods.parts.supplied import Features
from groundling.model import Model


def asker(model: Model, given: Mapping[str, np.ndarray] | None, features: Features | None) -> Rank:
    return FeaturesAsker(model, features) if features else Asker(model, given)


class FeaturesAsker:
    """An `evaluation.Rank` for a model that reads precomputed features."""

    def __init__(self, model: Model, features: Features) -> None:
        self.model, self.features = model, features

    def __call__(self, case: Case) -> Sequence[Answer]:
        with reading_case():
            phrases = target_phrases(case.example.text, case.targets)
            frames = self.features.read(case.example.source)
        on_frame = defaultdict(list)
        for index, target in enumerate(case.targets):
            if target.time is None and len(frames.times) > 1:
                raise UnreadableCase('with precomputed features, a box in a clip needs a "time"')
            on_frame[target.time or 0.0].append(index)
        scale = np.tile(case.official_scale, 2) if self.features.in_official_frame else 1
        answers = [NO_ANSWER] * len(case.targets)
        for time, indices in on_frame.items():
            rankings = self.model.rank(frames.at(time), [phrases[index] for index in indices])
            for index, found in zip(indices, rankings, strict=True):
                answers[index] = Answer(found.boxes / scale, found.scores, found.candidates / scale)
        return answers
