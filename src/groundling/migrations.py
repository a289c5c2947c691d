"""Model folders of earlier formats, read into today's. The files themselves never change."""

from typing import Any

from groundling.backbones.cache import Arrays

# Format 1's settings that still mean what they did. Its others were cue weights.
_LEARNING_SETTINGS = (
    "min_mentions", "max_vocabulary", "negatives", "extent", "self_training", "min_auc",
    "min_visible", "min_gain", "adapter", "rank",
)  # fmt: skip
_THRESHOLD_1 = 0.35


def from_format_1(config: dict[str, Any], weights: Arrays) -> tuple[dict[str, Any], Arrays]:
    """The default method now has a table of weights, and other units. DTMR has `joint`."""
    if config["method"] in ("dtmr", "dtmr-kd"):
        return config | {"settings": config["settings"] | {"joint": False}}, weights
    if config["method"] != "default":
        return config, weights
    old = config["settings"]
    settings = {name: old[name] for name in _LEARNING_SETTINGS if name in old}
    if old.get("threshold", _THRESHOLD_1) != _THRESHOLD_1:  # the user chose it
        settings["threshold"] = old["threshold"]
    # A learned name stood beside the detector's logits, weighted thus. Now it is added to them.
    detector_weight = old.get("name", 1.1) + old.get("words", 0.4) or 1
    weights = {
        name: array / detector_weight if name.startswith("names.") else array
        for name, array in weights.items()
    }
    training = config["training"] | {"format_1_settings": old}
    return config | {"settings": settings, "training": training}, weights
