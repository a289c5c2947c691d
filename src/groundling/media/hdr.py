"""Shows HDR video as an ordinary screen would. Read as it is stored, red looks brown."""

from fractions import Fraction
from functools import cache

import numpy as np
from PIL import ImageFilter

HDR_TRANSFERS = (16, 18)  # FFmpeg's numbers for PQ, and for the HLG that phones record
_POINTS = 33  # along each side of the table
_TO_SDR = "out_transfer=bt709:out_primaries=bt709:intent=relative_colorimetric"


@cache
def sdr_table(transfer: int, primaries: int) -> ImageFilter.Color3DLUT:
    """FFmpeg's conversion, as a table. Its own filter takes seconds to start for each size."""
    import av
    from av.filter import Graph

    levels = np.linspace(0, 65535, _POINTS).astype(np.uint16)
    blue, green, red = np.meshgrid(levels, levels, levels, indexing="ij")  # Pillow's order
    colours = np.stack([red, green, blue], axis=-1).reshape(-1, _POINTS, 3)
    frame = av.VideoFrame.from_ndarray(colours, "rgb48le")
    frame.color_trc, frame.color_primaries = transfer, primaries
    graph = Graph()
    source = graph.add_buffer(
        width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
    )
    steps = graph.add("scale", _TO_SDR), graph.add("format", "rgb48le"), graph.add("buffersink")
    graph.link_nodes(source, *steps).configure()
    graph.vpush(frame)
    return ImageFilter.Color3DLUT(_POINTS, graph.vpull().to_ndarray().ravel() / 65535)
