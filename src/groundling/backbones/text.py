"""Text into the embedding spaces of OWL-ViT and SigLIP."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np
from cachetools import LRUCache

from groundling.backbones.cache import FeatureCache, digest
from groundling.backbones.checkpoints import Checkpoint
from groundling.backbones.runtime import Network, Runtime
from groundling.backbones.tokenizing import Tokenize, load_tokenizer
from groundling.streams import batched

REMEMBERED_TEXTS = 20_000
MAX_CHARACTERS = 1_000  # far more than either tower has room for


class TextEncoder:
    """One text tower. It loads on first use, and remembers recent texts."""

    def __init__(
        self, family: Literal["owl", "siglip"], checkpoint: Checkpoint, runtime: Runtime
    ) -> None:
        self.family, self.checkpoint, self.runtime = family, checkpoint, runtime
        self.identity = (family, checkpoint.identity, runtime.precision)
        self._remembered: LRUCache[str, np.ndarray] = LRUCache(REMEMBERED_TEXTS)
        self._lock = threading.Lock()

    def __call__(self, texts: Sequence[str], cache: FeatureCache | None = None) -> np.ndarray:
        """(len(texts), D) unit vectors. Words past the tower's limit are left out."""
        with self._lock:
            known = {text: self._recall(text, cache) for text in texts}
            new = [text for text, vector in known.items() if vector is None]
            for batch in batched(new, self.runtime.text_batch_size):
                for text, vector in zip(batch, self._embed(batch), strict=True):
                    known[text] = self._remembered[text] = vector
                    if cache:
                        cache.put(digest(self.identity, text), {"text": vector})
        return np.array([known[text] for text in texts])

    def _recall(self, text: str, cache: FeatureCache | None) -> np.ndarray | None:
        if (
            text not in self._remembered
            and cache
            and (got := cache.get(digest(self.identity, text)))
        ):
            self._remembered[text] = got["text"]
        return self._remembered.get(text)

    def _embed(self, texts: list[str]) -> np.ndarray:
        # Both towers were trained on lower case. A lone surrogate is not text, and becomes "?".
        clean = [text[:MAX_CHARACTERS].lower().encode(errors="replace").decode() for text in texts]
        return self.network(np.array(self.tokenize(clean), np.int64))[0]

    @cached_property
    def network(self) -> Network:
        return self.runtime.load(f"{self.family}-text", self.checkpoint)

    @cached_property
    def tokenize(self) -> Tokenize:
        return load_tokenizer(self.checkpoint, pad_fully=self.family == "siglip")
