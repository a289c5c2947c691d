"""Transcribes a clip's narration with Whisper."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from groundling.errors import GroundlingError, first_line
from groundling.files import atomic, home
from groundling.media.sound import has_sound, read_sound
from groundling.media.subtitles import Cue, plain_speech
from groundling.progress import say
from groundling.streams import batched

# The small model errs less, but has three times the weights, and most users have only a CPU.
DEFAULT_MODEL = "openai/whisper-base"
_REVISIONS = {DEFAULT_MODEL: "e37978b90ca9030d5170a5c07aadb050351a65bb"}
_FORMAT_VERSION = 1
_RATE = 16_000  # samples a second, as Whisper was trained
_WINDOW = 30 * _RATE  # what Whisper hears at once
_STEP = _RATE // 100  # samples in one column of its spectrogram
_SILENCE = 1e-3  # of full scale


def prepare() -> None:
    """Download the speech model, so that clips can be transcribed offline."""
    _load(_model_name())


def transcribe(path: str | PathLike) -> list[Cue]:
    """The English that is spoken in a clip; [] for a silent one, for which no model is loaded.

    $GROUNDLING_WHISPER may name a hub id or a folder in place of `DEFAULT_MODEL`.
    Transcripts are kept on disk by the clip's content and the model's name, so reruns agree.
    """
    path, model = Path(path), _model_name()
    if not has_sound(path):
        return []
    with path.open("rb") as file:
        key = hashlib.file_digest(file, "sha256")
    key.update(f"{_FORMAT_VERSION} {model} {_REVISIONS.get(model)}".encode())
    saved = home() / "speech" / f"{key.hexdigest()}.json"
    with suppress(FileNotFoundError, ValueError, LookupError, TypeError):  # none yet, or damaged
        return [Cue(*cue) for cue in json.loads(saved.read_bytes())["cues"]]
    say(f"{path.name} has no subtitles, so {model} is transcribing it.")
    cues = list(_listen(path, model))
    with atomic(saved) as draft:
        draft.write_text(json.dumps({"version": _FORMAT_VERSION, "cues": cues}))
    return cues


def _model_name() -> str:
    return os.environ.get("GROUNDLING_WHISPER") or DEFAULT_MODEL


def _listen(path: Path, model: str) -> Iterator[Cue]:
    """Transformers' long-form transcription, which moves Whisper's window along the sound."""
    spectra, audible = [], [np.zeros(0, bool)]
    for window in _windows(path):
        audible.append(np.abs(window).reshape(-1, _STEP).max(axis=1) > _SILENCE)
        spectra.append(_spectrum(window, model) if audible[-1].any() else None)
    is_audible = np.concatenate(audible)  # for each hundredth of a second
    if not is_audible.any():
        return
    import torch

    processor, whisper = _load(model)
    silence = _spectrum(np.zeros(_WINDOW, np.float32), model)
    features = torch.cat([silence if each is None else each for each in spectra], dim=2)
    multilingual = getattr(whisper.generation_config, "is_multilingual", False)
    with tqdm(
        desc=f"Transcribing {path.name}", total=len(is_audible) // 100, unit="s", delay=1
    ) as bar:
        output = whisper.generate(
            features,
            attention_mask=(torch.arange(features.shape[2]) < len(is_audible))[None].long(),
            **({"language": "en", "task": "transcribe"} if multilingual else {}),
            return_timestamps=True,
            return_segments=True,
            temperature=0.0,  # never sampled, so that machines agree
            # Whisper invents words for music and noise, but is unsure of them, so a window of such
            # words is dropped. Its own test for "no speech" lets music through, and is off.
            logprob_threshold=-1.0,
            no_speech_threshold=0.0,
            monitor_progress=lambda steps: bar.update(int(steps[0, 0]) // 100 - bar.n),
        )
    for segment in output["segments"][0]:
        text = plain_speech(processor.decode(segment["tokens"], skip_special_tokens=True))
        start, end = float(segment["start"]), min(float(segment["end"]), len(is_audible) / 100)
        # For a silent window, too, Whisper invents words, and it is sure of those.
        window = is_audible[round(start * 100) :][: _WINDOW // _STEP]
        if start < end and window.any() and any(map(str.isalpha, text)):
            yield Cue(round(start, 2), round(end, 2), text)


def _windows(path: Path) -> Iterator[np.ndarray]:
    """The sound in pieces of 30 s, and then a shorter one of whole steps."""
    waiting = np.zeros(0, np.float32)
    for blocks in batched(read_sound(path, _RATE, channels=1), 100):
        waiting = np.concatenate([waiting, *(block[0] for block in blocks)])
        while len(waiting) >= _WINDOW:
            yield waiting[:_WINDOW]
            waiting = waiting[_WINDOW:]
    if len(waiting) >= _STEP:
        yield waiting[: len(waiting) // _STEP * _STEP]


def _spectrum(window: np.ndarray, model: str) -> Any:
    """(1, mels, 3000). Made a window at a time, since a whole film's would take gigabytes."""
    return _load(model)[0](window, sampling_rate=_RATE, return_tensors="pt").input_features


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
        cause = first_line(error)
        raise GroundlingError(f"Cannot load the speech model {model}: {cause}") from error
