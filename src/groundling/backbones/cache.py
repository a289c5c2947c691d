"""The feature cache: one write-once safetensors file an entry, named by a hash of what made it.

There is no index to corrupt and no lock to hold, so kills, parallel processes and network file
systems are all safe: an entry is either whole or absent.
"""

import hashlib
import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from groundling.files import atomic, home, remove_abandoned_drafts

Arrays = dict[str, np.ndarray]

FORMAT_VERSION = 1


def digest(*parts: object) -> str:
    """A name for everything in `parts`, which must have stable reprs."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def _checksum(arrays: Arrays) -> str:
    return " ".join(f"{zlib.crc32(arrays[name].tobytes()):x}" for name in sorted(arrays))


class FeatureCache:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = Path(folder or os.environ.get("GROUNDLING_FEATURES") or home() / "features")

    def __contains__(self, key: str) -> bool:
        return self._path(key).exists()

    def get(self, key: str) -> Arrays | None:
        """None for an entry that is absent or damaged, which the caller then makes again."""
        try:
            with safe_open(self._path(key), "numpy") as file:
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                recorded = (file.metadata() or {}).get("checksum")
        except (OSError, SafetensorError):
            return None
        return arrays if recorded in (None, _checksum(arrays)) else None

    def put(self, key: str, arrays: Arrays) -> None:
        arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        try:
            # Writes do not wait for the disk, so a power cut can leave zeros under a whole header.
            with atomic(self._path(key), durable=False) as draft:
                draft.write_bytes(save(arrays, {"checksum": _checksum(arrays)}))
        except PermissionError:  # Windows cannot replace an entry that another process is reading
            if key not in self:
                raise

    def usage(self) -> tuple[int, int]:
        """The number of entries, and their bytes."""
        sizes = [path.stat().st_size for path in self._files()]
        return len(sizes), sum(sizes)

    def clear(self) -> None:
        """Delete the entries, and nothing else that the folder may hold."""
        for path in self._files():
            path.unlink(missing_ok=True)
        for folder in self.folder.glob("features-v*/??"):
            remove_abandoned_drafts(folder)

    def _path(self, key: str) -> Path:
        return self.folder / f"features-v{FORMAT_VERSION}" / key[:2] / f"{key}.safetensors"

    def _files(self) -> Iterator[Path]:
        return self.folder.glob("features-v*/??/[!.]*.safetensors")  # drafts start with a dot


class VocabularyCache(FeatureCache):
    """Embeddings of the program's own word lists, which every process would otherwise remake."""

    def __init__(self) -> None:
        super().__init__(home() / "vocabularies")

    def put(self, key: str, arrays: Arrays) -> None:
        with suppress(OSError):  # a read-only cache costs a little time, and no answer
            super().put(key, arrays)
