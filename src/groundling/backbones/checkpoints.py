"""Which frozen models to use, and where their files are."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from groundling.errors import GroundlingError

# Weights come as safetensors only, and no Python file is fetched, so loading runs no code.
HUB_FILES = ["*.json", "*.txt", "*.safetensors"]


def locate(name: str, revision: str | None, needed: list[str]) -> Path:
    """The folder of a local or hub model. Makes no request when the `needed` files are cached."""
    if Path(name).is_dir():
        return Path(name)

    import huggingface_hub as hub

    try:
        cached = [hub.try_to_load_from_cache(name, file, revision=revision) for file in needed]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        return Path(hub.snapshot_download(name, revision=revision, allow_patterns=HUB_FILES))
    except Exception as error:  # the hub client raises its own errors and its HTTP library's
        cause = str(error).strip().partition("\n")[0]
        raise GroundlingError(
            f"'{name}' is not a folder, and could not be fetched from the Hugging Face hub: {cause}"
        ) from error


@dataclass(frozen=True)
class Checkpoint:
    """One frozen model: a hub id or a folder."""

    name: str
    revision: str | None = None

    @cached_property
    def folder(self) -> Path:
        needed = ["config.json", "preprocessor_config.json", "model.safetensors"]
        folder = locate(self.name, self.revision, needed)
        for file in needed:
            if not (folder / file).is_file():
                raise GroundlingError(f"'{self.name}' is not a backbone: it has no {file}")
        return folder

    @cached_property
    def identity(self) -> str:
        """Changes whenever the weights do: the hub's commit, or a folder's file sizes and times."""
        if not Path(self.name).is_dir():
            is_commit = self.revision is not None and len(self.revision) == 40
            return str(self.revision) if is_commit else self.folder.name
        files = sorted(file for file in self.folder.iterdir() if file.is_file())
        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        return hashlib.sha1(repr(stamps).encode()).hexdigest()

    def read(self, file: str) -> dict[str, Any]:
        return json.loads((self.folder / file).read_bytes())

    def pinned(self) -> "Checkpoint":
        """The same model, named so that it stays the same from any folder and on any day."""
        name = str(Path(self.name).resolve()) if Path(self.name).is_dir() else self.name
        return Checkpoint(name, self.identity)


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
            if role not in ("owl", "detr", "siglip"):
                raise GroundlingError(f"There is no backbone '{role}': use owl, detr or siglip.")
            if name is None and role != "detr":
                raise GroundlingError("Only the detr backbone can be turned off.")
            current = getattr(self, role)
            if name is None or current is None or current.name != str(name):
                changes[role] = None if name is None else Checkpoint(str(name))
        return replace(self, **changes)
