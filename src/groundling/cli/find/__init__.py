"""`groundling find` and `groundling ground`."""

from typing import Annotated

import typer

import groundling
from groundling.cli import options
from groundling.errors import GroundlingError


def find(
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="PHOTO_CLIP_OR_FOLDER... TEXT...",
            help="Files, folders, globs or http(s) addresses; then the requests.",
        ),
    ],
    like: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PHOTO:X1,Y1,X2,Y2", help="An example of the thing. A text is then optional."
        ),
    ] = None,
    model: options.ModelName = None,
    effort: options.Effort = "normal",
    as_json: options.Json = False,
    draw: options.Draw = None,
    crops: options.Crops = None,
    masks: options.Masks = False,
    explain: options.Explain = False,
    threshold: options.Threshold = None,
    top_k: Annotated[int | None, typer.Option(help="Give this many ranked alternatives.")] = None,
    backbone: options.Backbone = None,
    detr: options.Detr = True,
    runtime: options.Runtime = None,
) -> None:
    """Find what each text describes, in photos or on every frame of clips."""
    from groundling.cli.find.arguments import InputFiles, parse_example, split_arguments
    from groundling.cli.find.output import Output
    from groundling.cli.find.searching import search
    from groundling.media.clips import is_clip
    from groundling.model import ANY_THINGS

    examples = [parse_example(each) for each in like] if like else None
    names, texts = split_arguments(arguments, needs_text=not examples)
    texts = texts or ([ANY_THINGS] if examples else [])
    if not texts:
        raise GroundlingError('Say what to find after the files, as in: find a.jpg "the dog"')
    inputs = InputFiles(names, leave_out=[draw, crops])
    if (explain or like or top_k is not None) and any(map(is_clip, inputs.files)):
        raise GroundlingError("--explain, --like and --top-k are for photos, not clips.")
    output = Output(inputs, as_json, draw, crops, explain)
    loaded = groundling.load(
        model, effort=effort, backbones=options.backbone_names(backbone, detr), runtime=runtime
    )
    for_clips = {"threshold": threshold, "masks": masks}
    for_photos = {**for_clips, "top_k": top_k, "explain": explain, "like": examples}
    search(loaded, inputs, texts, output, for_photos, for_clips)


def ground(
    photo: Annotated[str, typer.Argument(help="A file or an http(s) address.")],
    caption: str,
    model: options.ModelName = None,
    effort: options.Effort = "normal",
    as_json: options.Json = False,
    draw: options.Draw = None,
    crops: options.Crops = None,
    masks: options.Masks = False,
    explain: options.Explain = False,
    threshold: options.Threshold = None,
    backbone: options.Backbone = None,
    detr: options.Detr = True,
    runtime: options.Runtime = None,
) -> None:
    """Put a box on every noun phrase of a caption."""
    from groundling.batches import open_each
    from groundling.cli.find.arguments import InputFiles
    from groundling.cli.find.output import Output
    from groundling.cli.find.printing import say_misses

    inputs = InputFiles([photo], expand=False)
    output = Output(inputs, as_json, draw, crops, explain)
    loaded = groundling.load(
        model, effort=effort, backbones=options.backbone_names(backbone, detr), runtime=runtime
    )
    for _, page in open_each([photo], inputs.skip):
        matches = loaded.ground(page, caption, threshold=threshold, explain=explain, masks=masks)
        say_misses([miss.text for miss in matches.misses], matches.misses, None, page.page)
        output.show_photo(page, matches)
