"""The models that a run keeps: the one that it was labelled with, and the one taught on it."""

import hashlib
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from groundling.backbones.cache import digest
from groundling.errors import GroundlingError
from groundling.files import remove_abandoned_drafts
from groundling.labelling.store import Store, one, start_folder, taught_folder
from groundling.model import Model
from groundling.progress import say
from groundling.storage import StoredModel, read_model, write_model


def model_hash(stored: StoredModel) -> str:
    """Of all that decides its answers, but for the backbones."""
    weights = {k: hashlib.sha256(v.tobytes()).hexdigest() for k, v in stored.weights.items()}
    return digest(ascii((stored.method, stored.settings, stored.facts, sorted(weights.items()))))


def model_for_run(store: Store, model: Model, reset: bool) -> Model:
    """What Teach made of `model`, if anything. Otherwise the run starts afresh from `model`."""
    with store.reading() as db:
        was_taught = one(db, "select taught_at from run")
    taught = _taught_from(model.stored, store.folder) if was_taught and not reset else None
    if taught:
        say("Labelling with the model that was taught on this run. --reset forgets it.")
    elif was_taught:
        say("This model has not been taught the run's decisions. Teach it in the review.")
        with store.writing() as db:
            db.execute("update run set taught_at = 0, is_teaching = 0")
    remove_abandoned_drafts(start_folder(store.folder).parent)
    write_model(model.stored, start_folder(store.folder))
    return Model(taught, model.encoder, model.effort) if taught else model


def _taught_from(stored: StoredModel, run: Path) -> StoredModel | None:
    backbones = {role: x and x["name"] for role, x in asdict(stored.backbones).items()}
    with suppress(GroundlingError):  # it was taught on other backbones, or has been removed
        if model_hash(read_model(start_folder(run), backbones)) == model_hash(stored):
            return read_model(taught_folder(run), backbones)
    return None
