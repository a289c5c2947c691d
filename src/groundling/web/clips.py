"""Questions about an uploaded clip, which lies on disk until its answer has been sent."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from anyio import from_thread, to_thread
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from groundling.errors import GroundlingError
from groundling.export.video import write_video
from groundling.media.clips import ClipFrame, clip_info, stream_frames
from groundling.model import Model
from groundling.web.forms import Form, read_form


def clip_routes(model: Model) -> list[Route]:
    def track(clip: Path, form: Form, request: Request) -> Response:
        frames = _while_connected(stream_frames(clip), request)
        matches = model.track(frames, form.text(), threshold=form.threshold())
        info, first = clip_info(clip), next(stream_frames(clip))

        def lines() -> Iterator[dict[str, object]]:
            width, height = info.size
            timing = {"start": first.time, "duration": info.duration, "rate": info.rate}
            yield {"width": width, "height": height, **timing}
            try:
                yield from (match.as_dict() for match in matches)
            except GroundlingError as error:  # the status has been sent, so a line must say it
                yield {"error": _with_own_name(error, clip, form)}

        body = (json.dumps(line) + "\n" for line in lines())
        return StreamingResponse(body, media_type="application/x-ndjson")

    def playable(clip: Path, form: Form, request: Request) -> Response:
        copy = clip.with_name("playable.mp4")
        write_video(clip, [], copy)
        return FileResponse(copy)

    return [
        Route("/api/track", _ClipEndpoint(track, ("text", "threshold")), methods=["POST"]),
        Route("/page/playable", _ClipEndpoint(playable, ()), methods=["POST"]),
    ]


@dataclass(frozen=True)
class _ClipEndpoint:
    """Sends its own response, since a plain endpoint returns before its body has been read."""

    answer: Callable[[Path, Form, Request], Response]
    fields: tuple[str, ...]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        with TemporaryDirectory(prefix="groundling-", ignore_cleanup_errors=True) as folder:
            async with read_form(request, "clip", self.fields) as form:
                response = await to_thread.run_sync(self._work, Path(folder, "clip"), form, request)
            with suppress(ClientDisconnect):
                await response(scope, receive, send)

    def _work(self, clip: Path, form: Form, request: Request) -> Response:
        with clip.open("wb") as file:
            shutil.copyfileobj(form.file, file)
        try:
            return self.answer(clip, form, request)
        except GroundlingError as error:
            raise GroundlingError(_with_own_name(error, clip, form)) from error


def _while_connected(frames: Iterator[ClipFrame], request: Request) -> Iterator[ClipFrame]:
    """A search for something absent sends nothing, and so would not notice that its client left."""
    return takewhile(lambda _: not from_thread.run(request.is_disconnected), frames)


def _with_own_name(error: GroundlingError, clip: Path, form: Form) -> str:
    return str(error).replace(str(clip), form.file_name)
