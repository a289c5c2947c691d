import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundling.errors import GroundlingError
from groundling.media.subtitles import read_subtitles

CUES = [(1.0, 2.5, "A café table & two chairs"), (3661.0, 3662.0, "Bus 42")]
SRT = """1
00:00:01,000 --> 00:00:02,500
A café table
& two chairs

2
01:01:01,000 --> 01:01:02,000
Bus 42
"""
VTT = """WEBVTT - a title

STYLE
::cue { color: red }

first
00:01.000 --> 00:02.500 align:start position:10%
<v Guide>A <c.red>café</c> table</v>
&amp; two chairs

NOTE this is
not spoken

the bus
01:01:01.000 --> 01:01:02.000
Bus 42
"""
ASS = r"""[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,1:01:01.00,1:01:02.00,Default,,0,0,0,,Bus\h42
Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,not spoken
Dialogue: 0,0:00:01.00,0:00:02.50,Default,,0,0,0,,{\i1}A café table{\i0}\N& two chairs
"""
FORMS = {
    "clean.srt": SRT,
    "windows.SRT": "\ufeff" + SRT.replace("\n", "\r\n"),
    "old-mac.srt": SRT.replace("\n", "\r"),
    "double-spaced.srt": SRT.replace("\n", "\n\n"),
    "no-gaps.srt": SRT.replace("\n\n", "\n"),
    "no-numbers.srt": SRT.replace("1\n00", "00").replace("2\n01", "01"),
    "typed.srt": SRT.replace("00:00:01,000 --> 00:00:02,500", "0:00:01->0:00:02.5"),
    "markup.srt": SRT.replace("A café", '{\\an8}- <font color="red"><I>A café</I></font>'),
    "sounds.srt": SRT + "\n3\n02:00:00,000 --> 02:00:01,000\n♪ [Music] ♪\n",
    "notes.vtt": VTT,
    "misnamed.srt": VTT,
    "styled.ass": ASS,
}


def read(folder, name, content):
    (folder / name).write_bytes(content.encode())
    return read_subtitles(folder / name)


@pytest.mark.parametrize("name", FORMS)
def test_subtitles_as_people_save_them(tmp_path, name):
    assert read(tmp_path, name, FORMS[name]) == CUES


def test_rolling_captions_say_each_line_once(tmp_path):
    content = (
        "WEBVTT\nKind: captions\n\n"
        "00:00.000 --> 00:02.000\n \nchop<00:00:00.500><c> the</c><00:00:01.000><c> onion</c>\n\n"
        "00:02.000 --> 00:02.010\nchop the onion\n \n\n"
        "00:02.010 --> 00:04.000\nchop the onion\nheat<00:00:03.000><c> oil</c>\n"
    )
    assert read(tmp_path, "a.vtt", content) == [(0, 2, "chop the onion"), (2.01, 4, "heat oil")]


def test_times_and_numbers_in_the_text_stay_text(tmp_path):
    text = "from 10:00:00,000 to 11:00:00,000 if x < 3"
    assert read(tmp_path, "a.srt", SRT.replace("Bus 42", text))[1].text == text
    assert read(tmp_path, "a.srt", SRT.replace("& two chairs", "12"))[0].text == "A café table 12"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_subtitles_as_windows_saves_them(tmp_path, encoding):
    (tmp_path / "a.srt").write_bytes(SRT.replace("\n", "\r\n").encode(encoding))
    assert read_subtitles(tmp_path / "a.srt") == CUES


def cues(*texts):
    return "".join(
        f"00:00:0{at},000 --> 00:00:0{at + 1},000\n{x}\n\n" for at, x in enumerate(texts)
    )


@pytest.mark.parametrize(
    ("shown", "said"),
    [
        (["\r\na", "a\r\n ", "a\r\nb", "b\r\n ", "b\r\nc", "c\r\n "], {0: "a", 2: "b", 4: "c"}),
        (["a", "a\nb", "a\nb\nc", "b\nc\nd"], {0: "a", 1: "b", 2: "c", 3: "d"}),
        (["a dog", "a dog", "a cat"], {0: "a dog", 1: "a dog", 2: "a cat"}),
    ],
    ids=["converted from YouTube", "three lines of broadcast", "not rolling"],
)
def test_rolling_needs_no_word_times(tmp_path, shown, said):
    assert read(tmp_path, "a.srt", cues(*shown)) == [(at, at + 1, x) for at, x in said.items()]


@pytest.mark.parametrize(
    ("wrong", "message"), [("soon", "line 7"), ("00:01:02,000", "3661 s, it ends before it starts")]
)
def test_a_bad_cue_is_named_and_the_others_are_read(tmp_path, capsys, wrong, message):
    content = SRT.replace("01:01:02,000", wrong) + "\n3\n02:00:00,000 --> 02:00:01,000\nA dog\n"
    assert read(tmp_path, "a.srt", content) == [CUES[0], (7200, 7201, "A dog")]
    assert message in capsys.readouterr().err


def test_text_without_times_is_refused(tmp_path):
    with pytest.raises(GroundlingError, match="no times"):
        read(tmp_path, "a.srt", "just some words")


@pytest.mark.filterwarnings("ignore:Failed to parse")
@given(st.sampled_from(sorted(FORMS)), st.integers(0, 300), st.text(max_size=6))
def test_any_edit_gives_cues_or_one_line(tmp_path_factory, name, at, junk):
    with contextlib.suppress(GroundlingError):
        content = FORMS[name][:at] + junk + FORMS[name][at + 2 :]
        for cue in read(tmp_path_factory.getbasetemp(), name, content):
            assert cue.text
            assert cue.start <= cue.end
