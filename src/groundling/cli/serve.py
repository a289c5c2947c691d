"""`groundling serve`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

import groundling
from groundling.cli import options
from groundling.errors import GroundlingError


def serve(
    model: options.ModelName = None,
    effort: options.Effort = "normal",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 8420,
    run: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Review this output of `groundling label`.")
    ] = None,
    backbone: options.Backbone = None,
    detr: options.Detr = True,
    runtime: options.Runtime = None,
) -> None:
    """Open a page and an HTTP endpoint, for this machine alone."""
    if not all(map(find_spec, ["starlette", "uvicorn", "python_multipart"])):
        raise GroundlingError('The page needs the extra "web": pip install "groundling[web]"')
    from groundling.web.app import make_app
    from groundling.web.server import listen, serve_forever, warm_up

    # A busy port or a wrong folder is reported before the wait for the backbones.
    with listen(port) as listener:
        names = options.backbone_names(backbone, detr)
        loaded = groundling.load(model, effort=effort, backbones=names, runtime=runtime)
        app = make_app(loaded, run)
        warm_up(loaded)
        serve_forever(app, listener, "review" if run else "")
