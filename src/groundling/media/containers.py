"""Opening clips with PyAV, reading past their damage, and numbering their frames."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from groundling.errors import UnreadableError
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
_REORDERED = 32  # frames within which a stream that has B-frames shows one
_MAX_DELAY = 10  # seconds from decoding a picture to showing it; more is a damaged timestamp
_NO_STAMP = -(2**62)  # earlier than any
_MIN_STEP = 2e-5  # seconds from one frame to the next, so that a time names one frame


@contextmanager
def open_container(path: Path) -> Iterator["InputContainer"]:
    """Open a clip. FFmpeg's failures inside the block become one line that names the file."""
    import av

    if not path.is_file():
        cause = "it is a folder" if path.is_dir() else "no such file"
        raise UnreadableError(f"Cannot read {path}: {cause}.")
    # Before version 19, PyAV by default refuses a clip whose title is not UTF-8.
    lenient: dict[str, Any] = {}
    if int(av.__version__.partition(".")[0]) < 19:
        lenient["metadata_errors"] = "replace"
    try:
        # The path is made absolute so that a colon in its name is not taken for a protocol.
        with av.open(str(path.absolute()), "r", options=dict(_OPTIONS), **lenient) as container:
            yield container
    except PermissionError as error:
        raise UnreadableError(f"Cannot read {path}: {error.strerror}.") from error
    except av.FFmpegError as error:
        raise damaged(path) from error


def damaged(path: Path) -> UnreadableError:
    """The error for a clip that cannot be decoded."""
    return UnreadableError(f"Cannot read {path}: it is damaged, or in no known clip format.")


def video_stream(container: "InputContainer", path: Path) -> "VideoStream":
    """The stream that a player would show, which is never the cover picture."""
    from av.stream import Disposition

    for stream in container.streams.video:
        if stream.codec_context is not None and not stream.disposition & Disposition.attached_pic:
            return stream
    raise UnreadableError(f"Cannot read {path}: it has no video that can be decoded.")


class Packets:
    """A stream's packets up to where the file breaks off, with timestamps that run on."""

    def __init__(self, container: "InputContainer", stream: Any) -> None:
        self._container, self._stream = container, stream
        self.shift = 0  # ticks added so far, since the clock restarts where recordings were joined

    def __iter__(self) -> Iterator[Any]:
        import av

        can_restart = self._container.format.name in ("mpeg", "mpegts")
        last, step = None, 1
        with suppress(av.InvalidDataError, av.EOFError):
            for packet in self._container.demux(self._stream):
                if can_restart and packet.dts is not None and packet.pts is not None:
                    delay = packet.pts - packet.dts
                    if not 0 <= delay * self._stream.time_base < _MAX_DELAY:
                        delay = 0
                    if last is not None and packet.dts + self.shift < last:
                        self.shift = last + step - packet.dts
                    last, step = packet.dts + self.shift, packet.duration or step
                    packet.dts, packet.pts = last, last + delay
                if packet.size:
                    yield packet


def decode_packets(stream: Any, packets: Iterable[Any]) -> Iterator[Any]:
    """PyAV's frames of sound or video. A packet that is damaged is passed over."""
    import av

    for packet in chain(packets, [None]):  # None gets the frames that the decoder still holds
        try:
            frames = stream.decode(packet)
        except av.FFmpegError:
            continue
        yield from frames


@dataclass(frozen=True)
class Timeline:
    """When each frame is shown, at 16 bytes a frame. Every way of reading a clip goes by this.

    Frame 0 is the first that can be decoded. A later one that is damaged keeps its number.
    """

    stamps: np.ndarray  # (frames,) ascending, in the stream's ticks
    times: np.ndarray  # (frames,) the same in seconds from the start, as a player shows them
    keyframes: np.ndarray  # ascending indices of the frames that can be sought
    duration: float
    stamps_are_true: bool  # whether a decoded frame's stamp tells which frame it is


def read_timeline(path: Path) -> Timeline:
    """Scan a clip's packets, and decode only its opening. The last few clips are remembered."""
    stat = path.stat() if path.is_file() else None
    version = stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    return _scan(path, version)


@lru_cache(maxsize=8)
def _scan(path: Path, version: object) -> Timeline:
    with open_container(path) as container:
        stream = video_stream(container, path)
        tick, kind = float(stream.time_base or 0), container.format.name
        origin, codec = (container.start_time or 0) / 1e6, stream.codec_context
        name, reorders = codec.name, bool(codec.has_b_frames)
        in_file, keys, end = _stamps(Packets(container, stream), name)
    # B-frames are stored out of order, and some files' stamps only count packets all the same.
    counts_packets = kind in ("avi", "asf")
    is_suspect = reorders and (counts_packets or in_file == sorted(in_file))
    opening = _opening_stamps(path, _REORDERED if is_suspect else 1)
    if not in_file or not opening:
        raise damaged(path)
    are_true = (
        opening == sorted(opening)
        and not (reorders and counts_packets and name in ("h264", "hevc"))
        and kind != "mpeg"  # a program stream stamps only some frames, and FFmpeg guesses the rest
    )

    # A recording that starts between keyframes has packets from which no picture comes.
    stamps = np.sort(in_file)
    first = min(min(opening), stamps[-1])
    if kind == "avi":  # it stores no times, and FFmpeg's guesses start late if there are B-frames
        origin = stamps[0] * tick
    stamps = stamps[stamps >= first]
    steps = np.arange(len(stamps)) * _MIN_STEP
    times = np.maximum.accumulate(stamps * tick - origin - steps) + steps
    times = times.round(6) + 0.0  # the sum turns -0.0 into 0.0
    if end <= stamps[-1]:  # the container does not say how long the last frame lasts
        end = int(stamps[-1] + (stamps[-1] - stamps[0]) // max(1, len(stamps) - 1))

    keyframes = np.unique(stamps.searchsorted(keys if are_true else []))
    return Timeline(stamps, times, keyframes, round(end * tick - origin, 6), are_true)


def _stamps(packets: Packets, codec: str) -> tuple[list[int], list[int], int]:
    """The pictures' stamps in file order, those that can be sought, and when the last one ends."""
    shown, keys, end = [], [], 0
    for packet in packets:
        # VP8 keeps hidden reference pictures in packets of their own (RFC 6386, section 9.1).
        if packet.is_discard or (codec == "vp8" and not memoryview(packet)[0] & 0x10):
            continue
        stamp = next(x for x in (packet.pts, packet.dts, end) if x is not None)
        shown.append(stamp)
        end = max(end, stamp + (packet.duration or 0))
        if packet.is_keyframe:
            keys.append(stamp)
    return shown, [] if packets.shift else keys, end


def _opening_stamps(path: Path, count: int) -> list[int]:
    """The stamps of the first frames, in the order in which the decoder gives them."""
    with open_container(path) as container:
        stream = video_stream(container, path)
        frames = islice(decode_packets(stream, Packets(container, stream)), count)
        return [_NO_STAMP if frame.pts is None else frame.pts for frame in frames]
