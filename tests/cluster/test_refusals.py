import pickle
import socket
import sys
from types import SimpleNamespace

import pytest

from groundling import GroundlingError
from groundling.cluster.connection import connected
from groundling.cluster.work import _pool, _Worker


def cluster_of(*resources):
    return SimpleNamespace(nodes=lambda: [{"Alive": True, "Resources": x} for x in resources])


def test_without_ray_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(GroundlingError, match=r"groundling\[ray\]"), connected("local"):
        pass


def test_there_is_a_model_for_each_group_of_cores_or_gpu(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cpu, cuda = SimpleNamespace(name="openvino"), SimpleNamespace(name="cuda")
    ray = cluster_of({}, {"CPU": 5}, {"CPU": 16, "GPU": 2})
    assert _pool(ray, cpu) == (10, 2, 0)
    assert _pool(ray, cuda) == (2, 8, 1)
    monkeypatch.setenv("OMP_NUM_THREADS", "4,1")
    assert _pool(ray, cpu) == (5, 4, 0)
    with pytest.raises(GroundlingError, match="no GPU"):
        _pool(cluster_of({"CPU": 4}), cuda)


def test_a_worker_that_cannot_see_the_files_says_so(tmp_path):
    worker = _Worker(lambda: sorted, {}, [tmp_path / "photos"])
    row = {"jobs": pickle.dumps([2, 1])}
    assert "Every machine must see" in str(pickle.loads(worker(row)["results"]))
    (tmp_path / "photos").mkdir()
    assert pickle.loads(worker(row)["results"]) == [1, 2]


def test_a_wrong_address_is_refused_at_once():
    pytest.importorskip("ray")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        problems = {f"127.0.0.1:{silent.getsockname()[1]}": "No Ray cluster", "head": "HOST:PORT"}
        for address, problem in problems.items():
            with pytest.raises(GroundlingError, match=problem), connected(address):
                pass
