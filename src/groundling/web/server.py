"""Running the app on the loopback interface."""

import asyncio
import errno
import logging
import os
import signal
import socket
import sys
import threading
import webbrowser

import uvicorn
from starlette.types import ASGIApp

from groundling import sample_photos
from groundling.errors import GroundlingError
from groundling.model import Model
from groundling.progress import say
from groundling.web.app import App


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise GroundlingError(
            f"Cannot listen on port {port}: {cause}. Choose another with --port."
        ) from None
    # Without this, an answer's body can wait 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def warm_up(model: Model) -> None:
    """Download and load the backbones now, while the terminal can show their progress."""
    model.find(sample_photos.FOLDER / "jockey.jpg", "the man on the horse")


def make_server(app: ASGIApp) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            app, log_level="warning", proxy_headers=False, ws="none", timeout_graceful_shutdown=1
        )
    )


def serve_forever(app: App, listener: socket.socket, first_page: str) -> None:
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/{first_page}?token="
    say(f"The page is at {address}{app.tokens.printed} (Ctrl+C stops it).")
    if _is_at_a_desktop():
        link = address + app.tokens.single_use
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
    server = make_server(app)
    logging.getLogger("uvicorn.error").addFilter(_is_no_cancellation)
    # By default these end Python on the spot, which would leave an uploaded clip on disk.
    for stop in signal.Signals:
        if stop.name in ("SIGTERM", "SIGHUP") and signal.getsignal(stop) == signal.SIG_DFL:
            signal.signal(stop, lambda *_: setattr(server, "should_exit", True))
    server.run([listener])


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    """Ctrl+C cancels the requests in progress, which is no fault to print a traceback for."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def _is_at_a_desktop() -> bool:
    """Over SSH, `webbrowser` would take over the terminal with a text browser."""
    has_screen = sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ))
    return has_screen and sys.stderr.isatty()
