"""`groundling eval`."""

import json
from pathlib import Path
from typing import Annotated

import typer

import groundling
from groundling.cli import options, train


def evaluate(
    data: options.Data,
    model: options.ModelName = None,
    effort: options.Effort = "normal",
    candidates: Annotated[
        str, typer.Option(help='"detected", or "truth" to choose among the annotated boxes.')
    ] = "detected",
    as_json: options.Json = False,
    predictions: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write every prediction, as JSON Lines.")
    ] = None,
    draw: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write pictures of right and wrong cases.")
    ] = None,
    submission: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="Write a video dataset's submission, as .json or .zip."),
    ] = None,
    mean_ap: Annotated[
        bool, typer.Option("--map/--no-map", help="Work out mAP, where phrases are class names.")
    ] = True,
    whole_answers: Annotated[
        bool | None,
        typer.Option(
            "--whole-answers/--no-whole-answers",
            help="Score all the matches too; else only where the truth lists all that fits.",
        ),
    ] = None,
    masks: Annotated[bool, typer.Option(help="Score masks, where the truth has polygons.")] = True,
    features: train.Features = None,
    split: options.Split = None,
    text_column: options.TextColumn = None,
    file_column: options.FileColumn = None,
    backbone: options.Backbone = None,
    detr: options.Detr = True,
    runtime: options.Runtime = None,
) -> None:
    """Score a model against true boxes."""
    report = groundling.evaluate(
        data,
        model,
        effort=effort,
        candidates=candidates,
        features=features,
        split=split,
        predictions=predictions,
        draw=draw,
        submission=submission,
        mean_ap=mean_ap,
        whole_answers=whole_answers,
        masks=masks,
        text_column=text_column,
        file_column=file_column,
        backbones=options.backbone_names(backbone, detr),
        runtime=runtime,
    )
    print(json.dumps(report.as_dict(), indent=2) if as_json else report)
