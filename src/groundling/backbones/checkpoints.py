"""Which frozen models to use, and where their files are."""

import difflib
import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from groundling.backbones.cache import digest
from groundling.backbones.sources import families
from groundling.errors import GroundlingError, first_line
from groundling.files import atomic, home
from groundling.progress import download_bar

if TYPE_CHECKING:
    from groundling.backbones.source import Source

# Weights come as safetensors only, and no Python file is fetched, so loading runs no code.
HUB_FILES = ["*.json", "*.txt", "*.model", "*.safetensors"]
HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)

BackboneNames = Mapping[str, str | PathLike | None]  # by role; None turns one off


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


@dataclass(frozen=True)
class Backbones:
    """The frozen models. The default revisions are those that the shipped weights saw."""

    owl: Checkpoint = Checkpoint(
        "google/owlvit-base-patch32", "cbc355fb364588351c5d51c7f74465e8e7ec6f72"
    )
    detr: Checkpoint | None = Checkpoint(
        "facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
    )
    siglip: Checkpoint = Checkpoint(
        "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
    )
    sam: Checkpoint = Checkpoint(  # only for masks: nothing is learned on it
        "facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5"
    )

    def pinned(self) -> "Backbones":
        return replace(self, **{role: each.pinned() for role, each in vars(self).items() if each})

    def replaced(self, names: BackboneNames) -> "Backbones":
        """Swap backbones by role, as in {"siglip": "some/folder"}. {"detr": None} turns it off."""
        changes: dict[str, Any] = {}
        for role, name in names.items():
            if role not in [field.name for field in fields(self)]:
                raise GroundlingError(
                    f"There is no backbone '{role}': use owl, detr, siglip or sam."
                )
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
