"""Questions about an uploaded clip, which lies on disk until its answer has been sent."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from anyio import from_thread
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from groundling.cancellation import raise_if_cancelled
from groundling.errors import GroundlingError
from groundling.export.video import write_video
from groundling.media.clips import ClipFrame, clip_info, stream_frames
from groundling.media.truncation import is_truncated
from groundling.model import Model
from groundling.web.forms import Form, read_form
from groundling.web.work import run_while_connected

PROGRESS_LINES = 1_000  # at most, for a clip of any length

WriteLine = Callable[[dict[str, object]], None]


def clip_routes(model: Model) -> list[Route]:
    def track(clip: Path, form: Form) -> Response:
        text, threshold, wants_progress = form.text(), form.threshold(), form.flag("progress")
        masks = form.flag("masks")
        # `track` checks its arguments at once, so a wrong one is refused before any line is sent.
        model.track([], text, threshold=threshold)
        info, first = clip_info(clip), next(stream_frames(clip))

        def frames(write: WriteLine) -> Iterator[ClipFrame]:
            for frame in stream_frames(clip):
                raise_if_cancelled()
                if wants_progress and frame.index % (info.frames // PROGRESS_LINES + 1) == 0:
                    write({"progress": frame.index / info.frames})
                yield frame

        def write_lines(write: WriteLine) -> None:
            width, height = info.size
            timing = {"start": first.time, "duration": info.duration, "rate": info.rate}
            write({"width": width, "height": height, **timing})
            try:
                for match in model.track(frames(write), text, threshold=threshold, masks=masks):
                    write(match.as_dict())
                if is_truncated(clip):
                    raise GroundlingError(f"{clip} breaks off at {info.duration:.1f} s.")
            except GroundlingError as error:  # the status has been sent, so a line must say it
                write({"error": _with_own_name(error, clip, form)})

        return _JsonLines(write_lines)

    def playable(clip: Path, form: Form) -> Response:
        copy = clip.with_name("playable.webm" if form.flag("webm") else "playable.mp4")
        write_video(clip, [], copy)
        return FileResponse(copy)

    track_fields = ("text", "threshold", "progress", "masks")
    return [
        Route("/api/track", _ClipEndpoint(track, track_fields), methods=["POST"]),
        Route("/page/playable", _ClipEndpoint(playable, ("webm",)), methods=["POST"]),
    ]


@dataclass(frozen=True)
class _ClipEndpoint:
    """Sends its own response, since a plain endpoint returns before its body has been read."""

    answer: Callable[[Path, Form], Response]
    fields: tuple[str, ...]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        with TemporaryDirectory(prefix="groundling-", ignore_cleanup_errors=True) as folder:
            async with read_form(request, "clip", self.fields) as form:
                work = partial(self._work, Path(folder, "clip"), form)
                response = await run_while_connected(request, work)
            with suppress(ClientDisconnect):
                await response(scope, receive, send)

    def _work(self, clip: Path, form: Form) -> Response:
        with clip.open("wb") as file:
            shutil.copyfileobj(form.file, file)
        try:
            return self.answer(clip, form)
        except GroundlingError as error:
            raise GroundlingError(_with_own_name(error, clip, form)) from error


class _JsonLines(Response):
    """Lines that a thread writes as it works.

    A `StreamingResponse` could send no progress while its iterator searches for the next match.
    """

    def __init__(self, write_lines: Callable[[WriteLine], None]) -> None:
        self.write_lines = write_lines

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_line(line: dict[str, object]) -> None:
            body = (json.dumps(line) + "\n").encode()
            await send({"type": "http.response.body", "body": body, "more_body": True})

        def write(line: dict[str, object]) -> None:
            raise_if_cancelled()
            from_thread.run(send_line, line)

        headers = [(b"content-type", b"application/x-ndjson")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await run_while_connected(Request(scope, receive), partial(self.write_lines, write))
        await send({"type": "http.response.body"})


def _with_own_name(error: GroundlingError, clip: Path, form: Form) -> str:
    return str(error).replace(str(clip), form.file_name)
