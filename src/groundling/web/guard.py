"""Keeps other sites out of the server, and the page away from other sites."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port will do, since an SSH tunnel may change it.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob:; media-src blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # The next server on this port may show another run under the same addresses.
    "Cache-Control": "no-store",
}


class Guard:
    """Middleware that refuses other sites' requests and puts the policy on every answer."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self.app
        if scope["type"] == "http" and (reason := _refusal(Headers(scope=scope))):
            app = JSONResponse({"error": reason}, 403)
        await app(scope, receive, send_with_policy)


def _refusal(headers: Headers) -> str | None:
    # A site can point its own name at 127.0.0.1, and then only the Host header gives it away.
    host = headers.get("host", "").lower()
    if not _LOOPBACK.fullmatch(host):
        return "This server answers only to 127.0.0.1 and localhost."
    # Programs send neither header. "none" is an address that was typed or bookmarked.
    is_own_origin = headers.get("origin") in (None, f"http://{host}")
    if not is_own_origin or headers.get("sec-fetch-site") not in (None, "none", "same-origin"):
        return "Requests from other sites are refused. Type the page's address to open it."
    return None
