"""Clips whose frames show their own number, so that a test can read which one it was given."""

from fractions import Fraction

import av
import numpy as np

BITS = 10


def numbered(number):
    """Ten black or white stripes, 16 pixels wide, that spell `number` in binary."""
    stripes = np.array([255 * (number >> bit & 1) for bit in range(BITS)], np.uint8)
    return np.tile(stripes.repeat(16)[None, :, None], (48, 1, 3))


def number_on(frame):
    stripes = np.asarray(frame.photo.pixels().resize((BITS, 1), 4))[0, :, 1]
    return sum(1 << bit for bit in range(BITS) if stripes[bit] > 127)


def write_clip(path, pictures, *, codec="libx264", times=None, rate=25, options=None, prepare=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    tick = Fraction(1, 1000 if times else rate)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=rate, options=options or {})
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.pix_fmt = "yuv420p"
        stream.codec_context.time_base = tick
        stream.codec_context.gop_size = 12
        if prepare:
            prepare(stream)
        for at, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = round(times[at] * 1000) if times else at, tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def numbered_clip(path, count, **settings):
    return write_clip(path, [numbered(number) for number in range(count)], **settings)
