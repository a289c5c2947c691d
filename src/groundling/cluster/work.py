"""A stream of jobs through a pool of Ray Data's actors, each of which loads a model once."""

import os
import pickle
import socket
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from groundling.backbones.cache import FeatureCache
from groundling.backbones.processor import threads_asked
from groundling.backbones.runtime import Runtime
from groundling.cluster.connection import connected
from groundling.errors import GroundlingError
from groundling.streams import batched

Job = TypeVar("Job")
Result = TypeVar("Result")
Loader = Callable[[], Callable[[list[Job]], Iterable[Result]]]

CORES_A_MODEL = 2  # unless OMP_NUM_THREADS says otherwise
JOBS_A_TASK = 32  # the most that a dying worker loses
JOBS_A_ROUND = 200_000  # the most that the driver holds


def run_on_ray(
    load: Loader[Job, Result],
    jobs: Iterable[Job],
    total: int,
    runtime: Runtime,
    address: str,
    shared: Sequence[Path],
) -> Iterator[Result]:
    """The results of `load()(jobs)`, in any order. Ray gives a dead worker's jobs to another.

    `shared` are paths that every machine must be able to see.
    """
    with connected(address) as ray:
        workers, cores, gpus = _pool(ray, runtime)
        environment = {
            "OMP_NUM_THREADS": str(cores),
            "GROUNDLING_FEATURES": str(FeatureCache().folder.absolute()),
        }
        size = min(max(total // (4 * workers), runtime.batch_size), JOBS_A_TASK)
        # Rows are pickled, so that Arrow has no say in their types.
        rows = ({"jobs": pickle.dumps(task)} for task in batched(jobs, size))
        for tasks in batched(rows, JOBS_A_ROUND // size):
            dataset = ray.data.from_items(tasks, override_num_blocks=len(tasks))
            dataset.context.enable_progress_bars = False
            most = min(workers, len(tasks))
            done = dataset.map(
                _Worker,
                fn_constructor_args=(load, environment, shared),
                compute=ray.data.ActorPoolStrategy(min_size=1, max_size=most, initial_size=most),
                num_cpus=cores,
                num_gpus=gpus,
            )
            for row in done.iter_rows():
                results = pickle.loads(row["results"])
                if isinstance(results, Exception):
                    raise results
                yield from results


def _pool(ray: ModuleType, runtime: Runtime) -> tuple[int, int, int]:
    """The number of workers, and each one's cores and GPUs."""
    gpus = int(runtime.name == "cuda")
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    nodes = [node for node in nodes if node.get("CPU", 0) >= 1 and node.get("GPU", 0) >= gpus]
    if not nodes:
        raise GroundlingError(f"The Ray cluster has no {'GPU' if gpus else 'CPU'} to work with.")
    if gpus:
        cores = max(min(int(node["CPU"] // node["GPU"]) for node in nodes), 1)
        return sum(int(node["GPU"]) for node in nodes), cores, 1
    wanted = threads_asked() or CORES_A_MODEL
    cores = min(wanted, *(int(node["CPU"]) for node in nodes))
    return sum(int(node["CPU"] // cores) for node in nodes), cores, 0


class _Worker:
    def __init__(self, load: Loader, environment: dict[str, str], shared: Sequence[Path]) -> None:
        os.environ.update(environment)
        self.load, self.shared = load, shared
        self.work: Callable[[list], Iterable] | None = None

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        """A user's mistake or a full disk comes back as a value, free of Ray's long traceback."""
        try:
            self.work = self.work or self._start()
            return {"results": pickle.dumps(list(self.work(pickle.loads(row["jobs"]))))}
        except (GroundlingError, OSError) as error:
            problem = GroundlingError(f"On {socket.gethostname()}: {error}")
            return {"results": pickle.dumps(problem)}

    def _start(self) -> Callable[[list], Iterable]:
        for path in self.shared:
            if not path.exists():
                raise GroundlingError(f"there is no {path}. Every machine must see the same files.")
        return self.load()
