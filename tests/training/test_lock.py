from concurrent.futures import ThreadPoolExecutor

import pytest

import groundling
from groundling.training import run


def test_a_second_run_on_one_folder_is_refused(tmp_path, captions, tiny, monkeypatch):
    def start_another(*given, **named):
        with ThreadPoolExecutor() as pool:
            second = pool.submit(groundling.train, captions, tmp_path / "x/../model", **tiny)
        with pytest.raises(groundling.GroundlingError, match="Another run is training"):
            second.result()
        raise KeyboardInterrupt

    monkeypatch.setattr(run, "read_dataset", start_another)
    for _ in range(2):  # an interrupted run does not keep the next one out
        with pytest.raises(KeyboardInterrupt):
            groundling.train(captions, tmp_path / "model", **tiny)
    assert list(tmp_path.iterdir()) == []
