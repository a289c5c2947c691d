"""Real Ray on loopback, in processes that these tests start and end."""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch
from labelling.painted import contents, write_table
from PIL import Image

import groundling

pytest.importorskip("ray")

PHOTOS = 96

TRAIN_BOTH_WAYS = """
import os, sys
from unittest.mock import patch
import groundling

table, start, address, folder = sys.argv[1:]
options = {"start": start, "runtime": "torch", "settings": {"epochs": 2}}
os.environ["GROUNDLING_FEATURES"] = f"{folder}/own"
groundling.train(table, f"{folder}/local", **options)
os.environ["GROUNDLING_FEATURES"] = f"{folder}/shared"
with patch("groundling.backbones.source.Source.see", side_effect=AssertionError("not cached")):
    groundling.train(table, f"{folder}/ray", ray=address, **options)
"""


@pytest.fixture(scope="module")
def environment(features_folder):
    # Not pytest's folder, whose path is too long for Ray's sockets.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        yield os.environ | {
            "RAY_TMPDIR": folder,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_USAGE_STATS_ENABLED": "1",  # groundling must be the one that turns it off
            "RAY_worker_niceness": "0",  # or a busy machine starves the workers
            "OMP_NUM_THREADS": "1",
            "PYTHONPATH": str(Path(__file__).parent / "guard"),
            "GUARD_LOG": f"{folder}/guard.log",
        }


@contextmanager
def python(environment, *arguments, **options):
    """A process, which is ended afterwards with all that it started."""
    process = psutil.Popen([sys.executable, *map(str, arguments)], env=environment, **options)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()


def wait_until(condition, process):
    deadline = time.monotonic() + 600
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def paused(process):
    """Keeps a run from ending while it is looked at."""
    process.suspend()
    yield
    process.resume()


def descendants(process, named=""):
    found = []
    for child in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            found += [child] * (named in " ".join(child.cmdline()))
    return found


def assert_private(environment, *roots):
    listening = []
    for process in [*roots, *(child for root in roots for child in descendants(root))]:
        with suppress(psutil.NoSuchProcess):
            sockets = psutil.Process(process.pid).net_connections()
            listening += [each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN]
    assert listening and all(ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in listening)
    log = Path(environment["GUARD_LOG"]).read_text().splitlines()
    assert not [line for line in log if line.startswith("called") or "dashboard.py" in line]
    of_ray = [line for line in log if line.startswith("usage") and "/ray/" in line]
    assert of_ray and all(line.startswith("usage reports 0") for line in of_ray)


@pytest.fixture(scope="module")
def cluster(environment):
    """The address, and the two nodes, of one core each."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    @contextmanager
    def node(*options):
        common = ["--block", "--num-cpus=1", "--num-gpus=0", "--object-store-memory=100000000"]
        ports = ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]
        command = ["-u", "-m", "groundling.cluster", "start", *common, *ports, *options]
        with python(environment, *command, stdout=subprocess.PIPE, text=True) as process:
            assert any("Ray runtime started" in line for line in process.stdout)
            yield process

    address = f"127.0.0.1:{port}"
    with node("--head", f"--port={port}") as head, node(f"--address={address}") as second:
        yield address, [head, second]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for n, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (PHOTOS, 6, 8, 3), "u1")):
        Image.fromarray(pixels).resize((160, 120)).save(folder / f"{n}.png")
    (folder / "3.png").write_bytes(b"corrupt")
    captions = ["two ships", "a dog near a ship", "a red car"]
    return write_table(folder / "all.csv", [(f"{n}.png", captions[n % 3]) for n in range(PHOTOS)])


@pytest.fixture(scope="module")
def labelling(environment, table, tiny_model_folder):
    def start(out, *options, **variables):
        model = "--model", tiny_model_folder, "--runtime", "torch"
        command = "-m", "groundling", "label", table, "--out", out, *model, *options
        return python(environment | variables, *command)

    return start


@pytest.fixture(scope="module")
def local_labels(table, tiny_model_folder, tmp_path_factory):
    out, threads = tmp_path_factory.mktemp("local"), torch.get_num_threads()
    torch.set_num_threads(1)  # as in the workers, so that the sums agree to the last digit
    try:
        groundling.label(table, out, model=tiny_model_folder, runtime="torch")
    finally:
        torch.set_num_threads(threads)
    assert len(json.loads((out / "annotations.json").read_text())["annotations"]) > PHOTOS / 2
    return contents(out)


def answers(out):
    return len(list(out.glob(".groundling/pictures/*/*")))


def test_local_ray_gives_the_same_labels_and_stays_on_loopback(
    labelling, local_labels, environment, tmp_path
):
    # One worker is enough here, and each takes many seconds to import PyTorch.
    with labelling(tmp_path, "--ray", "local", RAY_OVERRIDE_RESOURCES='{"CPU": 1}') as run:
        wait_until(lambda: answers(tmp_path), run)
        with paused(run):
            assert_private(environment, run)
        assert run.wait() == 0
    assert contents(tmp_path) == local_labels


def test_two_nodes_give_the_same_labels_though_a_worker_is_killed(
    labelling, local_labels, cluster, environment, tmp_path
):
    address, nodes = cluster
    with labelling(tmp_path, "--ray", address) as run:
        wait_until(lambda: answers(tmp_path), run)
        with paused(run):
            wait_until(lambda: all(descendants(node, "ray::MapWorker") for node in nodes), run)
            descendants(nodes[1], "ray::MapWorker")[0].kill()
            assert answers(tmp_path) < PHOTOS
            assert_private(environment, run, *nodes)
        assert run.wait() == 0
    assert contents(tmp_path) == local_labels


def test_training_on_a_clusters_features_gives_the_same_weights(
    cluster, environment, table, tiny_model_folder, tmp_path
):
    few = table.with_name("few.csv")
    few.write_text("\n".join(table.read_text().splitlines()[:25]))
    with python(
        environment, "-c", TRAIN_BOTH_WAYS, few, tiny_model_folder, cluster[0], tmp_path
    ) as run:
        assert run.wait() == 0
    local, ray = (tmp_path / name / "model.safetensors" for name in ("local", "ray"))
    assert local.read_bytes() == ray.read_bytes() != (tiny_model_folder / ray.name).read_bytes()
