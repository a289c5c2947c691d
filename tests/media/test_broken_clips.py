"""However a clip is damaged, every way of reading it gives a frame the same number and time."""

import av
import numpy as np
import pytest
from media.numbered_clips import number_on, numbered, numbered_clip

from groundling.errors import GroundlingError
from groundling.export.video import write_video
from groundling.media.clips import clip_info, frames_at, frames_by_index, stream_frames
from groundling.media.sound import read_sound

B_FRAMES = {"x264-params": "bframes=3:b-adapt=0:scenecut=0"}
OPEN_GOP = {"x264-params": "bframes=3:b-adapt=0:scenecut=0:open-gop=1:keyint=10"}


def agreed_frames(clip):
    frames = list(stream_frames(clip))
    for frame in frames[::3]:
        others = [
            *frames_by_index(clip, [frame.index]),
            *frames_at(clip, [frame.time]),
            next(stream_frames(clip, frame.time)),
        ]
        seen = {(each.index, each.time, each.photo.digest) for each in [frame, *others]}
        assert len(seen) == 1
    return frames


def remux(clip, name, change):
    """Copy a clip's packets. `change` gets each with its position, and returns whether it stays."""
    with av.open(str(clip)) as source, av.open(str(clip.with_name(name)), "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for at, packet in enumerate(filter(lambda packet: packet.size, source.demux())):
            if change(at, packet):
                packet.stream = stream
                copy.mux(packet)
    return clip.with_name(name)


@pytest.mark.parametrize(
    ("codec", "options"),
    [("libx264", B_FRAMES), ("libx264", OPEN_GOP), ("mpeg2video", {"bf": "2"})],
    ids=["h264", "open-gop", "mpeg2"],
)
def test_a_stream_cut_between_keyframes(tmp_path, capsys, codec, options):
    clip = numbered_clip(tmp_path / "a.ts", 75, codec=codec, options=options)
    content = clip.read_bytes()
    clip.write_bytes(content[len(content) // 4 // 188 * 188 :])
    frames = agreed_frames(clip)
    assert 40 < len(frames) == clip_info(clip).frames
    assert [frame.index for frame in frames] == list(range(len(frames)))
    assert [number_on(frame) for frame in frames] == list(range(75 - len(frames), 75))
    assert np.diff([frame.time for frame in frames]) == pytest.approx(0.04)
    assert capsys.readouterr().err == ""


def test_recordings_joined_end_to_end(tmp_path):
    clip = numbered_clip(tmp_path / "a.ts", 30, options=B_FRAMES)
    clip.write_bytes(clip.read_bytes() * 2)
    frames = agreed_frames(clip)
    assert [number_on(frame) for frame in frames] == list(range(30)) * 2
    assert [frame.time for frame in frames] == pytest.approx(np.arange(60) / 25)


def test_stamps_that_only_count_packets(tmp_path):
    def forget_order(at, packet):
        packet.pts = packet.dts = at * packet.duration
        return True

    clip = remux(numbered_clip(tmp_path / "a.mp4", 40, options=B_FRAMES), "b.mp4", forget_order)
    assert [(f.index, number_on(f)) for f in agreed_frames(clip)] == [(n, n) for n in range(40)]


def wreck(packet):
    packet.update(b"\xff" * packet.size)


@pytest.mark.parametrize("bad", [15, 24, 26, 59])
@pytest.mark.parametrize("name", ["b.mp4", "b.mkv"])
def test_a_bad_packet_costs_no_more_than_its_group_of_pictures(tmp_path, capsys, name, bad):
    whole = numbered_clip(tmp_path / "a.mp4", 60, options=B_FRAMES)
    clip = remux(whole, name, lambda at, packet: at != bad or not wreck(packet))
    frames = {frame.index: frame for frame in stream_frames(clip)}
    assert f"{name} is damaged at" in capsys.readouterr().err
    for index in range(60):
        (sought,) = frames_by_index(clip, [index])
        assert sought.time == pytest.approx(sought.index / 25)
        if not -1 <= index - bad // 12 * 12 < 12:
            assert number_on(frames[index]) == number_on(sought) == sought.index == index
        else:
            assert abs(sought.index - index) <= 12


def test_a_long_dead_stretch_is_not_filled_with_other_frames(tmp_path):
    whole = numbered_clip(tmp_path / "a.mp4", 120)
    clip = remux(whole, "b.mp4", lambda at, packet: not 12 <= at < 108 or not wreck(packet))
    assert [number_on(frame) for frame in stream_frames(clip)] == [*range(12), *range(108, 120)]
    with pytest.raises(GroundlingError, match=r"damaged at 2\.40 s"):
        frames_at(clip, [2.4])


def sounding_clip(path, layout, first_second):
    """Two seconds, of which the second has a tone."""
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", rate=1, width=160, height=48)
        audio = container.add_stream("ac3", rate=48000, layout=layout)
        for second in range(2):
            picture = av.VideoFrame.from_ndarray(numbered(second), "rgb24")
            picture.pts = first_second + second
            container.mux(video.encode(picture))
        tone = np.sin(np.arange(96000) / 10) * (np.arange(96000) >= 48000) / 4
        samples = np.tile(tone.astype(np.float32), (audio.layout.nb_channels, 1))
        frame = av.AudioFrame.from_ndarray(samples, "fltp", layout)
        frame.sample_rate, frame.pts = 48000, first_second * 48000
        container.mux(audio.encode(frame) + audio.encode() + video.encode())
    return path


def loud_seconds(clip):
    sound = np.concatenate(list(read_sound(clip, 16000, 1)), axis=1)[0]
    return [
        bool(np.abs(sound[at + 4000 : at + 12000]).max() > 0.05)
        for at in range(0, len(sound) - 12000, 16000)
    ]


def test_sound_that_turns_from_stereo_to_surround(tmp_path):
    parts = [sounding_clip(tmp_path / f"{at}.ts", x, at) for at, x in ((0, "stereo"), (2, "5.1"))]
    (tmp_path / "a.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert loud_seconds(tmp_path / "a.ts") == [False, True, False, True]


@pytest.mark.parametrize("name", ["drawn.mp4", "drawn.webm"])
def test_a_drawn_video_keeps_its_sound(tmp_path, name):
    write_video(sounding_clip(tmp_path / "a.mkv", "5.1", 0), [], tmp_path / name)
    assert loud_seconds(tmp_path / name) == [False, True]
    assert [number_on(frame) for frame in stream_frames(tmp_path / name)] == [0, 1]


def test_bad_packets_of_sound_become_silence(tmp_path):
    with av.open(str(sounding_clip(tmp_path / "a.mkv", "stereo", 0))) as source:
        packets = [packet for packet in source.demux(audio=0) if packet.size]
        with av.open(str(tmp_path / "b.mkv"), "w") as copy:
            stream = copy.add_stream_from_template(source.streams.audio[0])
            for at, packet in enumerate(packets):
                if 5 <= at < 25:
                    wreck(packet)
                packet.stream = stream
                copy.mux(packet)
    assert loud_seconds(tmp_path / "b.mkv") == [False, True]
