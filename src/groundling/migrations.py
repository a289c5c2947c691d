"""Reads model folders of earlier formats. The files themselves never change."""

from typing import Any

from groundling.backbones.cache import Arrays

# Format 1's settings that still mean what they did, with the defaults that they had.
_KEPT = {
    "threshold": 0.35, "min_mentions": 5, "max_vocabulary": 1000, "negatives": 1.0, "extent": 1.0,
    "self_training": 0.4, "min_auc": 0.8, "min_gain": 0.35, "adapter": True, "rank": 32,
}  # fmt: skip
# Its cue weights, with their defaults and the weights that do their jobs now.
_CUES = {
    "look": (45.0, ["kind.look", "choice.look"]),
    "detector": (4.5, ["kind.label"]),
    "crop": (75.0, ["kind.crop", "choice.crop"]),
    "preferences": (1.0, ["choice.size", "choice.caption_size", "choice.caption_centre"]),
    "across": (24.0, ["choice.position"]),
    "depth": (9.0, ["choice.depth"]),
    "middle": (19.0, ["choice.middle"]),
    "ordinal": (10.0, ["choice.order"]),
    "spatial": (4.0, ["relation.geometry"]),
    "contact": (0.8, ["has.owner"]),
}


def from_format_1(
    config: dict[str, Any], weights: Arrays, table: dict[str, float]
) -> tuple[dict[str, Any], Arrays]:
    """The default method now has a `table` of weights, and other units. DTMR has `joint`.

    A setting that the user changed is carried over, and a cue weight in proportion.
    """
    if config["method"] in ("dtmr", "dtmr-kd"):
        return config | {"settings": config["settings"] | {"joint": False}}, weights
    if config["method"] != "default":
        return config, weights
    old = config["settings"]
    settings = {name: old[name] for name, usual in _KEPT.items() if old.get(name, usual) != usual}
    settings["weights"] = {
        new: table[new] * old[name] / usual
        for name, (usual, successors) in _CUES.items()
        for new in successors
        if old.get(name, usual) != usual and new in table
    }
    # A learned name stood beside the detector's logits, weighted thus. Now it is added to them.
    detector_weight = old.get("name", 1.1) + old.get("words", 0.4) or 1
    weights = {
        name: array / detector_weight if name.startswith("names.") else array
        for name, array in weights.items()
    }
    training = config["training"] | {"format_1_settings": old}
    return config | {"settings": settings, "training": training}, weights
