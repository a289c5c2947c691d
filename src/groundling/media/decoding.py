"""A decoder that can be sent to any frame of a clip."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, dropwhile
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from groundling.media.containers import (
    Packets,
    Timeline,
    damaged,
    decode_packets,
    open_container,
    video_stream,
)
from groundling.media.hdr import HDR_TRANSFERS, sdr_table
from groundling.media.photos import Photo
from groundling.media.pixel_formats import upright, upright_size

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream


@dataclass(frozen=True, slots=True)
class ClipFrame:
    """One frame. Its pixels are converted only when asked for, so passing it over costs little."""

    photo: Photo
    time: float  # seconds, from the stream's own timestamps
    index: int  # from 0, in the order shown


def first_picture(path: Path) -> Photo:
    """Frame 0, with no scan beforehand."""
    for _, photo in _decode(path):
        return photo
    raise damaged(path)


def decode_from(path: Path, timeline: Timeline, first: int) -> Iterator[ClipFrame]:
    """The frames from index `first` on. Those that are damaged are missing."""
    index = -1
    for stamp, photo in _decode_near(path, timeline, first):
        if stamp is None or not timeline.stamps_are_true:
            index += 1
        elif timeline.stamps.searchsorted(stamp, side="right") > index + 1:
            index = max(index + 1, int(timeline.stamps.searchsorted(stamp)))  # stamps can repeat
        else:
            continue  # after damage, the decoder can give a frame too late
        if first <= index < len(timeline.times):
            yield ClipFrame(photo, float(timeline.times[index]), index)


def _decode_near(path: Path, timeline: Timeline, first: int) -> Iterator[tuple[int | None, Photo]]:
    keys = timeline.keyframes[(timeline.keyframes > 0) & (timeline.keyframes <= first)]
    # A seek can land past its mark (MPEG-TS has no index), so earlier keyframes are tried too.
    for key in (keys[-back] for back in (1, 2, 4, 16) if back <= len(keys)):
        decoded = _decode(path, int(timeline.stamps[key]))
        landed = next(decoded, None)
        if landed and landed[0] is not None and landed[0] <= timeline.stamps[first]:
            return chain([landed], decoded)
    return _decode(path)


def _decode(path: Path, seek: int | None = None) -> Iterator[tuple[int | None, Photo]]:
    """Each picture with its stamp, from the start or from a keyframe near the stamp `seek`."""
    with open_container(path) as container:
        stream = video_stream(container, path)
        stream.codec_context.thread_type = "AUTO"
        packets, start, shape = iter(Packets(container, stream)), None, None
        if seek is not None:
            container.seek(seek, stream=stream)
            packets = dropwhile(lambda packet: not packet.is_keyframe, packets)
            if (key := next(packets, None)) is None:
                return
            packets, start = chain([key], packets), key.dts if key.pts is None else key.pts
        for frame in decode_packets(stream, packets):
            if start is not None and frame.pts is not None and frame.pts < start:
                continue  # it leans on pictures from before the seek
            shape = shape or _shape(frame, stream)
            yield frame.pts, _FramePhoto(path, frame, *shape)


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
        return self._converted(*self._stored_size)  # the first frame's, should the size change

    def pixels(self, min_side: int | None = None) -> Image.Image:
        return self._image

    def thumbnail(self, longest: int) -> Image.Image:
        """Shrinking as the colours are converted is several times quicker than afterwards."""
        factor = math.ceil(max(self.size) / longest)
        width, height = (math.ceil(side / factor) for side in self._stored_size)
        return self._converted(width, height, "AREA")

    def _converted(self, width: int, height: int, interpolation: str | None = None) -> Image.Image:
        import av

        try:
            array = self._frame.to_ndarray(
                format="rgb24", width=width, height=height, interpolation=interpolation
            )
        except av.FFmpegError as error:
            raise damaged(self._path) from error
        image = Image.fromarray(array)
        if self._frame.color_trc in HDR_TRANSFERS:
            image = image.filter(sdr_table(self._frame.color_trc, self._frame.color_primaries))
        return upright(image, self._orientation)
