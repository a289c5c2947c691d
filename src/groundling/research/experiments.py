"""Trains and scores many runs on a dataset, sharing all the work that they have in common."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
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
from groundling.methods.parts.supplied import Features
from groundling.methods.settings import build_settings
from groundling.model import Model
from groundling.progress import say
from groundling.training.distillation import STUDENT_SEED, distil
from groundling.training.loop import CHECKPOINT_VERSION, fit
from groundling.training.plan import Plan, make_plan
from groundling.training.run import begin, snapshot
from groundling.training.samples import Prepared, gather_items, prepare_samples

RESULT_VERSION = 1
# The settings that bear on what `prepare` makes of a sample. Runs that agree on them share samples.
INPUT_SETTINGS = ("proposals", "hints", "glove", "all_triads", "classes", "min_mentions")

Result = dict[str, Any]  # micro, macro, development, other_half; hits and trials by photo


@dataclass(frozen=True)
class Test:
    """Where a model learns, and where it is scored."""

    training: Path
    data: Path
    split: str | None = None
    training_split: str | None = None


@dataclass(frozen=True)
class Recipe:
    """What is trained."""

    method: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    shuffled: bool = False  # a control: each photo gets the texts of another
    control: str = ""  # no learning: pick the "largest" candidate, or that with the best "hints"


class Lab:
    """Keeps each result in `folder`, and its unfinished work in `workspace`."""

    def __init__(
        self,
        folder: Path,
        workspace: Path,
        encoder: Encoder,
        preset: str | None,
        features_for: Callable[[Path], Features | None],
    ) -> None:
        self.folder, self.workspace, self.encoder, self.preset = folder, workspace, encoder, preset
        self.features_for = cache(features_for)
        self._benchmark, self._true_boxes = cache(read_benchmark), cache(true_candidates)
        self._prepared: dict[str, tuple[Method, Prepared]] = {}

    def result(self, recipe: Recipe, test: Test, truth: bool, seed: int) -> Result:
        """`truth` makes the annotated boxes the candidates, in training and in testing."""
        plan = make_plan(recipe.method, preset=self.preset, settings=recipe.settings)
        kind = method_class(recipe.method)
        settings = asdict(build_settings(kind.settings_type, plan.initial.settings))
        plan = replace(plan, initial=replace(plan.initial, backbones=self.encoder.backbones))
        features = self.features_for(test.training)
        data = digest(
            (test.training, test.training_split, truth, recipe.shuffled, plan.schedule.frames),
            (self.encoder.identity, features and features.folder),
            [settings.get(name) for name in INPUT_SETTINGS],
        )
        # dtmr-kd's teacher is the very run that the table calls dtmr.
        family = kind.loss.__qualname__

        def name(schedule: Schedule) -> str:
            return digest(
                RESULT_VERSION, CHECKPOINT_VERSION, data, family, settings, schedule, seed
            )

        path = self.folder / f"{digest(name(plan.schedule), test, recipe.control)}.json"
        if not path.exists():
            say(f"Running {recipe.method} with seed {seed}, for {test.data.name}.")
            if data not in self._prepared:
                self._prepared[data] = self._prepare(plan, recipe, test, truth, data)
            model = self._train(plan, recipe, *self._prepared[data], seed, name)
            with atomic(path) as draft:
                draft.write_text(json.dumps(self._score(model, recipe, test, truth)))
        return json.loads(path.read_text())

    def _prepare(
        self, plan: Plan, recipe: Recipe, test: Test, truth: bool, name: str
    ) -> tuple[Method, Prepared]:
        features, initial = self.features_for(test.training), plan.initial
        items = gather_items(
            read_dataset(test.training, split=test.training_split, need_files=not features)
        )
        if recipe.shuffled:
            order = np.random.default_rng(0).permutation(len(items))
            items = [replace(x, texts=items[n].texts) for x, n in zip(items, order, strict=True)]
        if features:
            initial = features.adapt(initial, [item.source for item in items])
        method = begin(initial, items, self.encoder, 0)
        given = self._true_boxes(test.training) if truth else None
        samples, skipped, _ = prepare_samples(
            items, method, plan.schedule.frames, self.workspace / name, given, features
        )
        say(f"{len(samples)} samples to learn from; {len(skipped)} left out.")
        return method, samples

    def _train(
        self,
        plan: Plan,
        recipe: Recipe,
        begun: Method,
        samples: Prepared,
        seed: int,
        name: Callable[[Schedule], str],
    ) -> Model:
        """The model that `train` would give. A finished checkpoint makes `fit` return at once."""
        kind, schedule = method_class(recipe.method), plan.schedule
        training, held_out = samples.split(schedule.held_out, seed)

        def fresh(seed: int) -> Method:
            torch.manual_seed(seed)
            method = kind.restore(replace(plan.initial, facts=begun.facts), self.encoder)
            method.load_state_dict(dict(begun.named_buffers()), strict=False)  # word vectors
            return method

        def checkpoint(schedule: Schedule) -> Path:
            return self.workspace / f"{name(schedule)}.safetensors"

        method = fresh(seed)
        if recipe.control == "hints":  # a weight so large that nothing else counts
            method.get_parameter("hint_weight").data.fill_(1e4)
        if not recipe.control:
            first = plan.teacher_schedule if schedule.eta else schedule
            fit(method, training, held_out, first, seed, checkpoint(first))
            if schedule.eta:
                teacher, method = method, fresh(seed + STUDENT_SEED)
                distil(method, teacher, training, held_out, schedule, seed, checkpoint(schedule))
        return Model(snapshot(method, plan.initial), self.encoder)

    def _score(self, model: Model, recipe: Recipe, test: Test, truth: bool) -> Result:
        features = self.features_for(test.data)
        benchmark = self._benchmark(test.data, split=test.split, need_files=not features)
        rank = asker(model, self._true_boxes(test.data) if truth else None, features)
        if recipe.control == "largest":
            rank = _largest(rank)
        report = score(benchmark, rank, resamples=0)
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
