"""Opening clips with PyAV, and what can be learned about them without decoding."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from groundling.errors import GroundlingError
from groundling.media.pixel_formats import MAX_PIXELS

if TYPE_CHECKING:
    from av import VideoStream
    from av.container import InputContainer

# FFmpeg goes by content, and some of its formats are playlists that open other files and URLs.
_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,asf,flv,ogg,gif",
    "protocol_whitelist": "file",
    "max_pixels": str(MAX_PIXELS),
}


@contextmanager
def open_container(path: Path) -> Iterator["InputContainer"]:
    """Open a clip. FFmpeg's failures inside the block become one line that names the file."""
    import av

    if not path.is_file():
        cause = "it is a folder" if path.is_dir() else "no such file"
        raise GroundlingError(f"Cannot read {path}: {cause}.")
    # Before version 19, PyAV by default refuses a clip whose title is not UTF-8.
    lenient: dict[str, Any] = {}
    if int(av.__version__.partition(".")[0]) < 19:
        lenient["metadata_errors"] = "replace"
    try:
        # The path is made absolute so that a colon in its name is not taken for a protocol.
        with av.open(str(path.absolute()), "r", options=dict(_OPTIONS), **lenient) as container:
            yield container
    except PermissionError as error:
        raise GroundlingError(f"Cannot read {path}: {error.strerror}.") from error
    except av.FFmpegError as error:
        raise damaged(path) from error


def damaged(path: Path) -> GroundlingError:
    """The error for a clip that cannot be decoded."""
    return GroundlingError(f"Cannot read {path}: it is damaged, or in no known clip format.")


def video_stream(container: "InputContainer", path: Path) -> "VideoStream":
    """The stream that a player would show, which is never the cover picture."""
    from av.stream import Disposition

    for stream in container.streams.video:
        if stream.codec_context is not None and not stream.disposition & Disposition.attached_pic:
            return stream
    raise GroundlingError(f"Cannot read {path}: it has no video that can be decoded.")


class Clock:
    """A stream's timestamps into seconds from the start of the clip, as a player shows them."""

    def __init__(self, container: "InputContainer", stream: "VideoStream") -> None:
        self._tick = float(stream.time_base or 0)
        self._origin: float | None = (container.start_time or 0) / 1e6
        if container.format.name == "avi":
            # AVI stores no times, and FFmpeg's guesses start late where there are B-frames.
            self._origin = None

    def seconds(self, stamp: int) -> float:
        """The first stamp given must be the stream's first."""
        if self._origin is None:
            self._origin = stamp * self._tick
        return round(stamp * self._tick - self._origin, 6) + 0.0  # adding 0.0 turns -0.0 to 0.0


def packet_stamp(packet: Any) -> int | None:
    """When a packet's picture is shown, or None if it has none to show."""
    if not packet.size or packet.is_discard:
        return None
    # VP8 keeps hidden reference pictures in packets of their own (RFC 6386, section 9.1).
    if packet.stream.codec_context.name == "vp8" and not memoryview(packet)[0] & 0x10:
        return None
    return packet.dts if packet.pts is None else packet.pts


def stamps_follow_packets(container: "InputContainer", stream: "VideoStream") -> bool:
    """Whether stamps only count packets, which B-frames put in another order than the frames."""
    codec = stream.codec_context
    reorders = codec.name in ("h264", "hevc") and bool(codec.has_b_frames)
    return reorders and container.format.name in ("avi", "asf")


@dataclass(frozen=True)
class Timeline:
    """When each frame is shown, at 16 bytes a frame."""

    stamps: np.ndarray  # (frames,) ascending, in the stream's ticks
    times: np.ndarray  # (frames,) the same in seconds
    keyframes: np.ndarray  # ascending indices of the frames that decoding can start from
    duration: float


def read_timeline(path: Path) -> Timeline:
    """Scan a clip's packets without decoding them. The last few clips are remembered."""
    stat = path.stat() if path.is_file() else None
    version = stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    return _scan(path, version)


@lru_cache(maxsize=8)
def _scan(path: Path, version: object) -> Timeline:
    shown, keys, end = [], [], 0
    with open_container(path) as container:
        stream = video_stream(container, path)
        clock = Clock(container, stream)
        # An MPEG program stream stamps only some frames, and after a seek FFmpeg can misplace them.
        seekable = container.format.name != "mpeg" and not stamps_follow_packets(container, stream)
        for packet in container.demux(stream):
            if (stamp := packet_stamp(packet)) is not None:
                shown.append(stamp)
                end = max(end, stamp + (packet.duration or 0))
                if packet.is_keyframe and seekable:
                    keys.append(stamp)
    if not shown:
        raise damaged(path)
    stamps = np.sort(shown)
    times = np.array([clock.seconds(stamp) for stamp in stamps.tolist()])
    if end <= stamps[-1]:  # the container does not say how long the last frame lasts
        end = int(stamps[-1] + (stamps[-1] - stamps[0]) // max(1, len(stamps) - 1))
    return Timeline(stamps, times, np.unique(stamps.searchsorted(keys)), clock.seconds(end))
