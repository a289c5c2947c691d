"""Trains and scores many runs on a dataset, sharing all the work that they have in common."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch

from groundling.backbones.cache import digest
from groundling.backbones.encoder import Encoder
from groundling.boxes import area
from groundling.datasets import read_dataset
from groundling.datasets.truth import Case, read_benchmark, true_candidates
from groundling.evaluation.outcomes import NO_ANSWER, Answer, Rank, as_trials
from groundling.evaluation.rules import RULES
from groundling.evaluation.scoring import score
from groundling.evaluation.supplied import asker
from groundling.files import atomic
from groundling.methods import method_class
from groundling.methods.base import Method, Schedule
from groundling.methods.parts.supplied import open_features
from groundling.methods.settings import build_settings
from groundling.model import Model
from groundling.progress import say
from groundling.research.setups import Setup
from groundling.training.distillation import STUDENT_SEED, distil
from groundling.training.loop import CHECKPOINT_VERSION, fit
from groundling.training.plan import TrainingPlan, make_plan
from groundling.training.run import begin, snapshot
from groundling.training.samples import Prepared, gather_items, prepare_samples

RESULT_VERSION = 2
# The settings that bear on what `prepare` makes of a sample. Runs that agree on them share samples.
INPUT_SETTINGS = ("proposals", "hints", "glove", "all_triads", "classes", "min_mentions")

Result = dict[str, Any]  # micro, macro, development, other_half; hits and trials by photo


@dataclass(frozen=True)
class Recipe:
    """What is trained."""

    method: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    shuffled: bool = False  # a control: each photo gets the texts of another
    control: str = ""  # no learning: pick the "largest" candidate, or that with the best "hints"


class Lab:
    """Keeps each result under `folder`, so that no run is ever repeated."""

    def __init__(
        self,
        folder: Path,
        encoder: Encoder,
        preset: str | None = None,
        features: str | PathLike | None = None,
    ) -> None:
        self.runs, self.workspace = folder / "runs", folder / ".reproducing"
        self.encoder, self.preset = encoder, preset
        self._features = cache(lambda data: open_features(features, data) if features else None)
        self._benchmark, self._true_boxes = cache(read_benchmark), cache(true_candidates)
        self._prepared: dict[str, tuple[Method, Prepared]] = {}

    def results(self, recipe: Recipe, setup: Setup, seeds: int) -> list[Result]:
        """One for each seed; or just one, for a control that learns nothing."""
        plan = make_plan(recipe.method, preset=self.preset, settings=recipe.settings)
        plan = replace(plan, initial=replace(plan.initial, backbones=self.encoder.backbones))
        kind, features = method_class(recipe.method), self._features(setup.training)
        settings = asdict(build_settings(kind.settings_type, plan.initial.settings))
        samples_key = digest(
            (setup.training, setup.training_split, setup.true_candidates, recipe.shuffled),
            (self.encoder.identity, features and features.folder, plan.schedule.frames),
            [settings.get(name) for name in INPUT_SETTINGS],
        )
        # dtmr-kd's teacher is the very run that a table calls dtmr, so they share checkpoints.
        key = digest(CHECKPOINT_VERSION, samples_key, recipe.method.removesuffix("-kd"), settings)
        results = []
        for seed in range(1 if recipe.control else seeds):
            name = digest(RESULT_VERSION, key, plan.schedule, seed, setup, recipe.control)
            if not (path := self.runs / f"{name}.json").exists():
                say(f"Running {recipe.method} with seed {seed}, for {setup.test.name}.")
                if samples_key not in self._prepared:
                    self._prepared[samples_key] = self._prepare(plan, recipe, setup, samples_key)
                model = self._train(plan, recipe, *self._prepared[samples_key], seed, key)
                with atomic(path) as draft:
                    draft.write_text(json.dumps(self._score(model, recipe, setup)))
            results.append(json.loads(path.read_text()))
        return results

    def _prepare(
        self, plan: TrainingPlan, recipe: Recipe, setup: Setup, key: str
    ) -> tuple[Method, Prepared]:
        """The method that has gathered the texts' words, and the samples that it makes."""
        features, initial = self._features(setup.training), plan.initial
        dataset = read_dataset(setup.training, split=setup.training_split, need_files=not features)
        items = gather_items(dataset)
        if recipe.shuffled:
            order = np.random.default_rng(0).permutation(len(items))
            items = [replace(x, texts=items[n].texts) for x, n in zip(items, order, strict=True)]
        if features:
            initial = features.adapt(initial, [item.source for item in items])
        method = begin(initial, items, self.encoder, 0)
        given = self._true_boxes(setup.training) if setup.true_candidates else None
        samples, skipped, _ = prepare_samples(
            items, method, plan.schedule.frames, self.workspace / key, given, features
        )
        say(f"{len(samples)} samples to learn from; {len(skipped)} left out.")
        return method, samples

    def _train(
        self,
        plan: TrainingPlan,
        recipe: Recipe,
        begun: Method,
        samples: Prepared,
        seed: int,
        key: str,
    ) -> Model:
        """The model that `train` would give. A finished checkpoint makes `fit` return at once."""
        kind, schedule = method_class(recipe.method), plan.schedule
        training, held_out = samples.split(schedule.held_out, seed)

        def untrained(seed: int) -> Method:
            torch.manual_seed(seed)
            method = kind.restore(replace(plan.initial, facts=begun.facts), self.encoder)
            method.load_state_dict(dict(begun.named_buffers()), strict=False)  # word vectors
            return method

        def checkpoint(schedule: Schedule) -> Path:
            return self.workspace / f"{digest(key, schedule, seed)}.safetensors"

        method = untrained(seed)
        if recipe.control == "hints":  # a weight so large that nothing else counts
            method.get_parameter("hint_weight").data.fill_(1e4)
        if not recipe.control:
            first = plan.teacher_schedule if schedule.eta else schedule
            fit(method, training, held_out, first, seed, checkpoint(first))
            if schedule.eta:
                teacher, method = method, untrained(seed + STUDENT_SEED)
                distil(method, teacher, training, held_out, schedule, seed, checkpoint(schedule))
        return Model(snapshot(method, plan.initial), self.encoder)

    def _score(self, model: Model, recipe: Recipe, setup: Setup) -> Result:
        features = self._features(setup.test)
        benchmark = self._benchmark(setup.test, split=setup.test_split, need_files=not features)
        given = self._true_boxes(setup.test) if setup.true_candidates else None
        rank = asker(model, given, features)
        report = score(
            benchmark, _largest(rank) if recipe.control == "largest" else rank, resamples=0
        )
        trials = as_trials(report.outcomes, RULES[benchmark.protocol])
        return {
            "micro": report.accuracy,
            "macro": report.overall and report.overall.macro,
            "development": report.development and report.development.accuracy,
            "other_half": report.other_half and report.other_half.accuracy,
            "candidate_recall": report.overall and report.overall.candidate_recall,
            "coverage": report.coverage,
            "hits": Counter(trial.image for trial in trials if trial.hit),
            "trials": Counter(trial.image for trial in trials),
        }


def _largest(rank: Rank) -> Rank:
    def pick(candidates: np.ndarray | None) -> Answer:
        if candidates is None or not len(candidates):
            return NO_ANSWER
        return Answer(candidates[area(candidates).argmax(), None], np.ones(1), candidates)

    def answer(case: Case) -> Sequence[Answer]:
        return [pick(found.candidates) for found in rank(case)]

    return answer
