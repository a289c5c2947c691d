"""Turns texts into token ids without importing transformers, which takes seconds."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from groundling.backbones.cache import digest
from groundling.backbones.checkpoints import Checkpoint
from groundling.errors import GroundlingError, first_line
from groundling.files import atomic, home

Tokenize = Callable[[str], list[int]]


def sentencepiece(path: Path) -> Any:
    from sentencepiece import SentencePieceProcessor

    pieces = SentencePieceProcessor()
    try:
        # It gets the bytes because it cannot open a path that is not ASCII on Windows.
        pieces.load_from_serialized_proto(path.read_bytes())
    except RuntimeError as error:
        raise GroundlingError(f"{path} is damaged. Delete it, and fetch it again.") from error
    return pieces


def fast_tokenizer(checkpoint: Checkpoint, pad: bool) -> Tokenize:
    """A text is cut to the tower's limit, and with `pad` also padded to it."""
    from tokenizers import Tokenizer

    path = home() / "compiled" / f"tokenizer-{digest(checkpoint.identity)}.json"
    tokenizer = None
    with suppress(Exception):  # the library has no narrower error, for a missing or a damaged file
        tokenizer = Tokenizer.from_file(str(path))
    encode = (tokenizer or _build(checkpoint, pad, path)).encode
    return lambda text: encode(text).ids


def _build(checkpoint: Checkpoint, pad: bool, path: Path) -> Any:
    """The tokenizer that transformers would use, saved at `path` to be loaded without it."""
    from transformers import AutoConfig, AutoTokenizer, logging

    logging.set_verbosity_error()
    folder = checkpoint.tokenizer_folder
    length = AutoConfig.from_pretrained(
        folder, trust_remote_code=False
    ).text_config.max_position_embeddings
    try:
        full: Any = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        built = full.backend_tokenizer
    except Exception as error:  # each kind of tokenizer fails in its own way
        cause = first_line(error)
        raise GroundlingError(
            f"Cannot read the tokenizer of '{checkpoint.name}': {cause}"
        ) from error
    built.enable_truncation(length)
    built.enable_padding(pad_id=full.pad_token_id, length=length if pad else None)
    with atomic(path) as draft:
        draft.write_text(built.to_str(), encoding="utf-8")
    return built
