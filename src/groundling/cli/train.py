"""`groundling train`."""

from pathlib import Path
from typing import Annotated

import typer

import groundling
from groundling.cli import options


def train(
    data: options.Data,
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    method: Annotated[str, typer.Option(help="The method to train.")] = "default",
    start: Annotated[
        str | None, typer.Option(help='A model to start from, or "scratch"; else the shipped one.')
    ] = None,
    setting: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Change a setting, as in epochs=20."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same weights.")] = 0,
    split: options.Split = None,
    text_column: options.TextColumn = None,
    file_column: options.FileColumn = None,
    backbone: options.Backbone = None,
    detr: options.Detr = True,
    runtime: options.Runtime = None,
) -> None:
    """Learn from photos or clips and their texts, with no boxes."""
    groundling.train(
        data,
        out,
        method=method,
        start=start,
        settings=options.setting_values(setting),
        seed=seed,
        split=split,
        text_column=text_column,
        file_column=file_column,
        backbones=options.backbone_names(backbone, detr),
        runtime=runtime,
    )
