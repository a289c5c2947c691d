"""Frozen vectors for single words, from the semantic text tower or from a GloVe text file."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from groundling.backbones.encoder import Encoder
from groundling.errors import GroundlingError
from groundling.media.text_files import expecting, open_text

GLOVE_LENGTH = 6.0  # about that of a 300-wide GloVe vector, which the papers' settings assume


class WordVectors(nn.Module):
    """A GloVe model keeps its training words' vectors, and any other word is all zeros."""

    table: Tensor  # (words, E) from GloVe, or else (1, E): the text tower's mean word

    def __init__(self, facts: dict[str, Any], encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.rows = {word: row for row, word in enumerate(facts.get("glove_words", []))}
        self.register_buffer("table", torch.zeros(len(self.rows) or 1, facts["word_width"]))

    def forward(self, words: Sequence[str]) -> np.ndarray:
        """(len(words), E)."""
        table = self.table.numpy()
        if self.rows:
            rows = np.array([self.rows.get(word, -1) for word in words])
            return table[rows] * (rows >= 0)[:, None]
        # The tower gives all single words nearly the same vector. The rest tells them apart.
        vectors = self.encoder.semantic_text(words) - table
        return vectors * (GLOVE_LENGTH / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6))


def gather_word_vectors(
    words: Collection[str], glove: str, encoder: Encoder
) -> tuple[dict[str, Any], Tensor]:
    """The facts and the table of a `WordVectors` for these training words."""
    if not glove:
        mean = encoder.semantic_text(sorted(words)).mean(axis=0, keepdims=True)
        return {"word_width": mean.shape[1]}, torch.tensor(mean)
    vectors = read_glove(Path(glove).expanduser(), words)
    table = torch.tensor(np.stack(list(vectors.values())))
    return {"word_width": table.shape[1], "glove_words": list(vectors)}, table


def read_glove(path: Path, words: Collection[str]) -> dict[str, np.ndarray]:
    """The vectors of those `words` that the file has. A line is a word and then its numbers."""
    vectors: dict[str, np.ndarray] = {}
    with open_text(path) as file, expecting(path, "a GloVe text file"):
        for line in file:
            word, _, rest = line.partition(" ")
            # The largest GloVe file has a few entries of several words, such as "at name@x.com".
            if word in words and _is_number(rest.partition(" ")[0]):
                vectors.setdefault(word, np.array(rest.split(), np.float32))
        if not vectors:
            raise GroundlingError(f"{path} has a vector for none of the training texts' words.")
        if not np.isfinite(np.stack(list(vectors.values()))).all():
            raise ValueError("it holds numbers that are not finite")
    return vectors


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
