"""A model on disk: config.json and model.safetensors, neither of which can hold code."""

import json
import shutil
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from groundling.backbones.cache import Arrays
from groundling.backbones.checkpoints import Backbones, Checkpoint, locate
from groundling.errors import GroundlingError
from groundling.files import atomic

FORMAT = "groundling-model"
FORMAT_VERSION = 1
CONFIG, WEIGHTS = "config.json", "model.safetensors"
SHIPPED = Path(__file__).parent / "shipped"


@dataclass
class StoredModel:
    """Everything in a model folder."""

    method: str = "default"
    backbones: Backbones = field(default_factory=Backbones)
    settings: dict[str, Any] = field(default_factory=dict)  # the method's
    facts: dict[str, Any] = field(default_factory=dict)  # what it took from the texts: a vocabulary
    training: dict[str, Any] = field(default_factory=dict)  # the data, schedule and protocol
    weights: Arrays = field(default_factory=dict)
    folder: Path | None = None  # where it was read from

    def with_backbones(self, names: Mapping[str, str | PathLike | None]) -> "StoredModel":
        """The same method on other backbones. Weights mean nothing in another embedding space."""
        new = self.backbones.replaced(names)
        if (new.owl, new.siglip) == (self.backbones.owl, self.backbones.siglip):
            return replace(self, backbones=new)
        if self.folder != SHIPPED and self.weights:
            raise GroundlingError(
                "A trained model needs the owl and siglip backbones that it was trained on. "
                "Train again on the new ones."
            )
        return StoredModel(self.method, new, self.settings)


def read_model(name: str | PathLike | None = None) -> StoredModel:
    """The shipped model, a folder, or a hub id."""
    folder = SHIPPED if name is None else _folder(name)
    config = _read_config(folder)
    if config is None:
        raise GroundlingError(f"{folder} is not a groundling model: it has no {CONFIG} of ours.")
    if config.get("format_version") != FORMAT_VERSION:
        raise GroundlingError(
            f"{folder} has model format {config.get('format_version')}, and this release reads "
            f"format {FORMAT_VERSION}. Upgrade groundling."
        )
    try:
        checkpoints = {role: c and Checkpoint(**c) for role, c in config["backbones"].items()}
        parts = {part: dict(config[part]) for part in ("settings", "facts", "training")}
        weights = load_file(folder / WEIGHTS)
        backbones = Backbones(**checkpoints)
        return StoredModel(config["method"], backbones, **parts, weights=weights, folder=folder)
    except (AttributeError, KeyError, TypeError, ValueError, OSError, SafetensorError) as error:
        raise GroundlingError(f"The model in {folder} is damaged: {error}") from error


def check_destination(folder: Path) -> None:
    """Refuse a place where writing a model would destroy something that is not a model."""
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir()) and not _read_config(folder)):
        raise GroundlingError(f"{folder} exists and is not a model. Choose a new or empty folder.")


def write_model(model: StoredModel, folder: Path, pages: dict[str, str] | None = None) -> None:
    """Write all of the model or none of it. `pages` are text files to go with it, by name."""
    folder = folder.resolve()
    check_destination(folder)
    config = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "method": model.method,
        "backbones": asdict(model.backbones.pinned()),
        "settings": model.settings,
        "training": model.training,
        "facts": model.facts,
    }
    previous = folder.with_name(f".previous-{uuid.uuid4().hex}")
    with atomic(folder) as draft:
        draft.mkdir()
        if folder.exists():  # files that the user keeps beside an earlier model stay
            shutil.copytree(folder, draft, dirs_exist_ok=True, symlinks=True)
        texts = {CONFIG: json.dumps(config, indent=2) + "\n", **(pages or {})}
        files = {name: text.encode(errors="replace") for name, text in texts.items()}
        files[WEIGHTS] = save({k: np.array(v, order="C") for k, v in model.weights.items()})
        for name, content in files.items():
            (draft / name).unlink(missing_ok=True)  # never write through a link
            (draft / name).write_bytes(content)
        if folder.exists():
            folder.rename(previous)
    shutil.rmtree(previous, ignore_errors=True)


def _folder(name: str | PathLike) -> Path:
    path = Path(name).expanduser()
    if path.is_dir():
        return path
    # Only "owner/name" can be a hub id. A mistyped path must not be sent to the hub.
    looks_local = not isinstance(name, str) or path.is_absolute() or path.parent.exists()
    if looks_local or len(path.parts) != 2:
        raise GroundlingError(f"There is no model folder at {name}.")
    return locate(str(name), None, [CONFIG, WEIGHTS])


def _read_config(folder: Path) -> dict[str, Any] | None:
    try:
        config = json.loads((folder / CONFIG).read_bytes())
    except (OSError, ValueError):
        return None
    return config if isinstance(config, dict) and config.get("format") == FORMAT else None
