"""True boxes, for evaluation and for the protocols that ask for them by name."""

from groundling.datasets.truth.benchmark import Benchmark, Case, Target
from groundling.datasets.truth.reading import read_benchmark, true_candidates

__all__ = ["Benchmark", "Case", "Target", "read_benchmark", "true_candidates"]
