"""`groundling label` and `groundling export`."""

from pathlib import Path
from typing import Annotated

import typer

import groundling
from groundling.cli import options

Format = Annotated[
    str | None,
    typer.Option(help="coco, yolo, voc, label-studio or jsonl; else the run's own, at first coco."),
]


def label(
    data: options.Data,
    out: Annotated[Path, typer.Option(help="The folder to write; the same one resumes.")],
    model: options.ModelName = None,
    effort: Annotated[
        str | None, typer.Option(help="normal or best; else the run's own, at first normal.")
    ] = None,
    format: Format = None,
    classes: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME,NAME=NEW",
            help="Pick and rename, as in ship,airplane=aircraft. Captions are then optional.",
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(help="Keep every box with this score or more, in place of the default rule."),
    ] = None,
    masks: Annotated[bool | None, typer.Option(help="Give every box a mask.")] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help='A Ray cluster\'s address, or "local".')
    ] = None,
    split: options.Split = None,
    text_column: options.TextColumn = None,
    file_column: options.FileColumn = None,
    backbone: options.Backbone = None,
    detr: options.Detr = True,
    runtime: options.Runtime = None,
    prune: Annotated[
        bool,
        typer.Option("--prune", help="Remove the pictures that DATA lacks, and their decisions."),
    ] = False,
    reset: Annotated[
        bool, typer.Option("--reset", help="Forget the options that the run remembers.")
    ] = False,
) -> None:
    """Turn captioned photos and clips into a detection dataset."""
    summary = groundling.label(
        data,
        out,
        model=model,
        effort=effort,
        format=format,
        classes=classes or None,
        threshold=threshold,
        masks=masks,
        ray=ray,
        split=split,
        text_column=text_column,
        file_column=file_column,
        backbones=options.backbone_names(backbone, detr),
        runtime=runtime,
        prune=prune,
        reset=reset,
    )
    print(summary.path)


def export(
    run: Annotated[Path, typer.Argument(help="A folder that `groundling label` wrote.")],
    format: Format = None,
    out: Annotated[Path | None, typer.Option(help="The folder to write; else the run's.")] = None,
) -> None:
    """Write a labelling run, with its decisions, in a dataset format."""
    from groundling.labelling.review import Review

    print(Review(run).export(format, out))
