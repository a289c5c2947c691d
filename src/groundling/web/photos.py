"""Questions about an uploaded photo. Each request brings its own, so the server keeps none."""

import io
from collections.abc import Callable, Iterable
from functools import partial

from anyio import CapacityLimiter
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from groundling.export.drawing import draw
from groundling.language import find_phrases, parse_requests
from groundling.match import Match
from groundling.media.photos import Photo, open_photo
from groundling.model import Model
from groundling.web.forms import Form, read_form
from groundling.web.work import run_while_connected

PREVIEW_SIDE = 2048
# The backbones use every core for one photo, so more at once would only hold more in memory.
PHOTOS_AT_ONCE = 4


def photo_routes(model: Model) -> list[Route]:
    turns = CapacityLimiter(PHOTOS_AT_ONCE)

    def route(path: str, answer: Callable[[Photo, Form], Response], *fields: str) -> Route:
        def work(form: Form) -> Response:
            return answer(open_photo(form.file.read(), name=form.file_name), form)

        async def endpoint(request: Request) -> Response:
            async with read_form(request, "photo", fields) as form:
                return await run_while_connected(request, partial(work, form), turns)

        return Route(path, endpoint, methods=["POST"])

    def find(photo: Photo, form: Form) -> Response:
        text, threshold, explain = form.text(), form.threshold(), form.flag("explain")
        top_k, masks = form.top_k(), form.flag("masks")
        matches = model.find(
            photo, text, threshold=threshold, top_k=top_k, explain=explain, masks=masks
        )
        if not explain:
            return _answer(photo, matches)
        names_more = len(find_phrases(text)) > len(parse_requests(text))
        return _answer(photo, matches, misses=_as_json(matches.misses), names_more=names_more)

    def ground(photo: Photo, form: Form) -> Response:
        text, threshold, explain = form.text(), form.threshold(), form.flag("explain")
        masks = form.flag("masks")
        matches = model.ground(photo, text, threshold=threshold, explain=explain, masks=masks)
        if not explain:
            return _answer(photo, matches)
        return _answer(photo, matches, misses=_as_json(matches.misses))

    return [
        route("/api/find", find, "text", "threshold", "top_k", "explain", "masks"),
        route("/api/ground", ground, "text", "threshold", "explain", "masks"),
        route("/page/preview", lambda photo, _: preview(photo)),
    ]


def preview(photo: Photo) -> Response:
    """The photo as the model sees it. Browsers lack some formats, and turn others differently."""
    encoded = io.BytesIO()
    draw(photo, [], max_side=PREVIEW_SIDE).save(encoded, "JPEG", quality=90)
    return Response(encoded.getvalue(), media_type="image/jpeg")


def _answer(photo: Photo, matches: list[Match], **more: object) -> Response:
    width, height = photo.size
    return JSONResponse({"width": width, "height": height, "matches": _as_json(matches), **more})


def _as_json(matches: Iterable[Match]) -> list[dict[str, object]]:
    return [
        match.as_dict() | ({"ambiguous": True} if match.is_ambiguous else {}) for match in matches
    ]
