"""The review of one labelling run. The page names boxes by id and never names a path."""

import io
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from anyio import to_thread
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from groundling.boxes import Box
from groundling.export.formats import FORMATS
from groundling.labelling.review import Item, Review, Step
from groundling.model import Model
from groundling.web.forms import within_limit
from groundling.web.photos import preview
from groundling.web.teaching import BackgroundTeach

MAX_BODY_MEGABYTES = 1
MAX_FULL_SIDE = 8192  # a larger picture is sent scaled down, since browsers choke on it
MAX_CROPS = 200
CROP_SIDE, CROP_MARGIN = 256, 1.25  # a crop is a square, this many times the box's longer side

# The methods of `Review` that the page may call, and the JSON types of their arguments.
_ACTIONS: dict[str, dict[str, type]] = {
    "accept": {"id": str},
    "reject": {"id": str},
    "pick": {"id": str, "runner_up": int},
    "edit": {"id": str, "box": list, "name": str},
    "draw": {"picture": int, "name": str, "box": list},
    "click": {"picture": int, "name": str, "point": list},
    "decide": {"accept": list, "reject": list},
    "accept_picture": {"picture": int},
    "reopen_picture": {"picture": int},
    "rename_class": {"name": str, "new_name": str},
    "drop_class": {"name": str},
    "restore_class": {"name": str},
    "undo": {},
    "redo": {},
    "export": {"format": str},
}


def review_routes(run: Path | None, model: Model) -> list[Route]:
    if run is None:
        return [Route("/page/review", lambda _: JSONResponse(None))]
    review = Review(run, model=model)
    teach = BackgroundTeach(review)

    def as_tab(request: Request) -> Review:
        """Each tab has its own undo, and says which revision of the run it has seen."""
        tab = request.query_params.get("tab", "")[:64]
        return Review(run, author=f"page {tab}", seen=_number(request, "seen"), model=model)

    def progress(request: Request) -> Response:
        more = {"formats": list(FORMATS), "teach": teach.status}  # first, so the run is no older
        return JSONResponse(asdict(as_tab(request).progress()) | more)

    def next_picture(request: Request) -> Response:
        only: Any = request.query_params.get("only", "all")
        backwards = request.query_params.get("backwards") == "true"
        found = review.next_picture(_number(request, "after"), only=only, backwards=backwards)
        return JSONResponse(found and found.id)

    def picture(request: Request) -> Response:
        found = review.picture(request.path_params["id"])
        keys = "id position source time captions unfound width height is_done copy has_masks"
        described = {key: getattr(found, key) for key in keys.split()}
        described["copy"] = Path(found.copy).stem  # tells the page whether its image is current
        return JSONResponse(described | {"boxes": list(map(_described, review.items(found.id)))})

    def masks(request: Request) -> Response:
        found = review.masks(request.path_params["id"])
        return JSONResponse([{"box": box, "mask": mask.as_dict()} for box, mask in found.items()])

    def image(request: Request) -> Response:
        found = review.picture(request.path_params["id"])
        if max(found.width, found.height) > MAX_FULL_SIDE:
            return preview(found.open())
        suffix = Path(found.copy).suffix
        kind = "image/png" if suffix == ".png" else "image/jpeg"
        return Response(found.image_bytes(suffix), media_type=kind)

    def boxes(request: Request) -> Response:
        state: Any = request.query_params.get("state", "all")
        start, name = _number(request, "start") or 0, request.query_params.get("name")
        count = min(_number(request, "count") or MAX_CROPS, MAX_CROPS)
        items = review.page(start, count, name=name, state=state)
        return JSONResponse([_described(item) | _as_tile(item) for item in items])

    def crop(request: Request) -> Response:
        return Response(_crop(review.item(request.path_params["id"])), media_type="image/jpeg")

    def start_teach(request: Request) -> Response:
        teach.start(model.encoder.runtime.name)
        return JSONResponse(None)

    def stop_teach(request: Request) -> Response:
        teach.stop()
        return JSONResponse(None)

    async def act(request: Request) -> Response:
        action = request.path_params["action"]
        arguments = await _arguments(request, action)
        result = await to_thread.run_sync(lambda: getattr(as_tab(request), action)(**arguments))
        if isinstance(result, Item):
            return JSONResponse({"id": result.id})
        if isinstance(result, Step):
            return JSONResponse(result._asdict())
        return JSONResponse(result and {"path": str(result)})

    return [
        Route("/page/review", progress),
        Route("/page/review/next", next_picture),
        Route("/page/review/pictures/{id:int}", picture),
        Route("/page/review/pictures/{id:int}/image", image),
        Route("/page/review/pictures/{id:int}/masks", masks),
        Route("/page/review/boxes", boxes),
        Route("/page/review/boxes/{id}/crop", crop),
        Route("/page/review/teach", start_teach, methods=["POST"]),
        Route("/page/review/stop_teach", stop_teach, methods=["POST"]),
        Route("/page/review/{action}", act, methods=["POST"]),
    ]


async def _arguments(request: Request, action: str) -> dict[str, Any]:
    if action not in _ACTIONS:
        raise HTTPException(404, "There is no such action.")
    body = await within_limit(request, MAX_BODY_MEGABYTES, "The request is too large.").body()
    types = _ACTIONS[action]
    needed = {"id"} if action == "edit" else set(types)
    try:
        arguments = json.loads(body)
        if needed <= set(arguments) and all(type(x) is types[key] for key, x in arguments.items()):
            return arguments
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        pass
    raise HTTPException(400, f"{action} takes a JSON object with: {', '.join(types) or 'nothing'}.")


def _number(request: Request, name: str) -> int | None:
    try:
        return int(request.query_params[name]) if name in request.query_params else None
    except ValueError:
        raise HTTPException(400, f"{name} must be a whole number.") from None


def _described(item: Item) -> dict[str, object]:
    return {
        "id": item.id,
        "name": item.name,
        "box": item.box,
        "score": item.label.score,
        "runners_up": [other._asdict() for other in item.label.runners_up],
        "verdict": item.decision and item.decision.verdict,
    }


def _as_tile(item: Item) -> dict[str, object]:
    return {"picture": item.picture.id, "source": item.picture.source, "window": _window(item.box)}


def _window(box: Box) -> Box:
    x1, y1, x2, y2 = box
    x, y, half = (x1 + x2) / 2, (y1 + y2) / 2, CROP_MARGIN * max(x2 - x1, y2 - y1, 16) / 2
    return x - half, y - half, x + half, y + half


def _crop(item: Item) -> bytes:
    window, picture = _window(item.box), item.picture
    shrink = (window[2] - window[0]) / CROP_SIDE
    pixels = picture.open().pixels(round(min(picture.width, picture.height) / shrink) + 1)
    x1, y1, x2, y2 = (round(edge * pixels.width / picture.width) for edge in window)
    encoded = io.BytesIO()
    pixels.crop((x1, y1, x2, y2)).resize((CROP_SIDE, CROP_SIDE)).save(encoded, "JPEG", quality=85)
    return encoded.getvalue()
