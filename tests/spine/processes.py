"""Runs Python in a process of its own, as a user's shell would, and watches what it does."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple

# A child inherits ignored signals: SIGHUP under nohup, and SIGINT in a script's background job.
# A test that sent one would wait for ever, so every child starts as it would from a terminal.
RESET_SIGNALS = """
import signal

for stop in signal.Signals:
    if stop.name in ("SIGHUP", "SIGQUIT", "SIGTERM"):
        signal.signal(stop, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)
"""

# The hook refuses every look-up and connection, so nothing can leave even if the code tries.
# It sees Python's sockets; a native library's own would pass unseen.
WATCH = """
import atexit, json, os, signal, sys

def note(kind, value):
    print("\\nWATCHED", json.dumps([kind, value]), file=sys.__stderr__, flush=True)

def watch(event, arguments):
    if event.startswith(("socket.connect", "socket.get", "socket.send")):
        if event != "socket.gethostname":
            note("request", f"{event} {arguments}")
            raise ConnectionRefusedError("this test allows no request")

sys.addaudithook(watch)
atexit.register(lambda: note("modules", [name for name, found in sys.modules.items() if found]))
"""

COMMAND = "from groundling.cli import main; main()"


class Finished(NamedTuple):
    status: int
    stdout: str
    stderr: str
    requests: list[str]
    modules: list[str]


def run_python(code, *arguments, **variables):
    # CI=true makes some libraries silent, which would hide their telemetry, as would the others.
    hiding = ("CI", "NNCF_CI", "TF_BUILD", "JENKINS_URL", "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE")
    environment = {name: value for name, value in os.environ.items() if name not in hiding}
    done = subprocess.run(
        [sys.executable, "-c", RESET_SIGNALS + WATCH + code, *map(str, arguments)],
        env=environment | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        text=True,
        timeout=1200,
    )
    lines = done.stderr.splitlines()
    notes = [json.loads(line[8:]) for line in lines if line.startswith("WATCHED ")]
    return Finished(
        done.returncode,
        done.stdout,
        "\n".join(line for line in lines if line and not line.startswith("WATCHED ")),
        [value for kind, value in notes if kind == "request"],
        [name for kind, value in notes if kind == "modules" for name in value],
    )


def run_command(*arguments, **variables):
    return run_python(COMMAND, *arguments, **variables)


@contextmanager
def running_command(*arguments, **variables):
    """The command while it runs, to send signals to. It is killed at the end of the block."""
    with subprocess.Popen(
        [sys.executable, "-c", RESET_SIGNALS + COMMAND, *map(str, arguments)],
        env=os.environ | {name: str(value) for name, value in variables.items()},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()
