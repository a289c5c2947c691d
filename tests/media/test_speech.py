import shutil
import socket
import subprocess
import wave

import av
import numpy as np
import pytest
from media.numbered_clips import numbered, numbered_clip

from groundling.datasets import read_dataset
from groundling.errors import GroundlingError
from groundling.media import speech

RATE = 22050  # espeak-ng's


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GROUNDLING_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("GROUNDLING_WHISPER", "openai/whisper-tiny")


def narrated_clip(path, sentences, seconds):
    """`sentences` maps a start in seconds to what is said then."""
    sound = np.zeros(seconds * RATE, np.int16)
    for start, sentence in sentences.items():
        spoken = path.with_suffix(".wav")
        subprocess.run(
            ["espeak-ng", "-v", "en-us", "-s", "140", "-w", spoken, sentence], check=True
        )
        with wave.open(str(spoken)) as file:
            samples = np.frombuffer(file.readframes(file.getnframes()), np.int16)
        sound[start * RATE : start * RATE + len(samples)] = samples
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", rate=1, width=160, height=48)
        audio = container.add_stream("aac", rate=RATE, layout="mono")
        for second in range(seconds):
            container.mux(video.encode(av.VideoFrame.from_ndarray(numbered(second), "rgb24")))
        frame = av.AudioFrame.from_ndarray(sound[None], format="s16", layout="mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux(audio.encode(frame) + audio.encode() + video.encode())
    return path


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is needed to make speech")
def test_narration_becomes_timed_examples_and_reruns_need_nothing(tmp_path, monkeypatch):
    said = {0: "The yellow car is in front of the house.", 61: "A woman is sitting at the table."}
    clip = narrated_clip(tmp_path / "tour.mp4", said, 66)
    examples = read_dataset(clip).examples
    first, last = examples[0], examples[-1]
    assert "house" in first.text.lower()
    assert first.source.start < 1 < first.source.end < 30
    assert "table" in last.text.lower()
    assert 59 < last.source.start < 62 < last.source.end <= 66.1

    def refuse(*given, **named):
        pytest.fail("a rerun needs neither the network nor, for the same clip, the model")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket.socket, "sendall", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    speech._load.cache_clear()
    speech._load("openai/whisper-tiny")
    monkeypatch.setattr(speech, "_load", refuse)
    renamed = read_dataset(clip.rename(tmp_path / "other.mp4")).examples
    assert [example.text for example in renamed] == [example.text for example in examples]


def test_music_is_not_taken_for_narration(shared_data):
    assert speech.transcribe(shared_data / "everyday/rabbit320.webm") == []


def test_silence_loads_no_model(tmp_path, monkeypatch):
    monkeypatch.setattr(speech, "_load", lambda model: pytest.fail("nothing is said"))
    assert speech.transcribe(narrated_clip(tmp_path / "quiet.mp4", {}, 2)) == []
    with pytest.raises(GroundlingError, match="no caption"):
        read_dataset(numbered_clip(tmp_path / "mute.mp4", 3))


def test_a_damaged_transcript_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setattr(speech, "_listen", lambda path, model: [speech.Cue(0, 1, "a dog")])
    clip = narrated_clip(tmp_path / "a.mp4", {}, 2)
    speech.transcribe(clip)
    (saved,) = (tmp_path / "cache/speech").iterdir()
    saved.write_bytes(saved.read_bytes()[:20])
    assert speech.transcribe(clip) == [(0, 1, "a dog")]


def test_prepare_fetches_the_default_model_at_its_pinned_revision(monkeypatch):
    import transformers

    asked = []

    def from_pretrained(name, *, revision, local_files_only=False, **others):
        if local_files_only:
            raise OSError("not downloaded yet")
        asked.append((name, len(revision)))

    monkeypatch.delenv("GROUNDLING_WHISPER")
    for kind in (transformers.WhisperForConditionalGeneration, transformers.WhisperProcessor):
        monkeypatch.setattr(kind, "from_pretrained", from_pretrained)
    monkeypatch.setattr(speech, "_load", speech._load.__wrapped__)
    speech.prepare()
    assert asked == [("openai/whisper-base", 40)] * 2
