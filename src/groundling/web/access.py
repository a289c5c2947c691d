"""Keeps the machine's other accounts out of a run, with a token in the address, as Jupyter does.

The page keeps the token in `localStorage`, which is private to its port. A cookie would go to every
port of 127.0.0.1, and so to another account's server.
"""

import secrets
from collections.abc import Collection

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_REFUSAL = "Open the whole address that groundling serve printed. Its token changes at each start."


class Tokens:
    """The secrets of one start of the server."""

    def __init__(self) -> None:
        self.printed = secrets.token_urlsafe(24)
        # Other accounts can read a browser's command line, so the token there works only once.
        self.single_use = secrets.token_urlsafe(24)


class RequireToken:
    """Middleware that asks for the token on all but `open_paths` and the page's own files."""

    def __init__(self, app: ASGIApp, tokens: Tokens, open_paths: Collection[str]) -> None:
        self.app, self.tokens, self.open_paths = app, tokens, open_paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app if scope["type"] == "lifespan" else self._app_for(Request(scope))
        await app(scope, receive, send)

    def _app_for(self, request: Request) -> ASGIApp:
        # An <img> can send no header.
        token = request.query_params.get("token") or request.headers.get("x-token", "")
        if _is_same(token, self.tokens.single_use):
            self.tokens.single_use = secrets.token_urlsafe(24)
            return RedirectResponse(request.url.include_query_params(token=self.tokens.printed))
        path = request.scope["path"]
        is_open = path in self.open_paths or path.startswith("/static/")
        if is_open or _is_same(token, self.tokens.printed):
            return self.app
        return JSONResponse({"error": _REFUSAL}, 403)


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
