"""The review of one labelling run. The page names boxes by id and never names a path."""

from collections.abc import Callable
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from groundling.export.formats import FORMATS
from groundling.labelling.review import Item, Review
from groundling.web.photos import preview


def review_routes(run: Path | None) -> list[Route]:
    if run is None:
        return [Route("/page/review", lambda _: JSONResponse(None))]
    review = Review(run)

    def summary(request: Request) -> Response:
        first_boxes = review.page(0, review.decided + 1)
        undecided = (index for index, item in enumerate(first_boxes) if not item.decision)
        return JSONResponse(
            {
                "folder": str(run),
                "total": len(review),
                "first_undecided": next(undecided, 0),
                "formats": list(FORMATS),
            }
        )

    def box(request: Request) -> Response:
        items = review.page(request.path_params["position"], 1)
        if not items:
            raise HTTPException(404, "This run has no such box.")
        return JSONResponse(_described(items[0]) | {"decided": review.decided})

    def photo(request: Request) -> Response:
        return preview(review.item(request.path_params["id"]).picture.open())

    def decision(action: str, decide: Callable[..., object]) -> Route:
        def endpoint(request: Request) -> Response:
            decide(**request.path_params)
            return Response(status_code=204)

        return Route(f"/page/review/boxes/{{id}}/{action}", endpoint, methods=["POST"])

    def export(request: Request) -> Response:
        return JSONResponse({"path": str(review.export(request.path_params["format"]))})

    return [
        Route("/page/review", summary),
        Route("/page/review/at/{position:int}", box),
        Route("/page/review/boxes/{id}/photo", photo),
        decision("accept", review.accept),
        decision("reject", review.reject),
        decision("pick/{runner_up:int}", review.pick),
        decision("undo", review.undo),
        Route("/page/review/export/{format}", export, methods=["POST"]),
    ]


def _described(item: Item) -> dict[str, object]:
    picture, label = item.picture, item.label
    verdict, picked = item.decision or (None, None)
    return {
        "id": item.id,
        "source": picture.source,
        "time": picture.time,
        "captions": picture.captions,
        "width": picture.width,
        "height": picture.height,
        "name": label.name,
        "box": label.box,
        "score": label.score,
        "runners_up": [other._asdict() for other in label.runners_up],
        "verdict": verdict,
        "picked": label.runners_up.index(picked) if picked in label.runners_up else None,
    }
