"""Nothing is sent anywhere, and a question does not wait for PyTorch."""

import json
import socket

from spine.processes import run_command, run_python

from groundling.backbones.runtime import choose_runtime


def test_the_watch_sees_and_refuses_a_connection():
    with socket.create_server(("127.0.0.1", 0)) as server:
        done = run_python(f"import socket; socket.socket().connect({server.getsockname()})")
    assert len(done.requests) == 1
    assert "allows no request" in done.stderr


def test_find_with_warm_caches_makes_no_request(real_model, photos):
    real_model.encoder.prepare()
    done = run_command("find", photos / "jockey.jpg", "the horse", "--json")
    assert (done.status, done.requests) == (0, [])
    assert json.loads(done.stdout)["text"] == "the horse"
    assert "openvino_telemetry" not in done.modules
    if real_model.encoder.runtime.name == "openvino":
        assert not {"torch", "transformers"} & set(done.modules)


def test_converting_and_quantising_make_no_request(tiny_backbones, tmp_path):
    code = """
from groundling.backbones.checkpoints import Checkpoint
from groundling.backbones.runtime import choose_runtime
from groundling.backbones.sources import family_of

checkpoint = Checkpoint(sys.argv[1])
# Activations are quantised in its image network, and weights in its text network.
family_of(checkpoint, "owl")(checkpoint, choose_runtime("openvino")).prepare()
"""
    # A new home has no file that opts out of telemetry, and OpenVINO takes that for consent.
    done = run_python(code, tiny_backbones["owl"], HOME=tmp_path, GROUNDLING_CACHE=tmp_path)
    assert (done.status, done.stdout, done.requests) == (0, "", []), done.stderr
    assert done.stderr == "Preparing the backbones for this machine. This happens once."
    assert len(list(tmp_path.rglob("*.blob"))) == 2
    assert "nncf" in done.modules or "int" not in choose_runtime("openvino").precision
    assert "openvino_telemetry" not in done.modules
    assert not (tmp_path / "intel").exists()


def test_telemetry_is_off_although_its_libraries_were_imported_first(tmp_path):
    code = """
import huggingface_hub.utils, openvino_telemetry
from openvino_telemetry.backend.backend_ga4 import GA4Backend

sent = []
GA4Backend.send = lambda _, message: sent.append(message)  # in place of its server
telemetry = openvino_telemetry.Telemetry("test", "1", "none", "ga4", enable_opt_in_dialog=False)
if sys.argv[1] == "groundling":
    import groundling
telemetry.send_event("category", "action", "label", force_send=True)
agent = huggingface_hub.utils.build_hf_headers()["user-agent"]
print(telemetry.sender.queue_size + len(sent) > 0, "torch/" in agent)
"""
    plain = {"HOME": tmp_path, "HF_HUB_DISABLE_TELEMETRY": "0"}
    assert run_python(code, "alone", **plain).stdout == "True True\n"
    assert run_python(code, "groundling", **plain).stdout == "False False\n"
