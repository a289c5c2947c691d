"""A clip's sound as a stream of samples that keeps time with its pictures."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from groundling.media.containers import Packets, decode_packets, open_container

_SLACK = 0.1  # seconds by which sound may run late before silence fills the gap
_LONGEST_GAP = 3600  # seconds; a longer one is a wrong timestamp


def has_sound(path: Path) -> bool:
    """Whether the clip has a sound track that can be decoded."""
    with open_container(path) as container:
        return any(stream.codec_context for stream in container.streams.audio)


def read_sound(path: Path, rate: int, channels: int) -> Iterator[np.ndarray]:
    """(channels, samples) float32 blocks, mono or stereo, from the clip's time 0."""
    import av

    position, resampler, source = 0, None, None
    with open_container(path) as container:
        stream = next(stream for stream in container.streams.audio if stream.codec_context)
        origin = (container.start_time or 0) / 1e6
        for frame in decode_packets(stream, Packets(container, stream)):
            # Sound can start late, have gaps or lose a packet.
            late = 0 if frame.time is None else round((frame.time - origin) * rate) - position
            if _SLACK * rate < late < _LONGEST_GAP * rate:
                for done in range(0, late, rate):
                    yield np.zeros((channels, min(rate, late - done)), np.float32)
                position += late
            # A broadcast can turn from stereo to 5.1, and a resampler takes only one format.
            current = frame.format.name, frame.layout.name, frame.sample_rate
            if resampler is None or current != source:
                layout = "mono" if channels == 1 else "stereo"
                resampler, source = av.AudioResampler("fltp", layout, rate), current
            for part in resampler.resample(frame):
                position += part.samples
                yield np.nan_to_num(part.to_ndarray())  # which a damaged packet can decode to
