"""A decoder that can be sent to any frame of a clip."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from groundling.media.containers import (
    Clock,
    Timeline,
    damaged,
    open_container,
    packet_stamp,
    stamps_follow_packets,
    video_stream,
)
from groundling.media.photos import Photo
from groundling.media.pixel_formats import upright, upright_size

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer


@dataclass(frozen=True, slots=True)
class ClipFrame:
    """One frame. Its pixels are converted only when asked for, so passing it over costs little."""

    photo: Photo
    time: float  # seconds, from the stream's own timestamps
    index: int  # from 0, in the order shown


def decode_from_start(path: Path) -> Iterator[ClipFrame]:
    """Every frame in order, with no scan beforehand."""
    with open_container(path) as container:
        stream = video_stream(container, path)
        clock, index = Clock(container, stream), -1
        for index, (stamp, photo) in enumerate(_decode(path, container, stream)):
            yield ClipFrame(photo, clock.seconds(stamp), index)
    if index < 0:
        raise damaged(path)


def decode_from(path: Path, timeline: Timeline, first: int) -> Iterator[ClipFrame]:
    """The frames from index `first` on."""
    return (frame for frame in _decode_near(path, timeline, first) if frame.index >= first)


def _decode_near(path: Path, timeline: Timeline, first: int) -> Iterator[ClipFrame]:
    keys = timeline.keyframes[(timeline.keyframes > 0) & (timeline.keyframes <= first)]
    # A seek can land past its mark (MPEG-TS has no index), so earlier keyframes are tried too.
    for key in (keys[-back] for back in (1, 2, 4, 16) if back <= len(keys)):
        with open_container(path) as container:
            stream = video_stream(container, path)
            container.seek(int(timeline.stamps[key]), stream=stream)
            decoded = _decode(path, container, stream, after_seek=True)
            landed = next(decoded, None)
            if landed is None or landed[0] > timeline.stamps[first]:
                continue
            index = -1
            for stamp, photo in chain([landed], decoded):
                # Frames can share a stamp, so the index moves on by at least one.
                index = max(index + 1, int(timeline.stamps.searchsorted(stamp)))
                if index < len(timeline.times):
                    yield ClipFrame(photo, float(timeline.times[index]), index)
            return
    yield from decode_from_start(path)


def _decode(
    path: Path, container: "InputContainer", stream: "VideoStream", after_seek: bool = False
) -> Iterator[tuple[int, Photo]]:
    stream.codec_context.thread_type = "AUTO"
    counted = stamps_follow_packets(container, stream)
    waiting: list[int] = []  # stamps of packets whose frames are still inside the decoder
    shape, stamp, key_stamp = None, -1, None
    for packet in container.demux(stream):
        if after_seek and key_stamp is None:
            key_stamp = packet_stamp(packet) if packet.is_keyframe else None
            if key_stamp is None:
                continue
        if counted and (sent := packet_stamp(packet)) is not None:
            heapq.heappush(waiting, sent)
        for frame in packet.decode():
            if waiting:
                stamp = heapq.heappop(waiting)
            else:
                stamp = stamp + (frame.duration or 1) if frame.pts is None else frame.pts
            if key_stamp is not None and stamp < key_stamp:
                continue  # it leans on pictures from before the seek
            shape = shape or _shape(frame, stream)
            yield stamp, _FramePhoto(path, frame, *shape)


def _shape(frame: "VideoFrame", stream: "VideoStream") -> tuple[tuple[int, int], int]:
    """The size at which pixels are square, and the rotation flag as an EXIF orientation."""
    stretch = stream.sample_aspect_ratio or 1
    width = round(frame.width * stretch) if 0.25 <= stretch <= 4 else frame.width
    size = max(1, width), frame.height
    matrix = frame.side_data.get("DISPLAYMATRIX")  # `frame.rotation` cannot tell of mirroring
    if matrix is None:
        return size, 1
    # A pixel at (x, y) is shown at (a x + c y, b x + d y).
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(a) >= abs(b):
        return size, ((1, 4), (2, 3))[a < 0][d < 0]
    return size, ((5, 6), (8, 7))[b < 0][c < 0]


class _FramePhoto(Photo):
    def __init__(
        self, path: Path, frame: "VideoFrame", stored_size: tuple[int, int], orientation: int
    ) -> None:
        self.size = upright_size(stored_size, orientation)
        self._path, self._frame = path, frame
        self._stored_size, self._orientation = stored_size, orientation

    @cached_property
    def _image(self) -> Image.Image:
        import av

        width, height = self._stored_size  # the first frame's, should the stream change size
        try:
            array = self._frame.to_ndarray(format="rgb24", width=width, height=height)
        except av.FFmpegError as error:
            raise damaged(self._path) from error
        return upright(Image.fromarray(array), self._orientation)

    def pixels(self, min_side: int | None = None) -> Image.Image:
        return self._image
