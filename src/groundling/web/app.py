"""The routes put together, behind the guard."""

import mimetypes
from dataclasses import dataclass
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from groundling.errors import GroundlingError
from groundling.export.drawing import COLOURS
from groundling.match import CUES
from groundling.media.addresses import MAX_MEGABYTES
from groundling.media.clips import CLIP_SUFFIXES
from groundling.model import Model
from groundling.sample_photos import FOLDER
from groundling.web.access import RequireToken, Tokens
from groundling.web.clips import clip_routes
from groundling.web.guard import Guard
from groundling.web.photos import photo_routes
from groundling.web.review import review_routes

STATIC = Path(__file__).parent / "static"
EXAMPLES = [
    {"photo": "jockey.jpg", "mode": "find", "text": "the man on the horse"},
    {"photo": "pilots.jpg", "mode": "find", "text": "the man in the middle"},
    {"photo": "soccer.jpg", "mode": "find", "text": "the player in the blue shirt"},
    {"photo": "taxis.jpg", "mode": "find", "text": "taxis"},
    {"photo": "baby-bear.jpg", "mode": "ground", "text": "A child sits next to a teddy bear."},
    {"photo": "dog-human.jpg", "mode": "ground", "text": "A woman hugs a dog."},
]

# Windows's registry can call scripts plain text, which a browser then refuses to run.
mimetypes.add_type("text/javascript", ".js")


@dataclass(frozen=True)
class App:
    """An ASGI app, with the tokens that let a browser into it."""

    asgi: ASGIApp
    tokens: Tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.asgi(scope, receive, send)


def make_app(model: Model, run: Path | None = None) -> App:
    """The page and the endpoint for `model`, and the review of the labelling run in `run`."""
    settings = {
        "threshold": model.threshold,
        "colours": COLOURS,
        "cues": CUES,
        "examples": EXAMPLES,
        "clip_suffixes": sorted(CLIP_SUFFIXES),
        "max_megabytes": MAX_MEGABYTES,
    }
    # These need no token: they give our own files, or answer about the file that the caller sends.
    public = [
        _file_route("/", STATIC / "index.html"),
        _file_route("/review", STATIC / "review.html"),
        *(_file_route(f"/examples/{x['photo']}", FOLDER / x["photo"]) for x in EXAMPLES),
        Route("/page/settings", lambda _: JSONResponse(settings)),
        *photo_routes(model),
        *clip_routes(model),
    ]
    routes = [*public, *review_routes(run, model), Mount("/static", StaticFiles(directory=STATIC))]
    faults = (GroundlingError, HTTPException, ClientDisconnect, OSError)
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(faults, _one_line))
    tokens = Tokens()
    return App(Guard(RequireToken(app, tokens, {route.path for route in public})), tokens)


def _file_route(path: str, file: Path) -> Route:
    return Route(path, lambda _: FileResponse(file))


def _one_line(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    status = 500 if isinstance(error, OSError) else 400  # OSError: a full disk, for one
    return JSONResponse({"error": " ".join(str(error).splitlines())}, status)
