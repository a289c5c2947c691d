"""A model on disk: config.json and model.safetensors, neither of which can hold code."""

import json
import os
import shutil
import time
from dataclasses import asdict, dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from groundling.backbones.cache import Arrays
from groundling.backbones.checkpoints import Checkpoint, locate
from groundling.backbones.roles import BackboneNames, Backbones
from groundling.errors import GroundlingError
from groundling.files import atomic, move
from groundling.migrations import from_format_1

FORMAT = "groundling-model"
FORMAT_VERSION = 2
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

    def with_backbones(self, names: BackboneNames) -> "StoredModel":
        """The same method on other backbones. Weights mean nothing in another embedding space."""
        new = self.backbones.replaced(names)
        if new.embedding_space == self.backbones.recorded_space:
            return replace(self, backbones=new)
        if self.folder != SHIPPED and self.weights:
            raise GroundlingError(
                "A trained model needs the backbones that it was trained on. "
                "These differ: use the earlier ones, or train again."
            )
        return StoredModel(self.method, new, self.settings)


def read_model(
    name: str | PathLike | None = None,
    backbones_by_role: BackboneNames | None = None,
) -> StoredModel:
    """The shipped model, a folder, or a hub id. `backbones_by_role` can say where its own moved."""
    if name is not None:
        _recover(Path(name))
    folder = SHIPPED if name is None else locate(name, None, [CONFIG, WEIGHTS])
    config = _read_config(folder)
    if config is None:
        raise GroundlingError(f"{folder} is not a groundling model: it has no {CONFIG} of ours.")
    if config.get("format_version") not in (1, FORMAT_VERSION):
        raise GroundlingError(
            f"{folder} has model format {config.get('format_version')}, and this release reads "
            f"formats up to {FORMAT_VERSION}. Upgrade groundling."
        )
    try:
        weights = load_file(folder / WEIGHTS)
        if config["format_version"] == 1:
            table = json.loads((SHIPPED / CONFIG).read_bytes())["settings"]["weights"]
            config, weights = from_format_1(config, weights, table)
        checkpoints = {role: c and Checkpoint(**c) for role, c in config["backbones"].items()}
        parts = {part: dict(config[part]) for part in ("settings", "facts", "training")}
        backbones = Backbones(**checkpoints)
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise ValueError("some of its weights are not numbers")
        stored = StoredModel(config["method"], backbones, **parts, weights=weights, folder=folder)
    except (AttributeError, KeyError, TypeError, ValueError, OSError, SafetensorError) as error:
        raise GroundlingError(f"The model in {folder} is damaged: {error}") from error
    return stored.with_backbones(backbones_by_role or {})


def check_destination(folder: Path) -> None:
    """Refuse a place where writing a model would destroy something that is not a model."""
    _recover(folder)
    if os.path.ismount(folder) or Path.cwd().is_relative_to(folder):  # neither can be swapped whole
        raise GroundlingError(f"{folder} is in use or a mount point. Name a folder inside it.")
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
    texts = {CONFIG: json.dumps(config, indent=2) + "\n", **(pages or {})}
    files = {name: text.encode(errors="replace") for name, text in texts.items()}
    files[WEIGHTS] = save({k: np.array(v, order="C") for k, v in model.weights.items()})
    shutil.rmtree(_previous(folder), ignore_errors=True)
    try:
        with atomic(folder) as draft:
            draft.mkdir()
            if folder.exists():  # files that the user keeps beside an earlier model stay
                shutil.copytree(folder, draft, dirs_exist_ok=True, symlinks=True)
            for name, content in files.items():
                (draft / name).unlink(missing_ok=True)  # never write through a link
                (draft / name).write_bytes(content)
            if folder.exists():
                _make_way(folder, draft)
    finally:
        _recover(folder)
    shutil.rmtree(_previous(folder), ignore_errors=True)


def _make_way(folder: Path, draft: Path) -> None:
    """Move the earlier model aside. Windows refuses while one of its files is open."""
    try:
        move(folder, _previous(folder))
    except PermissionError:
        spare = folder.with_name(f"{folder.name}-{time.strftime('%Y%m%d-%H%M%S')}")
        move(draft, spare)
        raise GroundlingError(
            f"Cannot replace {folder}: another program has it open. The new model is in {spare}."
        ) from None


def _previous(folder: Path) -> Path:
    """Where an earlier model waits for the instant in which it is replaced."""
    return folder.parent / f".{folder.name}.previous"


def _recover(folder: Path) -> None:
    """Finish or undo a replacement that was cut short."""
    if _previous(folder).is_dir() and not folder.exists():
        _previous(folder).rename(folder)


def _read_config(folder: Path) -> dict[str, Any] | None:
    try:
        config = json.loads((folder / CONFIG).read_bytes())
    except (OSError, ValueError):
        return None
    return config if isinstance(config, dict) and config.get("format") == FORMAT else None
