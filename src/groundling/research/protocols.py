"""The papers' ways to train: among true boxes, on supplied features, or choosing by accuracy."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike

import numpy as np

from groundling.datasets.truth import read_benchmark, true_candidates
from groundling.errors import GroundlingError
from groundling.evaluation.scoring import score
from groundling.evaluation.supplied import asker
from groundling.methods import method_class
from groundling.methods.parts.regions import RegionMethod
from groundling.methods.parts.supplied import open_features
from groundling.model import Model
from groundling.training.plan import Protocol

Given = Mapping[str, np.ndarray] | None  # each file's candidates, as (N, 4) xyxy pixels


def make_protocol(
    data: str | PathLike,
    split: str | None,
    method: str,
    candidates: str | Given,
    choose_by_accuracy: str | PathLike | None,
    features: str | PathLike | None,
) -> tuple[Protocol, Given]:
    """What these options of `groundling.train` come to, and the candidates that they give."""
    name, given = (candidates, None) if isinstance(candidates, str) else (None, candidates)
    if name not in (None, "detected", "truth"):
        raise GroundlingError(f"The candidates are 'detected' or 'truth', not {name!r}.")
    protocol = Protocol(name)
    if features is not None:
        if not issubclass(method_class(method), RegionMethod):
            raise GroundlingError(f"The method {method} needs pixels, not precomputed features.")
        if name == "truth" or given is not None:
            raise GroundlingError("Precomputed features need no other candidates.")
        protocol = Protocol("supplied", features=open_features(features, data))
    if name == "truth":
        given = true_candidates(data, split)
    if choose_by_accuracy is not None:
        protocol = _by_accuracy(protocol, choose_by_accuracy, given)
    return protocol, given


def _by_accuracy(protocol: Protocol, data: str | PathLike, given: Given) -> Protocol:
    benchmark = read_benchmark(data, need_files=protocol.features is None)
    if not benchmark.has_truth:
        raise GroundlingError(f"{data} has no true boxes to choose an epoch by.")
    if protocol.candidates == "truth":
        given = true_candidates(data, benchmark.split)

    def accuracy(model: Model) -> float:
        return score(benchmark, asker(model, given, protocol.features), resamples=0).accuracy or 0.0

    name = f"box accuracy on {benchmark.name} ({benchmark.split or 'all of the file'})"
    return replace(protocol, accuracy=accuracy, chosen_by=name)
