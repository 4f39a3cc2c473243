"""What the server answers. It keeps no state: each request brings the page's address."""

import threading
from collections.abc import Callable

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from . import page
from .edits import State, edited, from_address
from .plot import picture

_POLICY = {"Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"}
_ONE_AT_A_TIME = threading.Lock()  # Matplotlib's style is global


def _of_state(answer: Callable[[State, Request], Response]) -> Callable[[Request], Response]:
    """Another site may link to the page, but may not have the browser ask for work."""

    def endpoint(request: Request) -> Response:
        is_own = request.headers.get("origin") in (None, f"http://{request.headers.get('host')}")
        if not is_own or request.headers.get("sec-fetch-site") not in (None, "none", "same-origin"):
            return PlainTextResponse("Only the explorer's own page may ask.", 403)
        with _ONE_AT_A_TIME:
            return answer(from_address(request.url.query), request)

    return endpoint


def _view(state: State, request: Request) -> Response:
    asked = request.query_params
    if "edit" in asked and not state.message:
        state = edited(state, asked["edit"], asked.get("to", ""))
    return JSONResponse(page.view(state, is_narrow="narrow" in asked))


def _settings(state: State, request: Request) -> Response:
    if state.message:
        return PlainTextResponse(state.message, 409)
    return PlainTextResponse(page.settings_file(state.current), media_type="application/toml")


def _figure(state: State, request: Request) -> Response:
    if state.message:
        return PlainTextResponse(state.message, 409)
    return Response(picture(state, "png"), media_type="image/png")


def application(hosts: list[str]) -> Starlette:
    """The `hosts` are checked, so that no other site can pose as this one."""
    routes = [
        Route("/", lambda request: HTMLResponse(page.html(), headers=_POLICY)),
        Route("/view", _of_state(_view)),
        Route("/experiment.toml", _of_state(_settings)),
        Route("/convergence.png", _of_state(_figure)),
        Mount("/static", StaticFiles(directory=page.STATIC)),
    ]
    return Starlette(routes=routes, middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=hosts)])
