"""Cuts a file or live frames into short segments, each of which ends on a keyframe."""

import math
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, replace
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

MAX_FRAMES = 120  # in a segment; it bounds memory where timestamps stand still
KEYFRAME_SIDE = 1280  # the longest; the default method searches larger photos in tiles, slowly
THUMBNAIL_SIDE = 320
CUT_CHANGE = 25.0  # the change of a typical pixel, out of 255, that marks a cut
CUT_CONTRAST = 3.0  # times the segment's usual change, so that a fast pan is no cut


class LiveFrame(ClipFrame):
    """A frame that may come from a camera, whose user is waiting for its boxes."""


@dataclass(frozen=True)
class Thumbnail:
    """All that is kept of most frames."""

    image: Image.Image
    time: float
    index: int
    size: tuple[int, int]  # of the frame as displayed

    def coarse(self, size: tuple[int, int]) -> np.ndarray:
        """(height, width, 3) mean colours."""
        return np.asarray(self.image.resize(size, Image.Resampling.BOX), np.int16)


@dataclass(frozen=True, eq=False)
class Segment:
    """The frames from one keyframe to the next, both included. A clip's first frame is both."""

    frames: list[Thumbnail]
    keyframe: ClipFrame  # the last frame, at full size
    cuts: list[int]  # the positions in `frames` where a new shot begins

    @cached_property
    def times(self) -> np.ndarray:
        return np.array([frame.time for frame in self.frames])

    @property
    def seconds(self) -> float:
        return abs(self.frames[-1].time - self.frames[0].time)  # a clock can be set back

    @cached_property
    def photo(self) -> Photo:
        """The keyframe as the model sees it."""
        photo = self.keyframe.photo
        if max(photo.size) <= KEYFRAME_SIDE:
            return photo
        return open_photo(photo.thumbnail(KEYFRAME_SIDE))


def join(segments: Sequence[Segment]) -> Segment:
    """Consecutive segments of one shot, as one."""
    frames = segments[0].frames[:1] + [frame for each in segments for frame in each.frames[1:]]
    return replace(segments[-1], frames=frames)


def open_frames(clip: Clip, fps: float) -> Iterator[ClipFrame]:
    """Check a clip now. Its frames are not touched until they are needed."""
    if not isinstance(fps, Real) or not 0 < fps < math.inf:
        raise GroundlingError(f"fps must be a number above 0, not {fps}.")
    if isinstance(clip, str | PathLike):
        clip_size(clip)
        return stream_frames(clip)
    is_one_photo = isinstance(clip, np.ndarray) and clip.ndim < 4 and clip.shape[-1:] <= (4,)
    if is_one_photo or isinstance(clip, bytes | bytearray) or not isinstance(clip, Iterable):
        kind = "one photo" if is_one_photo else type(clip).__name__
        raise GroundlingError(f"A clip is a path or an iterable of frames, not {kind}.")
    frame_type = ClipFrame if isinstance(clip, Sized) else LiveFrame
    # `open_photo` copies, so a camera may fill the same buffer again.
    return (
        frame
        if isinstance(frame, ClipFrame)
        else frame_type(open_photo(frame, name=f"frame {index}"), round(index / fps, 6), index)
        for index, frame in enumerate(clip)
    )


def split(frames: Iterable[ClipFrame], seconds: float) -> Iterator[Segment]:
    """Segments of about this length, each as soon as its keyframe has come."""
    kept: list[Thumbnail] = []
    for frame in frames:
        image = frame.photo.thumbnail(THUMBNAIL_SIDE)
        kept.append(Thumbnail(image, frame.time, frame.index, frame.photo.size))
        if len(kept) == 1:
            yield Segment(kept * 2, frame, [])
        elif abs(frame.time - kept[0].time) > seconds - 1e-3 or len(kept) > MAX_FRAMES:
            yield Segment(kept, frame, _cuts(kept))
            kept = kept[-1:]
    if len(kept) > 1:
        yield Segment(kept, frame, _cuts(kept))


def _cuts(frames: list[Thumbnail]) -> list[int]:
    coarse = [frame.coarse((12, 12)) for frame in frames]
    # The median, because a thing that appears changes part of a frame, and a cut most of it.
    changes = np.array([np.median(np.abs(a - b).mean(axis=2)) for a, b in pairwise(coarse)])
    usual = np.median(changes) if len(changes) > 2 else 0
    return (1 + np.flatnonzero(changes > max(CUT_CHANGE, CUT_CONTRAST * usual))).tolist()
