"""The public `train`. True boxes reach training through this file alone, and only on request."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from groundling.backbones.cache import FeatureCache
from groundling.backbones.encoder import Encoder
from groundling.backbones.runtime import choose_runtime
from groundling.datasets.label_files import boxes_to_train_on
from groundling.errors import GroundlingError
from groundling.model import Model
from groundling.progress import say
from groundling.storage import StoredModel
from groundling.training import run
from groundling.training.plan import make_plan


def train(
    data: str | PathLike,
    out: str | PathLike,
    *,
    boxes: str | PathLike | None = None,
    method: str = "default",
    candidates: str | Mapping[str, np.ndarray] | None = "detected",
    choose_by_accuracy: str | PathLike | None = None,
    features: str | PathLike | None = None,
    split: str | None = None,
    **options: Any,
) -> Model:
    """Learn from photos or clips and their texts, write the model to `out`, and return it.

    `boxes` is a reviewed labelling run, a manifest with `truth`, or COCO, YOLO or VOC labels. With
    it, `data` needs no captions.

    `options` are those of `groundling.training.run.train`: classes, start, teacher, preset,
    settings, seed, text_column, file_column, backbones, runtime and ray. After a kill, the same
    call goes on where it stopped.

    The model's record names each of these, which are for research. `candidates="truth"` learns
    among each photo's annotated boxes. `choose_by_accuracy` names data whose true boxes pick the
    checkpoint. `features` is a folder of precomputed proposals and features.
    """
    is_plain = candidates == "detected" and features is None
    if not is_plain or choose_by_accuracy is not None:
        from groundling.research.protocols import make_protocol

        if features is not None and options.get("ray"):
            raise GroundlingError("Precomputed features need no cluster.")
        options["protocol"], options["candidates"] = make_protocol(
            data, split, method, candidates, choose_by_accuracy, features
        )
    texts: str | PathLike | None = data
    if boxes is not None:
        from groundling.labelling.boxed import has_captions, read_boxes

        checker = _untrained(method, options)
        options["boxed"] = read_boxes(boxes, data, split, options.get("classes"), checker)
        del checker  # before training loads the backbones for itself
        columns = options.get("text_column") or options.get("file_column")
        texts = data if columns or has_captions(data) else None
    elif is_plain and (unused := boxes_to_train_on(Path(data))):
        say(f"{unused} holds boxes, which are not used. To learn from them, add --boxes {unused}")
    return run.train(texts, out, method=method, split=split, **options)


def _untrained(method: str, options: Mapping[str, Any]) -> Model:
    """On the backbones that training will use, so that the two share their features."""
    plan = make_plan(method, start=options.get("start"), backbones=options.get("backbones"))
    backbones, runtime = plan.initial.backbones, choose_runtime(options.get("runtime"))
    return Model(StoredModel(backbones=backbones), Encoder(backbones, runtime, FeatureCache()))
