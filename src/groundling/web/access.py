"""Keeps the machine's other accounts out, with a token in the address, as Jupyter does."""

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

    def redeem(self, token: str) -> bool:
        """Whether the token in an address lets its browser in."""
        if _is_same(token, self.single_use):
            self.single_use = secrets.token_urlsafe(24)
            return True
        return _is_same(token, self.printed)


class RequireToken:
    """Middleware that trades a token for a cookie, which every path but `open_paths` needs."""

    def __init__(self, app: ASGIApp, tokens: Tokens, open_paths: Collection[str]) -> None:
        self.app, self.tokens, self.open_paths = app, tokens, open_paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_open = scope["type"] == "lifespan" or scope["path"] in self.open_paths
        app = self.app if is_open else self._app_for(Request(scope))
        await app(scope, receive, send)

    def _app_for(self, request: Request) -> ASGIApp:
        # Browsers share a host's cookies between its ports, so each server needs its own name.
        cookie = f"groundling-{request.url.port}"
        if self.tokens.redeem(request.query_params.get("token", "")):
            redirect = RedirectResponse(request.url.remove_query_params("token"))
            redirect.set_cookie(cookie, self.tokens.printed, httponly=True, samesite="strict")
            return redirect
        if _is_same(request.cookies.get(cookie, ""), self.tokens.printed):
            return self.app
        return JSONResponse({"error": _REFUSAL}, 403)


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
