"""A clip's narration into timed text, by Whisper."""

import hashlib
import json
import os
from collections.abc import Iterator
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from groundling.errors import GroundlingError
from groundling.files import atomic, home
from groundling.media.containers import open_container
from groundling.media.subtitles import Cue, plain_speech
from groundling.progress import say, track

# The small model errs less, but has three times the weights, and most users have only a CPU.
DEFAULT_MODEL = "openai/whisper-base"
_REVISIONS = {DEFAULT_MODEL: "e37978b90ca9030d5170a5c07aadb050351a65bb"}
_FORMAT_VERSION = 1
_RATE = 16_000  # samples a second, as Whisper was trained
_WINDOW = 30 * _RATE  # what Whisper hears at once


def prepare() -> None:
    """Download the speech model, so that clips can be transcribed offline."""
    _load(_model_name())


def transcribe(path: str | PathLike) -> list[Cue]:
    """The English that is spoken in a clip; [] for a silent one, for which no model is loaded.

    $GROUNDLING_WHISPER may name a hub id or a folder in place of `DEFAULT_MODEL`.
    Transcripts are kept on disk by the clip's content and the model's name, so reruns agree.
    """
    path, model = Path(path), _model_name()
    with open_container(path) as container:
        if not container.streams.audio:
            return []
    with path.open("rb") as file:
        key = hashlib.file_digest(file, "sha256")
    key.update(f"{_FORMAT_VERSION} {model}".encode())
    saved = home() / "speech" / f"{key.hexdigest()}.json"
    if not saved.is_file():
        say(f"{path.name} has no subtitles, so {model} is transcribing it.")
        cues = list(_listen(path, model))
        with atomic(saved) as draft:
            draft.write_text(json.dumps({"version": _FORMAT_VERSION, "cues": cues}))
    return [Cue(*cue) for cue in json.loads(saved.read_bytes())["cues"]]


def _model_name() -> str:
    return os.environ.get("GROUNDLING_WHISPER") or DEFAULT_MODEL


def _listen(path: Path, model: str) -> Iterator[Cue]:
    """Slide Whisper's window along the sound, holding no more of it than that."""
    heard, offset = np.zeros(0, np.float32), 0
    for block in track(_sound(path), f"Transcribing {path.name}"):
        heard = np.concatenate([heard, block])
        last = len(block) < _WINDOW
        while len(heard) >= (1 if last else _WINDOW):
            cues, used = _recognise(heard[:_WINDOW], model), _WINDOW
            if len(heard) >= _WINDOW and cues and cues[-1].start >= 1:
                used = round(cues.pop().start * _RATE)  # it may be cut short: hear it again
            for start, end, text in cues:
                yield Cue(round(offset / _RATE + start, 2), round(offset / _RATE + end, 2), text)
            heard, offset = heard[used:], offset + used


def _sound(path: Path) -> Iterator[np.ndarray]:
    """Mono samples from the clip's time 0, in blocks of one window and then a shorter one."""
    import av

    resampler = av.AudioResampler(format="flt", layout="mono", rate=_RATE)
    waiting, length, position = [np.zeros(0, np.float32)], 0, 0
    with open_container(path) as container:
        origin = (container.start_time or 0) / 1e6
        for frame in container.decode(audio=0):
            late = 0 if frame.time is None else round((frame.time - origin) * _RATE) - position
            # Sound can start late or have gaps; silence in their place keeps the times true.
            parts = [np.zeros(late, np.float32)] if _RATE // 10 < late < 3600 * _RATE else []
            parts += [part.to_ndarray()[0] for part in resampler.resample(frame)]
            added = sum(map(len, parts))
            waiting, length, position = waiting + parts, length + added, position + added
            while length >= _WINDOW:
                joined = np.concatenate(waiting) if len(waiting) > 1 else waiting[0]
                yield joined[:_WINDOW]
                waiting, length = [joined[_WINDOW:]], length - _WINDOW
    yield np.concatenate(waiting)


def _recognise(samples: np.ndarray, model: str) -> list[Cue]:
    if np.abs(samples).max() < 1e-3:  # Whisper invents words for silence
        return []
    processor, whisper = _load(model)
    heard = processor(samples, sampling_rate=_RATE, return_tensors="pt", return_attention_mask=True)
    multilingual = getattr(whisper.generation_config, "is_multilingual", False)
    output = whisper.generate(
        **heard,
        **({"language": "en", "task": "transcribe"} if multilingual else {}),
        return_timestamps=True,
        return_segments=True,
        temperature=0.0,  # never sampled, so that machines agree
        # Whisper invents words for music and noise, but is unsure of them, so a window of unsure
        # words is dropped. Its own test for "no speech" lets music through, and is switched off.
        logprob_threshold=-1.0,
        no_speech_threshold=0.0,
    )
    length, cues = len(samples) / _RATE, []
    for segment in output["segments"][0]:
        text = plain_speech(processor.decode(segment["tokens"], skip_special_tokens=True))
        start, end = float(segment["start"]), min(float(segment["end"]), length)
        if start < end and any(letter.isalpha() for letter in text):
            cues.append(Cue(start, end, text))
    return cues


@lru_cache(maxsize=1)
def _load(model: str) -> tuple[Any, Any]:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor, logging

    logging.set_verbosity_error()

    def load(**where: Any) -> tuple[Any, Any]:
        where["revision"] = _REVISIONS.get(model, "main")
        whisper = WhisperForConditionalGeneration.from_pretrained(
            model, use_safetensors=True, dtype="float32", **where
        )
        return WhisperProcessor.from_pretrained(model, **where), whisper

    try:
        try:
            return load(local_files_only=True)  # otherwise the hub is asked for news every time
        except OSError:
            return load()
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise GroundlingError(f"Cannot load the speech model {model}: {cause}") from error
