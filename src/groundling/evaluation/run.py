"""One evaluation, from a dataset's path to a report and its files."""

from copy import copy
from dataclasses import asdict, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from groundling.backbones.cache import FeatureCache
from groundling.backbones.roles import BackboneNames
from groundling.datasets.truth import Benchmark, read_benchmark, true_candidates
from groundling.errors import GroundlingError
from groundling.evaluation.asking import Asker
from groundling.evaluation.detection import classes_are_queries
from groundling.evaluation.masks import judge_mask
from groundling.evaluation.outcomes import Rank, as_trials
from groundling.evaluation.outputs import (
    SUBMISSION_NAMES,
    is_output,
    write_predictions,
    write_submission,
)
from groundling.evaluation.pictures import draw_cases
from groundling.evaluation.report import Report
from groundling.evaluation.rules import RULES
from groundling.evaluation.scoring import score
from groundling.evaluation.whole_answers import lists_all_that_fits
from groundling.files import check_replaceable
from groundling.media.clips import is_clip
from groundling.model import Model, load
from groundling.storage import SHIPPED


def evaluate(
    data: str | PathLike,
    model: Model | str | PathLike | None = None,
    *,
    effort: str | None = None,
    candidates: str = "detected",
    features: str | PathLike | None = None,
    split: str | None = None,
    predictions: str | PathLike | None = None,
    draw: str | PathLike | None = None,
    submission: str | PathLike | None = None,
    mean_ap: bool = True,
    whole_answers: bool | None = None,
    masks: bool = True,
    text_column: str | None = None,
    file_column: str | None = None,
    backbones: BackboneNames | None = None,
    runtime: str | None = None,
) -> Report:
    """Score a model, or else the shipped one, against a dataset's true boxes.

    `candidates="truth"` has it choose among each photo's annotated boxes. `predictions` and
    `submission` name files to write, and `draw` a folder for pictures. `mean_ap=False` saves the
    time that mAP takes on a detection set. `features` is a folder of precomputed proposals and
    features, for a model that learned from such. `whole_answers` says whether to score all the
    matches at the default threshold too; left out, they are where the truth lists all that fits.
    `masks=False` saves the time that masks take, where the truth has `polygons`.
    """
    if candidates not in ("detected", "truth"):
        raise GroundlingError(f"The candidates are 'detected' or 'truth', not {candidates!r}.")
    if features is not None and (candidates == "truth" or draw is not None):
        raise GroundlingError("Precomputed features bring their own candidates, and no pictures.")
    benchmark = read_benchmark(
        data,
        split=split,
        text_column=text_column,
        file_column=file_column,
        need_files=features is None,
    )
    can_find = candidates == "detected" and features is None and _only_photos(benchmark)
    if whole_answers is None:
        whole_answers = can_find and lists_all_that_fits(benchmark)
    elif whole_answers and not can_find:
        raise GroundlingError("Whole answers are scored on photos, with detected candidates.")
    if not (benchmark.has_truth or whole_answers) and predictions is None and submission is None:
        raise GroundlingError(
            f"{data} has no true boxes in this split. Use --submission or --predictions."
        )
    _check_outputs(benchmark, predictions, submission)
    if draw is not None and Path(draw).is_file():
        raise GroundlingError(f"{draw} is a file. The pictures need a folder.")
    given = true_candidates(data, benchmark.split) if candidates == "truth" else None
    model = _with_feature_cache(model, effort, backbones, runtime)

    asker = Asker(model, given, every_frame=submission is not None or not benchmark.has_truth)
    rank: Rank = asker
    if features is not None:  # these import PyTorch
        from groundling.evaluation.supplied import FeaturesAsker
        from groundling.methods.parts.supplied import open_features

        if not model.stored.facts.get("supplied_features"):
            raise GroundlingError("This model needs pixels, not precomputed features.")
        rank, candidates = FeaturesAsker(model, open_features(features, data)), "supplied"
    report = score(
        benchmark,
        rank,
        prefetch=asker.prefetch if features is None else None,
        find=asker.find if whole_answers else None,
        judge_mask=partial(judge_mask, model) if masks and features is None else None,
        candidates=candidates,
        mean_ap=mean_ap and classes_are_queries(benchmark),
    )
    stored = model.stored
    report = replace(report, method=stored.method, model=_about(model), training=stored.training)
    if predictions is not None:
        write_predictions(report.outcomes, Path(predictions))
    if submission is not None:
        write_submission(report, Path(submission))
    if draw is not None:
        draw_cases(as_trials(report.outcomes, RULES[benchmark.protocol]), Path(draw))
    return report


def _only_photos(benchmark: Benchmark) -> bool:
    return not any(is_clip(case.example.source.path) for case in benchmark.cases)


def _check_outputs(
    benchmark: Benchmark, predictions: str | PathLike | None, submission: str | PathLike | None
) -> None:
    """A mistake shows before the long work."""
    if submission is not None and benchmark.protocol not in SUBMISSION_NAMES:
        raise GroundlingError(
            "Only YouCook2-BB and ActivityNet-Entities have a submission file. "
            "Use --predictions for this dataset."
        )
    for name in (predictions, submission):
        if name is not None:
            check_replaceable(Path(name), is_output)


def _with_feature_cache(
    model: Model | str | PathLike | None,
    effort: str | None,
    backbones: BackboneNames | None,
    runtime: str | None,
) -> Model:
    if not isinstance(model, Model):
        return load(
            model,
            effort=effort or "normal",
            backbones=backbones,
            runtime=runtime,
            cache_features=True,
        )
    if backbones or runtime:
        raise GroundlingError("A loaded model has its backbones and runtime. Give them to `load`.")
    if model.encoder.cache is not None and effort in (None, model.effort):
        return model
    encoder = copy(model.encoder)  # shares the loaded networks, and leaves the caller's as it was
    encoder.cache = encoder.cache or FeatureCache()
    return Model(model.stored, encoder, effort or model.effort)


def _about(model: Model) -> dict[str, Any]:
    folder, checkpoints = model.stored.folder, asdict(model.stored.backbones)
    name = folder.resolve().name if folder else "untrained"
    return {
        "name": "shipped" if folder == SHIPPED else name,
        "effort": model.effort,
        "threshold": model.threshold,
        "precision": model.encoder.runtime.precision,
        "backbones": {role: found and found["name"] for role, found in checkpoints.items()},
    }
