"""`groundling reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from groundling.cli import options, train


def reproduce(
    data: Annotated[
        Path, typer.Argument(help="A folder with refcoco, youcook2 or activitynet folders in it.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for tables.md, tables.json and each run.")],
    table: Annotated[
        list[str] | None, typer.Option(help="truth, icr, eta, forms or detected; else all.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many times to train each model.")] = 3,
    preset: train.Preset = None,
    setting: train.Setting = None,
    features: train.Features = None,
    backbone: options.Backbone = None,
    detr: options.Detr = True,
    runtime: options.Runtime = None,
) -> None:
    """Train and score the papers' methods, with controls. A stopped run goes on where it was."""
    from groundling.research.reproduce import reproduce

    page = reproduce(
        data,
        out,
        tables=table or (),
        seeds=seeds,
        preset=preset,
        settings=options.setting_values(setting),
        features=features,
        backbones=options.backbone_names(backbone, detr),
        runtime=runtime,
    )
    print(page, end="")
