"""Where a frozen model's files are, and what tells it from any other."""

import difflib
import hashlib
import json
import re
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import Any

from groundling.backbones.cache import digest
from groundling.errors import GroundlingError, first_line
from groundling.files import atomic, home
from groundling.progress import download_bar

# Weights come as safetensors only, and no Python file is fetched, so loading runs no code.
HUB_FILES = ["*.json", "*.txt", "*.model", "*.safetensors"]
HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def locate(name: str | PathLike, revision: str | None, needed: list[str]) -> Path:
    """The folder of a local or hub model.

    A pinned `revision` needs no request once the `needed` files are cached. Without one, the hub
    is asked for its latest, and the cached copy serves when it does not answer.
    """
    path = Path(name).expanduser()
    if path.is_dir():
        return path
    # Only "owner/name" can be a hub id. A mistyped path must not be sent to the hub.
    if not isinstance(name, str) or not HUB_ID.fullmatch(name):
        raise GroundlingError(f"There is no model folder at {name}.")

    import huggingface_hub as hub

    try:
        files = [hub.try_to_load_from_cache(name, file, revision=revision) for file in needed]
    except ValueError:  # not a name that the hub allows
        raise GroundlingError(f"There is no model folder at {name}.") from None
    cached = Path(str(files[0])).parent if all(isinstance(file, str) for file in files) else None
    if cached and revision:
        return cached
    if not cached and not revision:
        _refuse_typo(path)
    try:
        with download_bar(name) as bar:
            found = hub.snapshot_download(
                name, revision=revision, allow_patterns=HUB_FILES, tqdm_class=bar
            )
    except Exception as error:  # the hub client raises its own errors and its HTTP library's
        if cached:
            return cached
        raise GroundlingError(
            f"'{name}' is not a folder, and could not be fetched from the Hugging Face hub: "
            f"{first_line(error)}"
        ) from error
    return Path(found)


def _refuse_typo(path: Path) -> None:
    """Refuse "runs/modle" beside a model in runs/model, although it has the form of a hub id."""
    neighbours = [file.parent.name for file in path.parent.glob("*/config.json")]
    if close := difflib.get_close_matches(path.name, neighbours, n=1, cutoff=0.8):
        raise GroundlingError(
            f"There is no model folder at {path}. Did you mean {path.with_name(close[0])}? "
            "If it is a hub id, fetch it once from another folder."
        )


@dataclass(frozen=True)
class Checkpoint:
    """One frozen model: a hub id or a folder."""

    name: str
    revision: str | None = None  # the hub's commit, or the hash of a folder's files

    @cached_property
    def folder(self) -> Path:
        needed = ["config.json", "preprocessor_config.json", "model.safetensors"]
        folder = locate(self.name, self.revision, needed)
        for file in needed:
            if not (folder / file).is_file():
                raise GroundlingError(f"'{self.name}' is not a backbone: it has no {file}.")
        return folder

    @cached_property
    def identity(self) -> str:
        """Changes whenever the model's files do."""
        is_folder = Path(self.name).expanduser().is_dir()
        if is_folder:
            return _content_hash(self.folder)
        is_commit = self.revision is not None and len(self.revision) == 40
        return str(self.revision) if is_commit else self.folder.name

    @property
    def tokenizer_folder(self) -> Path:
        """`folder`, once the tokenizer's files are there too."""
        return locate(self.name, self.identity, ["tokenizer_config.json"])

    def read(self, file: str) -> dict[str, Any]:
        try:
            return json.loads((self.folder / file).read_bytes())
        except ValueError as error:
            raise GroundlingError(f"The {file} of '{self.name}' is damaged: {error}") from error

    def pinned(self) -> "Checkpoint":
        """The same model, named so that it stays the same from any folder and on any day."""
        path = Path(self.name).expanduser()
        return Checkpoint(str(path.resolve()) if path.is_dir() else self.name, self.identity)


def _content_hash(folder: Path) -> str:
    """Hashing gigabytes takes seconds, so the result is kept until a file is touched."""
    files = [file for pattern in HUB_FILES for file in folder.resolve().glob(pattern)]
    files.sort(key=str)  # as paths, they would sort without case on Windows, and hash otherwise
    # On Windows st_ctime is when a file was created, so only st_mtime shows that it was written.
    stamp = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns")
    note = home() / "hashes" / digest([(str(file), stamp(file.stat())) for file in files])
    kept = note.read_text("ascii", errors="replace") if note.exists() else ""
    if re.fullmatch("[0-9a-f]{32}", kept):
        return kept
    hashes = []
    for file in files:
        with file.open("rb") as content:
            hashes.append((file.name, hashlib.file_digest(content, "sha256").hexdigest()))
    with atomic(note) as draft:
        draft.write_text(digest(hashes), "ascii")
    return digest(hashes)
