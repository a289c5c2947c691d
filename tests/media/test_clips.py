import random
import shutil
import weakref

import av
import numpy as np
import pytest
from media.numbered_clips import number_on, numbered, numbered_clip, write_clip

from groundling.errors import GroundlingError
from groundling.media import decoding
from groundling.media.clips import clip_info, frames_at, frames_by_index, is_clip, stream_frames

B_FRAMES = {"x264-params": "bframes=3:b-adapt=0:scenecut=0"}
OPEN_GOP = {"x264-params": "bframes=3:b-adapt=0:scenecut=0:open-gop=1:keyint=10"}
KINDS = {
    "vp8.webm": ("libvpx", {}),
    "vp9.webm": ("libvpx-vp9", {"deadline": "realtime"}),
    "h264.mp4": ("libx264", B_FRAMES),
    "open-gop.mp4": ("libx264", OPEN_GOP),
    "open-gop.mkv": ("libx264", OPEN_GOP),
    "h264.ts": ("libx264", B_FRAMES),
    "h264.flv": ("libx264", B_FRAMES),
    "h264.avi": ("libx264", B_FRAMES),
    "mpeg4.avi": ("mpeg4", {"bf": "2"}),
    "mpeg2.mpg": ("mpeg2video", {"bf": "2"}),
    "wmv2.wmv": ("wmv2", {}),
}


@pytest.fixture(scope="module", params=KINDS)
def clip(request, tmp_path_factory):
    codec, options = KINDS[request.param]
    path = tmp_path_factory.mktemp("clips") / request.param
    return numbered_clip(path, 75, codec=codec, options=options)


def test_streams_every_frame_in_order(clip):
    frames = list(stream_frames(clip))
    assert [number_on(frame) for frame in frames] == list(range(75))
    assert [frame.index for frame in frames] == list(range(75))
    assert [frame.time for frame in frames] == pytest.approx([n / 25 for n in range(75)])


def test_seeking_gives_exactly_the_frames_asked_for(clip):
    wanted = [74, 0, 30, 30, *random.Random(0).sample(range(75), 8)]
    for offset in (0, 0.02, 0.039):
        frames = frames_at(clip, [number / 25 + offset for number in wanted])
        assert [number_on(frame) for frame in frames] == wanted
        assert [frame.index for frame in frames] == wanted
        assert [frame.time for frame in frames] == pytest.approx([n / 25 for n in wanted])


def test_each_frame_alone_has_the_streamed_pixels(clip):
    for frame in list(stream_frames(clip))[18:38]:
        assert frames_by_index(clip, [frame.index])[0].photo.digest == frame.photo.digest


def test_a_stretch_keeps_the_whole_clips_indices(clip):
    frames = list(stream_frames(clip, start=1.0, end=2.0))
    assert [(frame.index, number_on(frame)) for frame in frames] == [(n, n) for n in range(25, 50)]
    assert list(stream_frames(clip, start=9)) == []


def test_info(clip):
    info = clip_info(clip)
    assert (info.size, info.frames) == ((160, 48), 75)
    assert (info.duration, info.rate) == pytest.approx((3, 25), rel=0.001)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.webm", "libvpx")])
def test_times_come_from_timestamps_when_the_rate_varies(tmp_path, name, codec):
    times = [round(0.02 * n, 2) for n in range(20)] + [1 + 0.5 * n for n in range(20)]
    clip = numbered_clip(tmp_path / name, 40, codec=codec, times=times)
    assert [frame.time for frame in stream_frames(clip)] == pytest.approx(times)
    assert [number_on(frame) for frame in frames_at(clip, [8.2, 0.9, 0.1])] == [34, 19, 5]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_every_rotation_flag_gives_the_same_upright_frame(tmp_path, turns, mirrored):
    shown = np.zeros((96, 64, 3), np.uint8)
    shown[:32, :16] = 255
    stored = np.rot90(shown[:, ::-1] if mirrored else shown, -turns).copy()
    clip = write_clip(
        tmp_path / "phone.mp4",
        [stored] * 30,
        prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored),
    )
    assert clip_info(clip).size == (64, 96)
    for frame in (next(stream_frames(clip)), frames_at(clip, [1.1])[0]):
        assert frame.photo.size == (64, 96)
        assert np.abs(np.asarray(frame.photo.pixels(), int) - shown).mean() < 2


def test_wide_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = 2

    clip = write_clip(tmp_path / "dvd.mp4", [numbered(5)], prepare=widen)
    frame = next(stream_frames(clip))
    assert (frame.photo.size, frame.photo.pixels().size, number_on(frame)) == (
        (320, 48),
        (320, 48),
        5,
    )


def test_frames_cut_off_by_an_edit_list_are_not_counted(tmp_path):
    whole = numbered_clip(tmp_path / "whole.mp4", 50, options=B_FRAMES)
    with av.open(str(whole)) as source, av.open(str(tmp_path / "cut.mp4"), "w") as cut:
        stream = cut.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda packet: packet.size, source.demux()):
            shift = round(0.2 / packet.time_base)
            packet.pts, packet.dts, packet.stream = packet.pts - shift, packet.dts - shift, stream
            cut.mux(packet)
    frames = frames_at(tmp_path / "cut.mp4", [0, 1])
    assert [(frame.index, number_on(frame)) for frame in frames] == [(0, 5), (25, 30)]


def test_hidden_vp8_pictures_are_not_counted(tmp_path):
    whole = numbered_clip(tmp_path / "whole.webm", 40, codec="libvpx")
    with av.open(str(whole)) as source, av.open(str(tmp_path / "a.webm"), "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for at, packet in enumerate(filter(lambda packet: packet.size, source.demux())):
            content = bytes(packet)
            if at == 5:
                packet.update(bytes([content[0] & ~0x10]) + content[1:])  # clear "show frame"
            packet.stream = stream
            copy.mux(packet)
    streamed = list(stream_frames(tmp_path / "a.webm"))[30]
    (sought,) = frames_by_index(tmp_path / "a.webm", [30])
    assert (number_on(streamed), number_on(sought), sought.time) == (31, 31, streamed.time)


def test_a_late_frame_is_reached_without_decoding_what_comes_before(tmp_path, monkeypatch):
    clip = numbered_clip(tmp_path / "long.mp4", 1000, options=B_FRAMES)
    decoded, wrap = [], decoding._FramePhoto
    monkeypatch.setattr(decoding, "_FramePhoto", lambda *given: decoded.append(1) or wrap(*given))
    assert [number_on(frame) for frame in frames_at(clip, [39, 20])] == [975, 500]
    assert len(decoded) <= 24


def test_streaming_holds_on_to_no_frames(tmp_path):
    alive = weakref.WeakSet()
    for frame in stream_frames(numbered_clip(tmp_path / "a.mp4", 60), start=0.5):
        alive.add(frame.photo)
        assert len(alive) <= 3


def test_a_replaced_clip_is_read_afresh(tmp_path):
    assert clip_info(numbered_clip(tmp_path / "a.mp4", 10)).frames == 10
    assert clip_info(numbered_clip(tmp_path / "a.mp4", 20)).frames == 20


def test_a_name_that_looks_like_a_protocol_is_a_file(tmp_path, monkeypatch):
    shutil.move(numbered_clip(tmp_path / "a.mp4", 3), tmp_path / "take:1.mp4")
    monkeypatch.chdir(tmp_path)
    assert clip_info("take:1.mp4").frames == 3


def test_bad_clips_and_times_get_one_line(tmp_path):
    good = numbered_clip(tmp_path / "good.mp4", 25)
    (tmp_path / "cut.mp4").write_bytes(good.read_bytes()[:500])
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "playlist.mp4").write_text("ffconcat version 1.0\nfile good.mp4\n")
    for name in ("missing.mp4", "cut.mp4", "empty.mp4", "playlist.mp4"):
        for read in (clip_info, lambda path: list(stream_frames(path))):
            with pytest.raises(GroundlingError, match=name):
                read(tmp_path / name)
    with pytest.raises(GroundlingError, match="no frame at 7 s; it lasts 1 s"):
        frames_at(good, [0, 7])
    with pytest.raises(GroundlingError, match="no frame 25"):
        frames_by_index(good, [25])


def test_is_clip():
    assert is_clip("A.MOV")
    assert not is_clip("a.jpg")
    assert not is_clip(np.zeros((2, 2, 3)))


@pytest.mark.parametrize("name", ["everyday/rabbit320.webm", "jhmdb/clips/catch_0.avi"])
def test_real_clips_agree_with_plain_decoding(shared_data, name):
    with av.open(str(shared_data / name)) as container:
        plain = [(f.time, f.to_ndarray(format="rgb24")) for f in container.decode(video=0)]
    wanted = [len(plain) - 1, 3, len(plain) // 2]
    frames = frames_at(shared_data / name, [plain[index][0] for index in wanted])
    assert [frame.index for frame in frames] == wanted
    assert all(np.array_equal(frame.photo.pixels(), plain[frame.index][1]) for frame in frames)


def test_hdr_video_has_the_colours_that_it_was_made_from(tmp_path):
    """By BT.2087's matrix and BT.2100's PQ curve, with white at 203 nits."""
    colours = np.array([[200, 30, 30], [40, 160, 60], [30, 80, 200], [128] * 3, [240] * 3])
    widened = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    light = ((colours / 255) ** 2.4 @ np.transpose(widened) * 0.0203) ** 0.1593017578125
    stored = 255 * ((0.8359375 + 18.8515625 * light) / (1 + 18.6875 * light)) ** 78.84375
    stripes = stored.round().astype(np.uint8)[None].repeat(32, axis=0).repeat(32, axis=1)

    def as_hdr(stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = 16, 9

    (frame,) = stream_frames(write_clip(tmp_path / "a.mp4", [stripes], prepare=as_hdr))
    assert np.abs(stored - colours).max() > 60
    for image in frame.photo.pixels(), frame.photo.thumbnail(80):
        middles = np.asarray(image)[8, image.width // 10 :: image.width // 5]
        assert middles == pytest.approx(colours, abs=16)
