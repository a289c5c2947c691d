"""Switches off the telemetry of every dependency, for this process alone."""

import os
import sys


def silence_telemetry() -> None:
    """Works whether or not OpenVINO, NNCF, the hub client or Ray has been imported yet."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if hub := sys.modules.get("huggingface_hub.constants"):  # it read the variable on import
        hub.HF_HUB_DISABLE_TELEMETRY = True  # type: ignore[attr-defined]
    # OpenVINO reports on import. Like NNCF, it falls back to a stub when this import fails, and
    # that leaves the user's own consent file alone.
    if sys.modules.setdefault("openvino_telemetry", None):  # type: ignore[arg-type]
        # Too late for that. Its own switch is recent, so its one way out is closed as well.
        os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
        from openvino_telemetry.utils.sender import TelemetrySender

        TelemetrySender.send = lambda *_, **__: None
