"""A file or live frames into short stretches, each ending on a frame that the model looks at."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from numbers import Real
from os import PathLike

import numpy as np
from PIL import Image

from groundling.errors import GroundlingError
from groundling.media.clips import ClipFrame, clip_size, stream_frames
from groundling.media.photos import Photo, PhotoLike, open_photo

Clip = str | PathLike | Iterable[PhotoLike | ClipFrame]

SAMPLE_SECONDS = 0.4  # about twice what the backbones need for a frame on two cores
MAX_STRETCH_FRAMES = 120  # bounds memory where timestamps stand still
SAMPLE_SIDE = 1280  # the longest; the default method searches larger photos in tiles, slowly
THUMBNAIL_SIDE = 320
CUT_CHANGE = 25.0  # mean change of a coarse pixel, out of 255
CUT_CONTRAST = 3.0  # times the stretch's usual change, so that a fast pan is no cut


@dataclass(frozen=True)
class Glimpse:
    """All that is kept of a frame."""

    time: float
    index: int
    size: tuple[int, int]  # of the frame as displayed
    thumbnail: Image.Image


@dataclass(frozen=True)
class Stretch:
    """The frames from one sample to the next, both included. A clip's first frame is both."""

    glimpses: list[Glimpse]
    sample: Photo  # the last frame

    @cached_property
    def times(self) -> np.ndarray:
        return np.array([glimpse.time for glimpse in self.glimpses])

    @cached_property
    def cuts(self) -> list[int]:
        """The positions of the glimpses that open a new shot."""
        coarse = [
            np.asarray(glimpse.thumbnail.resize((12, 12), Image.Resampling.BOX), np.float32)
            for glimpse in self.glimpses
        ]
        # The median, because a thing that appears changes part of a frame, and a cut most of it.
        changes = np.array([np.median(np.abs(a - b).mean(axis=2)) for a, b in pairwise(coarse)])
        usual = np.median(changes) if len(changes) > 2 else 0
        return (1 + np.flatnonzero(changes > max(CUT_CHANGE, CUT_CONTRAST * usual))).tolist()


def open_frames(clip: Clip, fps: float) -> Iterator[ClipFrame]:
    """Check a clip now. Live frames are not touched until they are needed."""
    if not isinstance(fps, Real) or not 0 < fps < math.inf:
        raise GroundlingError(f"fps must be a number above 0, not {fps}.")
    if isinstance(clip, str | PathLike):
        clip_size(clip)
        return stream_frames(clip)
    is_one_photo = isinstance(clip, np.ndarray) and clip.ndim < 4 and clip.shape[-1:] <= (4,)
    if is_one_photo or isinstance(clip, bytes | bytearray) or not isinstance(clip, Iterable):
        kind = "one photo" if is_one_photo else type(clip).__name__
        raise GroundlingError(f"A clip is a path or an iterable of frames, not {kind}.")
    # `open_photo` copies, so a camera may fill the same buffer again.
    return (
        frame
        if isinstance(frame, ClipFrame)
        else ClipFrame(open_photo(frame, name=f"frame {index}"), round(index / fps, 6), index)
        for index, frame in enumerate(clip)
    )


def stretches(frames: Iterable[ClipFrame]) -> Iterator[Stretch]:
    """Each stretch as soon as its last frame has come."""
    glimpses: list[Glimpse] = []
    for frame in frames:
        thumbnail = _shrunk(frame.photo, THUMBNAIL_SIDE)
        glimpses.append(Glimpse(frame.time, frame.index, frame.photo.size, thumbnail))
        elapsed = abs(frame.time - glimpses[0].time)  # a recording's clock can be set back
        if len(glimpses) == 1:
            yield Stretch(glimpses * 2, _sample(frame))
        elif elapsed > SAMPLE_SECONDS - 1e-3 or len(glimpses) > MAX_STRETCH_FRAMES:
            yield Stretch(glimpses, _sample(frame))
            glimpses = glimpses[-1:]
    if len(glimpses) > 1:
        yield Stretch(glimpses, _sample(frame))


def _sample(frame: ClipFrame) -> Photo:
    if max(frame.photo.size) <= SAMPLE_SIDE:
        return frame.photo
    return open_photo(_shrunk(frame.photo, SAMPLE_SIDE))


def _shrunk(photo: Photo, longest: int) -> Image.Image:
    """By a whole factor, which is several times quicker than resampling."""
    image = photo.pixels(min_side=math.ceil(min(photo.size) * longest / max(photo.size)))
    return image.reduce(math.ceil(max(image.size) / longest))
