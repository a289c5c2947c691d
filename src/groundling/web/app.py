"""The routes put together, behind the guard."""

import mimetypes
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from groundling.errors import GroundlingError
from groundling.export.drawing import COLOURS
from groundling.media.clips import CLIP_SUFFIXES
from groundling.model import Model
from groundling.web.clips import clip_routes
from groundling.web.forms import MAX_MEGABYTES
from groundling.web.guard import Guard
from groundling.web.photos import photo_routes
from groundling.web.review import review_routes

STATIC = Path(__file__).parent / "static"
EXAMPLE_PHOTOS = Path(__file__).parent.parent / "photos"

# Windows's registry can call scripts plain text, which a browser then refuses to run.
mimetypes.add_type("text/javascript", ".js")


def make_app(model: Model, run: Path | None = None) -> ASGIApp:
    """The page and the endpoint for `model`, and the review of the labelling run in `run`."""
    settings = {
        "threshold": model.threshold,
        "colours": COLOURS,
        "clip_suffixes": sorted(CLIP_SUFFIXES),
        "max_megabytes": MAX_MEGABYTES,
    }
    routes = [
        Route("/", lambda _: FileResponse(STATIC / "index.html")),
        Route("/review", lambda _: FileResponse(STATIC / "review.html")),
        Route("/page/settings", lambda _: JSONResponse(settings)),
        *photo_routes(model),
        *clip_routes(model),
        *review_routes(run),
        Mount("/examples", StaticFiles(directory=EXAMPLE_PHOTOS)),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
    faults = (GroundlingError, HTTPException, ClientDisconnect, OSError)
    return Guard(Starlette(routes=routes, exception_handlers=dict.fromkeys(faults, _one_line)))


def _one_line(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    status = 500 if isinstance(error, OSError) else 400  # OSError: a full disk, for one
    return JSONResponse({"error": " ".join(str(error).splitlines())}, status)
