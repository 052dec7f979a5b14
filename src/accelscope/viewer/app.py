"""The routes: the page's own files, and its questions."""

import inspect
import json
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from importlib.resources import files
from threading import Lock
from typing import TYPE_CHECKING

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from accelscope.drawing.colours import style_sheet
from accelscope.trace.errors import AccelscopeError
from accelscope.viewer.guard import Guard, Keys
from accelscope.viewer.quick import Quick

if TYPE_CHECKING:
    from accelscope.viewer.analysed import Analysed

_TYPES = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}
_QUICK = {"about", "frame", "at", "beside", "event", "matches", "search", "totals"}
_ANALYSED = {"nodes", "summary", "relations", "path", "table", "flame", "heat"}


def application(quick: Future[Quick], keys: Keys) -> Starlette:
    """The page is served while `quick` is still being made."""
    page = files(__package__) / "page"
    served = (file for file in page.iterdir() if file.name.rpartition(".")[2] in _TYPES)
    own = {file.name: file.read_text("utf-8") for file in served}
    own["colours.css"] = style_sheet()
    # Each analysis is made once and shared, so those who need them take turns.
    turn = Lock()

    @cache
    def analysed(one_clock: bool) -> "Analysed":
        from accelscope.viewer.analysed import Analysed

        return analysed(False).on_one_clock() if one_clock else Analysed(quick.result())

    @cache
    def quick_answers(one_clock: bool) -> Quick:
        if not one_clock:
            return quick.result()
        with turn:
            return analysed(True).quick

    async def index(request: Request) -> Response:
        return HTMLResponse((page / "index.html").read_text("utf-8").replace("TOKEN", keys.token))

    async def file(request: Request) -> Response:
        name = request.path_params["name"]
        if name not in own:
            return PlainTextResponse("Not Found", 404)
        return Response(own[name], media_type=_TYPES[name.rpartition(".")[2]])

    def question(request: Request) -> Response:
        name, given = request.path_params["name"], dict(request.query_params)
        one_clock = given.pop("clocks", "") == "one"
        try:
            if name in _QUICK:
                return _answer(getattr(quick_answers(one_clock), name), given)
            if name in _ANALYSED:
                with turn:
                    return _answer(getattr(analysed(one_clock), name), given)
        except AccelscopeError as error:
            return PlainTextResponse(str(error), 400)
        except Exception as error:
            traceback.print_exception(error)
            return PlainTextResponse(f"accelscope failed: {error!r}", 500)
        return PlainTextResponse("Not Found", 404)

    routes = [
        Route("/", index),
        Route("/{token}/page/{name}", file),
        Route("/{token}/api/{name}", question),
    ]
    middleware = [Middleware(Guard, keys), Middleware(GZipMiddleware, compresslevel=1)]
    return Starlette(routes=routes, middleware=middleware)


def _answer(method: Callable[..., object], given: dict[str, str]) -> Response:
    signature = inspect.signature(method)
    try:
        signature.bind(**given)
        typed = {name: signature.parameters[name].annotation(given[name]) for name in given}
    except (TypeError, ValueError) as error:
        raise AccelscopeError(f"The request is malformed: {error}.") from error
    text = json.dumps(method(**typed), separators=(",", ":"), allow_nan=False)
    return Response(text, media_type="application/json")
