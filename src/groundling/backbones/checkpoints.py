"""Which frozen models to use, and where their files are."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from groundling.backbones.cache import digest
from groundling.backbones.sources import families
from groundling.errors import GroundlingError
from groundling.files import atomic, home

if TYPE_CHECKING:
    from groundling.backbones.source import Source

# Weights come as safetensors only, and no Python file is fetched, so loading runs no code.
HUB_FILES = ["*.json", "*.txt", "*.model", "*.safetensors"]


def locate(name: str | PathLike, revision: str | None, needed: list[str]) -> Path:
    """The folder of a local or hub model. Makes no request when the `needed` files are cached."""
    path = Path(name).expanduser()
    if path.is_dir():
        return path
    # Only "owner/name" can be a hub id. A mistyped path must not be sent to the hub.
    is_local = not isinstance(name, str) or name.startswith((".", "~")) or path.is_absolute()
    if is_local or len(path.parts) != 2 or (path.parent.exists() and not revision):
        raise GroundlingError(f"There is no model folder at {name}.")

    import huggingface_hub as hub

    try:
        cached = [hub.try_to_load_from_cache(str(name), file, revision=revision) for file in needed]
        if all(isinstance(file, str) for file in cached):
            return Path(str(cached[0])).parent
        return Path(hub.snapshot_download(str(name), revision=revision, allow_patterns=HUB_FILES))
    except Exception as error:  # the hub client raises its own errors and its HTTP library's
        cause = str(error).strip().partition("\n")[0]
        raise GroundlingError(
            f"'{name}' is not a folder, and could not be fetched from the Hugging Face hub: {cause}"
        ) from error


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

    def family(self, role: str) -> type["Source"]:
        """The kind of source that runs this model. Refuses a model that cannot fill the role."""
        fitting = {name: family for name, family in families().items() if family.role == role}
        model_type = str(self.read("config.json").get("model_type")).replace("-", "_")
        if model_type not in fitting:
            raise GroundlingError(f"'{self.name}' is not a model of type {' or '.join(fitting)}.")
        return fitting[model_type]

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
    files = sorted(file for pattern in HUB_FILES for file in folder.resolve().glob(pattern))
    stamps = [(str(file), file.stat().st_size, file.stat().st_ctime_ns) for file in files]
    note = home() / "hashes" / digest(stamps)
    if not note.exists():
        hashes = []
        for file in files:
            with file.open("rb") as content:
                hashes.append((file.name, hashlib.file_digest(content, "sha256").hexdigest()))
        with atomic(note) as draft:
            draft.write_text(digest(hashes))
    return note.read_text()


@dataclass(frozen=True)
class Backbones:
    """The three frozen models. The default revisions are those that the shipped weights saw."""

    owl: Checkpoint = Checkpoint(
        "google/owlvit-base-patch32", "cbc355fb364588351c5d51c7f74465e8e7ec6f72"
    )
    detr: Checkpoint | None = Checkpoint(
        "facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
    )
    siglip: Checkpoint = Checkpoint(
        "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
    )

    def pinned(self) -> "Backbones":
        return Backbones(self.owl.pinned(), self.detr and self.detr.pinned(), self.siglip.pinned())

    def replaced(self, names: Mapping[str, str | PathLike | None]) -> "Backbones":
        """Swap backbones by role, as in {"siglip": "some/folder"}. {"detr": None} turns it off."""
        changes: dict[str, Any] = {}
        for role, name in names.items():
            if role not in [field.name for field in fields(self)]:
                raise GroundlingError(f"There is no backbone '{role}': use owl, detr or siglip.")
            current = getattr(self, role)
            if name is None:
                if role != "detr":
                    raise GroundlingError("Only the detr backbone can be turned off.")
                changes[role] = None
            elif current is None or current.name != str(name):
                changes[role] = Checkpoint(str(name))
                changes[role].family(role)
        return replace(self, **changes)

    @property
    def embedding_space(self) -> tuple[str, str]:
        """What learned weights depend on. DETR only offers boxes."""
        return self.owl.identity, self.siglip.identity

    @property
    def recorded_space(self) -> tuple[str, str]:
        """`embedding_space` as it was when these were pinned, whatever is in their folders now."""
        return self.owl.revision or self.owl.identity, self.siglip.revision or self.siglip.identity
