"""`groundling prepare` and `groundling cache`."""

import shutil
from typing import Annotated

import typer

import groundling
from groundling.cli import options


def prepare(
    model: options.ModelName = None,
    masks: Annotated[bool, typer.Option(help="Prepare the mask model too.")] = True,
    backbone: options.Backbone = None,
    detr: options.Detr = True,
    runtime: options.Runtime = None,
) -> None:
    """Download and convert everything now, for use offline."""
    from groundling import sample_photos
    from groundling.media import speech
    from groundling.progress import say

    names = options.backbone_names(backbone, detr)
    loaded = groundling.load(model, backbones=names, runtime=runtime)
    loaded.encoder.prepare()
    loaded.find(sample_photos.PHOTOS[0], "the red cup")  # which embeds the commonest words
    if masks:
        loaded.segmenter.prepare()
    speech.prepare()
    say(f"Ready to run offline, on {loaded.encoder.runtime.precision}.")


def cache(
    clear: Annotated[bool, typer.Option("--clear", help="Delete them.")] = False,
) -> None:
    """Show the cached features and the photos that were fetched for datasets, or clear them."""
    from groundling.backbones.cache import FeatureCache
    from groundling.datasets.downloads import downloads_folder

    features, downloads = FeatureCache(), downloads_folder()
    if clear:
        features.clear()
        shutil.rmtree(downloads, ignore_errors=True)
    entries, size = features.usage()
    print(f"{features.folder}: {entries} entries, {size / 1e6:.1f} MB")
    if sizes := [file.stat().st_size for file in downloads.glob("*/*")]:
        print(f"{downloads}: {len(sizes)} files, {sum(sizes) / 1e6:.1f} MB")
