"""`groundling prepare` and `groundling cache`."""

from typing import Annotated

import typer

import groundling
from groundling.cli import options


def prepare(
    model: options.ModelName = None,
    backbone: options.Backbone = None,
    detr: options.Detr = True,
    runtime: options.Runtime = None,
) -> None:
    """Download and convert everything now, for use offline."""
    from groundling.media import speech
    from groundling.progress import say

    names = options.backbone_names(backbone, detr)
    encoder = groundling.load(model, backbones=names, runtime=runtime).encoder
    encoder.prepare()
    speech.prepare()
    say(f"Ready to run offline, on {encoder.runtime.precision}.")


def cache(
    clear: Annotated[bool, typer.Option("--clear", help="Delete the cached features.")] = False,
) -> None:
    """Show the feature cache, or clear it."""
    from groundling.backbones.cache import FeatureCache

    features = FeatureCache()
    if clear:
        features.clear()
    entries, size = features.usage()
    print(f"{features.folder}: {entries} entries, {size / 1e6:.1f} MB")
