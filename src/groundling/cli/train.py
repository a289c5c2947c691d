"""`groundling train`."""

from pathlib import Path
from typing import Annotated

import typer

from groundling.cli import options

Preset = Annotated[str | None, typer.Option(help='Named settings, such as "paper".')]
Setting = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a setting, as in epochs=20."),
]
Features = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Precomputed proposals and features, in place of pixels."),
]


def train(
    data: options.Data,
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    classes: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME,NAME=NEW", help="The names to learn, written as for label."),
    ] = None,
    boxes: Annotated[
        Path | None,
        typer.Option(
            metavar="RUN_OR_LABELS",
            help="Learn from a reviewed run, a manifest, or COCO, YOLO or VOC labels too.",
        ),
    ] = None,
    method: Annotated[
        str, typer.Option(help="default, dtmr, dtmr-kd, icr, grounder, dvsa, or one of your own.")
    ] = "default",
    preset: Preset = None,
    start: Annotated[
        str | None, typer.Option(help='A model to start from, or "scratch"; else the shipped one.')
    ] = None,
    teacher: Annotated[
        str | None, typer.Option(help="A model to distil; else a teacher is trained first.")
    ] = None,
    setting: Setting = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same weights.")] = 0,
    candidates: Annotated[
        str, typer.Option(help='"detected", or "truth" to learn among the annotated boxes.')
    ] = "detected",
    choose_by_accuracy: Annotated[
        str | None,
        typer.Option(metavar="DATA", help="Keep the epoch that best hits these true boxes."),
    ] = None,
    features: Features = None,
    split: options.Split = None,
    text_column: options.TextColumn = None,
    file_column: options.FileColumn = None,
    backbone: options.Backbone = None,
    detr: options.Detr = True,
    runtime: options.Runtime = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help='Encode on a Ray cluster, or "local".')
    ] = None,
) -> None:
    """Learn from photos or clips and their texts, or from a few boxes."""
    from groundling.trainer import train

    train(
        data,
        out,
        classes=classes or None,
        boxes=boxes,
        method=method,
        preset=preset,
        start=start,
        teacher=teacher,
        settings=options.setting_values(setting),
        seed=seed,
        candidates=candidates,
        choose_by_accuracy=choose_by_accuracy,
        features=features,
        split=split,
        text_column=text_column,
        file_column=file_column,
        backbones=options.backbone_names(backbone, detr),
        runtime=runtime,
        ray=ray,
    )
