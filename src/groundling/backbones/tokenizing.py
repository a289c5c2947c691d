"""Texts into token ids, without importing transformers, which takes longer than a question."""

from collections.abc import Callable

from groundling.backbones.cache import digest
from groundling.backbones.checkpoints import Checkpoint, locate
from groundling.files import atomic, home

Tokenize = Callable[[list[str]], list[list[int]]]  # rows of one length


def load_tokenizer(checkpoint: Checkpoint, pad_fully: bool) -> Tokenize:
    """Rows are cut to the tower's limit, and with `pad_fully` also padded to it."""
    folder = locate(checkpoint.name, checkpoint.revision, ["tokenizer_config.json"])
    if pad_fully and (folder / "tokenizer.model").exists():
        # SigLIP 2's own file loads in a twentieth of the time that its JSON copy takes.
        from sentencepiece import SentencePieceProcessor

        pieces = SentencePieceProcessor(str(folder / "tokenizer.model"))
        length = checkpoint.read("config.json")["text_config"].get("max_position_embeddings", 64)
        ending = [pieces.eos_id()] + [pieces.pad_id()] * length
        return lambda texts: [(pieces.encode(t)[: length - 1] + ending)[:length] for t in texts]

    from tokenizers import Tokenizer

    path = home() / "compiled" / f"tokenizer-{digest(checkpoint.identity)}.json"
    if not path.exists():
        from transformers import AutoConfig, AutoTokenizer, logging

        logging.set_verbosity_error()
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False).text_config
        full = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        length, built = config.max_position_embeddings, full.backend_tokenizer
        built.enable_truncation(length)
        built.enable_padding(pad_id=full.pad_token_id, length=length if pad_fully else None)
        with atomic(path) as draft:
            built.save(str(draft), pretty=False)
    tokenizer = Tokenizer.from_file(str(path))
    return lambda texts: [encoding.ids for encoding in tokenizer.encode_batch(texts)]
