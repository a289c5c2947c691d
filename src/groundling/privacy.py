"""Switches off the telemetry of every dependency, for this process alone."""

import os
import sys


def silence_telemetry() -> None:
    """Call before importing OpenVINO, NNCF, the hub client, Ray or Gradio."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # OpenVINO reports on import and has no switch of its own. Like NNCF, it falls back to a stub
    # when this import fails, and that leaves the user's own consent file alone.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
