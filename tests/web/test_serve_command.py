import re
import signal
import sys

import httpx2
import pytest
from spine.processes import running_command

from groundling.cli import main
from groundling.web.server import listen


def refusal(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["groundling", "serve", *map(str, arguments)])
    with pytest.raises(SystemExit) as stop:
        main()
    (line,) = stop.value.code.splitlines()
    return line


@pytest.mark.parametrize("package", ["starlette", "uvicorn", "python_multipart"])
def test_a_missing_extra_is_named(monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    assert "groundling[web]" in refusal(monkeypatch, "--port", 0)


def test_it_binds_to_loopback_and_names_a_busy_port(monkeypatch):
    with listen(0) as taken:
        host, port = taken.getsockname()
        assert host == "127.0.0.1"
        assert f"port {port}: it is in use" in refusal(monkeypatch, "--port", port)


def test_a_folder_without_a_run_is_named(monkeypatch, tiny_model_folder, tmp_path):
    model = ["--model", tiny_model_folder, "--runtime", "torch"]
    assert str(tmp_path) in refusal(monkeypatch, "--port", 0, "--run", tmp_path, *model)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_it_serves_until_it_is_stopped_and_leaves_no_upload(
    tiny_model_folder, tiny_model, jockey, sliding_square, tmp_path, stop
):
    command = ["serve", "--port", 0, "--model", tiny_model_folder, "--runtime", "torch"]
    fields, clip = {"text": "the man", "threshold": 0}, sliding_square(frames=3000)
    (expected,) = tiny_model.find(jockey, **fields)

    with running_command(*command, TMPDIR=tmp_path) as server:
        announcement = next(line for line in server.stderr if "The page is at" in line)
        link, address = re.search(r"(http://\S+)/\?token=\S+", announcement).group(0, 1)
        with httpx2.Client(base_url=address, trust_env=False, timeout=120) as client:
            assert client.get(link, follow_redirects=True).status_code == 200
            answer = client.post("/api/find", files={"photo": jockey}, data=fields).json()
            assert answer["matches"][0]["box"] == pytest.approx(expected.box, abs=0.1)
            with client.stream("POST", "/api/track", files={"clip": clip}, data=fields):
                assert list(tmp_path.glob("groundling-*/clip"))
                server.send_signal(signal.Signals[stop])
                assert "Traceback" not in server.communicate(timeout=120)[1]
    assert not list(tmp_path.glob("groundling-*"))
