"""Put boxes on words in photos and videos, and learn to from captions alone."""

from groundling.privacy import silence_telemetry

silence_telemetry()
