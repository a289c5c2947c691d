"""Matches drawn on their clip, as a video that a browser plays."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any, cast

from PIL import Image

from groundling.cancellation import raise_if_cancelled
from groundling.errors import GroundlingError
from groundling.export.drawing import COLOURS, draw
from groundling.export.signature import SIGNATURE
from groundling.files import atomic
from groundling.match import Match
from groundling.media.addresses import is_address, local_clip
from groundling.media.clips import ClipFrame, clip_info, stream_frames
from groundling.media.sound import has_sound, read_sound

# Each suffix's video encoder with its options, and the container's options.
FORMATS = {
    ".mp4": ("libx264", {"preset": "veryfast", "crf": "21"}, {"movflags": "+faststart"}),
    ".webm": ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "crf": "30", "b": "0"}, {}),
}
SOUND_CODECS = {".mp4": "aac", ".webm": "libopus"}
SOUND_RATE = 48_000
TICK = Fraction(1, 90_000)
BT709 = 1  # FFmpeg's number for it


def write_video(clip: str | PathLike, matches: Iterable[Match], out: str | PathLike) -> None:
    """Write `clip` with its matches drawn on, upright and with its sound, to an .mp4 or .webm file.

    An iterator is read as the frames are written, so it must be in frame order, as `track`'s is.
    """
    import av

    if is_address(clip):
        with local_clip(clip) as path:
            write_video(path, matches, out)
        return
    out = Path(out)
    if out.suffix.lower() not in FORMATS:
        raise GroundlingError(f"Cannot write a video as {out.name}: end it in .mp4 or .webm.")
    if out.is_dir():
        raise GroundlingError(f"Cannot write a video as {out}: it is a folder.")
    info = clip_info(clip)
    if out.exists() and out.samefile(clip):
        raise GroundlingError(f"That would overwrite {clip}. Choose another name.")
    if not isinstance(matches, Iterator):
        matches = sorted(matches, key=_frame_of)
    codec, codec_options, container_options = FORMATS[out.suffix.lower()]
    # Browsers need 4:2:0 colour, which needs even sides. Padding leaves the boxes in place.
    width, height = (side + side % 2 for side in info.size)

    with (
        atomic(out) as draft,
        av.open(str(draft.absolute()), "w", options=container_options) as file,
    ):
        file.metadata["comment"] = SIGNATURE
        rate = Fraction(info.rate).limit_denominator(1001) or Fraction(1)
        stream = cast("av.VideoStream", file.add_stream(codec, rate, dict(codec_options)))
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = width, height, "yuv420p"
        stream.time_base = context.time_base = TICK
        # Without these tags, the colours would be a player's guess.
        context.colorspace = context.color_primaries = context.color_trc = BT709
        stamp, sound = -1, _Sound(Path(clip), file, SOUND_CODECS[out.suffix.lower()])
        for time, picture in _drawn(stream_frames(clip), iter(matches)):
            frame = av.VideoFrame.from_image(picture.crop((0, 0, width, height)))
            frame = frame.reformat(format="yuv420p", dst_colorspace="ITU709")
            stamp = max(stamp + 1, round(time / TICK))  # an encoder refuses a repeated time
            frame.pts, frame.time_base = stamp, TICK
            file.mux(stream.encode(frame))
            sound.write_until(time)
        file.mux(stream.encode())
        sound.write_until(info.duration)
        sound.finish()


class _Sound:
    """Writes a clip's sound, if it has any, in step with the frames so that neither piles up."""

    def __init__(self, clip: Path, file: Any, codec: str) -> None:
        self._file, self._written = file, 0  # samples
        self._stream = (
            file.add_stream(codec, SOUND_RATE, layout="stereo") if has_sound(clip) else None
        )
        self._blocks = read_sound(clip, SOUND_RATE, channels=2)

    def write_until(self, time: float) -> None:
        import av

        while self._stream and self._written < time * SOUND_RATE:
            if (block := next(self._blocks, None)) is None:
                return
            frame = av.AudioFrame.from_ndarray(block, "fltp", "stereo")
            frame.sample_rate, frame.pts = SOUND_RATE, self._written
            self._file.mux(self._stream.encode(frame))
            self._written += frame.samples

    def finish(self) -> None:
        if self._stream:
            self._file.mux(self._stream.encode())


def _drawn(
    frames: Iterable[ClipFrame], matches: Iterator[Match]
) -> Iterator[tuple[float, Image.Image]]:
    """Each frame's time and picture."""
    colours: dict[str, str] = {}
    match = next(matches, None)
    for frame in frames:
        raise_if_cancelled()
        here = []
        while match and _frame_of(match) == frame.index:
            colours.setdefault(match.text, COLOURS[len(colours) % len(COLOURS)])
            here.append(match)
            match = next(matches, None)
        yield frame.time, draw(frame.photo, here, colours=colours) if here else frame.photo.pixels()
    if match:
        raise GroundlingError(f"The match on frame {match.frame} is out of order or past the end.")


def _frame_of(match: Match) -> int:
    if match.frame is None:
        raise GroundlingError("A video needs matches from `track`, which say their frame.")
    return match.frame
