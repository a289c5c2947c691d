"""Telling a clip that was cut off, as by an unfinished download, from one that is short."""

from pathlib import Path

from groundling.media.containers import open_container, video_stream

# Headers round, and need not count how long the last frame is shown.
SLACK_SECONDS = 0.5
SLACK_FRAMES = 2


def is_truncated(path: Path) -> bool:
    """Whether the file ends inside a packet, or well before the length that its header states."""
    with open_container(path) as container:
        video = video_stream(container, path)
        if video.duration and video.time_base:
            stated = float(video.duration * video.time_base)
        else:
            stated = (container.duration or 0) / 1e6
        start, end, ends_inside_a_packet = 0.0, 0.0, False
        # The sound counts too, since it may outlast the pictures in a whole file.
        for packet in container.demux():
            stamp = packet.dts if packet.pts is None else packet.pts
            if packet.size and stamp is not None and packet.time_base:
                start = min(start, float(stamp * packet.time_base))
                end = max(end, float((stamp + (packet.duration or 0)) * packet.time_base))
                ends_inside_a_packet = packet.is_corrupt
        slack = max(SLACK_SECONDS, SLACK_FRAMES / float(video.average_rate or 1))
    return ends_inside_a_packet or end - start < stated - slack
