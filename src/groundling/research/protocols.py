"""`train` with its research options. True boxes reach training through this file alone."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from groundling.datasets.label_files import boxes_to_train_on
from groundling.errors import GroundlingError
from groundling.methods import method_class
from groundling.methods.parts.regions import RegionMethod
from groundling.methods.parts.supplied import Features, open_features
from groundling.model import Model
from groundling.progress import say
from groundling.training import run
from groundling.training.plan import Protocol


def train(
    data: str | PathLike,
    out: str | PathLike,
    *,
    boxes: str | PathLike | None = None,
    method: str = "default",
    candidates: str | Mapping[str, np.ndarray] | None = "detected",
    choose_by_accuracy: str | PathLike | None = None,
    features: str | PathLike | None = None,
    split: str | None = None,
    **options: Any,
) -> Model:
    """Learn from photos or clips and their texts, write the model to `out`, and return it.

    `boxes` is a reviewed labelling run, a manifest with `truth`, or COCO, YOLO or VOC labels. With
    it, `data` needs no captions.

    `options` are those of `groundling.training.run.train`: start, teacher, preset, settings, seed,
    text_column, file_column, backbones, runtime and ray. After a kill, the same call goes on where
    it stopped.

    The model's record names each of these, which are for research. `candidates="truth"` learns
    among each photo's annotated boxes. `choose_by_accuracy` names data whose true boxes pick the
    checkpoint. `features` is a folder of precomputed proposals and features.
    """
    name = candidates if isinstance(candidates, str) else None
    if name not in (None, "detected", "truth"):
        raise GroundlingError(f"The candidates are 'detected' or 'truth', not {name!r}.")
    given = None if isinstance(candidates, str) else candidates
    supplied = None
    if features is not None:
        if not issubclass(method_class(method), RegionMethod):
            raise GroundlingError(f"The method {method} needs pixels, not precomputed features.")
        if name == "truth" or given is not None or options.get("ray"):
            raise GroundlingError("Precomputed features need no other candidates, and no cluster.")
        name, supplied = "supplied", open_features(features, data)
    if name == "truth":
        # Imported only when asked for: no other run so much as loads the readers of true boxes.
        from groundling.datasets.truth import true_candidates

        given = true_candidates(data, split)

    protocol = Protocol(name, features=supplied)
    if choose_by_accuracy is not None:
        protocol = _by_accuracy(protocol, choose_by_accuracy, given, supplied)
    texts: str | PathLike | None = data
    if boxes is not None:
        from groundling.labelling.boxed import has_captions, read_boxes

        options["boxed"] = read_boxes(boxes, data, split, options.get("classes"))
        columns = options.get("text_column") or options.get("file_column")
        texts = data if columns or has_captions(data) else None
    elif name == "detected" and (unused := boxes_to_train_on(Path(data))):
        say(f"{unused} holds boxes, which are not used. To learn from them, add --boxes {unused}")
    return run.train(
        texts, out, method=method, split=split, candidates=given, protocol=protocol, **options
    )


def _by_accuracy(
    protocol: Protocol,
    data: str | PathLike,
    given: Mapping[str, np.ndarray] | None,
    features: Features | None,
) -> Protocol:
    from groundling.datasets.truth import read_benchmark, true_candidates
    from groundling.evaluation.scoring import score
    from groundling.evaluation.supplied import asker

    benchmark = read_benchmark(data, need_files=features is None)
    if not benchmark.has_truth:
        raise GroundlingError(f"{data} has no true boxes to choose an epoch by.")
    if protocol.candidates == "truth":
        given = true_candidates(data, benchmark.split)

    def accuracy(model: Model) -> float:
        return score(benchmark, asker(model, given, features), resamples=0).accuracy or 0.0

    name = f"box accuracy on {benchmark.name} ({benchmark.split or 'all of the file'})"
    return replace(protocol, accuracy=accuracy, chosen_by=name)
