"""Who may ask: only a page that was opened on this machine's own name, with the token."""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, since a forward may start from another. A name that an attacker's DNS gave is refused.
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Keys:
    """The token is in the page's address, and begins every other path. No cookie holds it,
    as a browser sends those to every port of a host."""

    def __init__(self) -> None:
        self.token = secrets.token_hex(16)
        # For a browser's command line, which other users can read. It works once.
        self.ticket: str | None = secrets.token_hex(16)


class Guard:
    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self._app, self._keys = app, keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._intercepted(Request(scope)) or self._app
        await answer(scope, receive, send_with_headers)

    def _intercepted(self, request: Request) -> Response | None:
        keys, path = self._keys, request.scope["path"]
        if not _LOOPBACK.fullmatch(request.headers.get("host", "")):
            return PlainTextResponse("Open this as 127.0.0.1 or localhost.\n", 403)
        if keys.ticket and _same(request.query_params.get("ticket", ""), keys.ticket):
            keys.ticket = None
            return RedirectResponse(f"/?token={keys.token}", 303)
        given = request.query_params.get("token", "") if path == "/" else path[1:].split("/")[0]
        if not _same(given, keys.token):
            return PlainTextResponse("Open the whole address that accelscope view printed.\n", 403)
        return None


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
