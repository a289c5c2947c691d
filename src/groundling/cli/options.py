"""Options that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from groundling.errors import GroundlingError

Data = Annotated[
    str, typer.Argument(help="A manifest, a table, a folder, or a research dataset's folder.")
]
ModelName = Annotated[
    str | None, typer.Option("--model", help="A model folder or hub id; else the shipped model.")
]
Backbone = Annotated[
    list[str] | None,
    typer.Option(metavar="ROLE=NAME", help="Swap owl, detr, siglip or sam for a hub id or folder."),
]
Detr = Annotated[bool, typer.Option(help="Use the detr backbone for extra candidates.")]
Runtime = Annotated[
    str | None,
    typer.Option(help="openvino, openvino-unquantised, torch, cuda or mps; else the fastest."),
]
Effort = Annotated[str, typer.Option(help="normal, or best: slower, and more accurate.")]
Threshold = Annotated[
    float | None, typer.Option(help='The lowest score that counts; 0 turns "not here" off.')
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
Explain = Annotated[bool, typer.Option("--explain", help="Show why each box was chosen.")]
Masks = Annotated[bool, typer.Option("--masks", help="Give each match a mask.")]
Draw = Annotated[
    Path | None,
    typer.Option(
        metavar="OUT",
        help="Draw the matches: .jpg or .png; for a clip, .mp4 or .webm; for several, a folder.",
    ),
]
Crops = Annotated[Path | None, typer.Option(metavar="DIR", help="Save each match as a picture.")]
Split = Annotated[str | None, typer.Option(help="A research dataset's split.")]
TextColumn = Annotated[str | None, typer.Option(help="The column that holds the texts.")]
FileColumn = Annotated[str | None, typer.Option(help="The column that holds the file names.")]


def backbone_names(pairs: list[str] | None, detr: bool) -> dict[str, str | None]:
    """The `backbones=` argument that --backbone and --no-detr stand for."""
    return {**_assignments(pairs), **({} if detr else {"detr": None})}


def setting_values(pairs: list[str] | None) -> dict[str, Any]:
    """NAME=VALUE pairs, where a value is JSON or else plain text."""
    values: dict[str, Any] = {}
    for name, text in _assignments(pairs).items():
        try:
            values[name] = json.loads(text)
        except ValueError:
            values[name] = text
    return values


def _assignments(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or []:
        if "=" not in pair:
            raise GroundlingError(f"'{pair}' must have the form NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs or [])
