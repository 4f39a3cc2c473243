"""Serving the app, on loopback only."""

import socket
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Any

from triply.common.errors import InputError

HOST = "127.0.0.1"


def _same_origin_only(app: Any) -> Any:
    """Refuse what a page of another site sends. A browser lets any page open a WebSocket, and read the replies."""
    from starlette.datastructures import Headers
    from starlette.responses import PlainTextResponse
    from starlette.websockets import WebSocketClose

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        headers = Headers(raw=scope.get("headers", []))
        if headers.get("origin") in (None, f"http://{headers.get('host')}"):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse("Only the explorer's own page may ask.", 403)(scope, receive, send)

    return guarded


def serve(port: int = 2718, *, browser: bool = True, ready: Callable[[str], None] = lambda address: None) -> None:
    """Serve the explorer until interrupted. It offers the experiment files in the current folder."""
    try:
        import marimo
        import uvicorn
        from starlette.middleware.trustedhost import TrustedHostMiddleware
    except ImportError:
        raise InputError("the explorer needs its extra: run make explore, or pip install '.[explore]'") from None
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(
            f"port {port} is taken or not allowed ({error.strerror}); choose another with --port"
        ) from None
    with listener:
        app = marimo.create_asgi_app(quiet=True).with_app(path="", root=str(Path(__file__).with_name("app.py"))).build()
        # The name is checked too, so that no other site can pose as this one.
        guarded = TrustedHostMiddleware(_same_origin_only(app), allowed_hosts=[HOST, "localhost"])
        ready(f"http://{HOST}:{port}")
        if browser:
            webbrowser.open(f"http://{HOST}:{port}")
        uvicorn.Server(uvicorn.Config(guarded, log_level="warning", timeout_graceful_shutdown=2)).run([listener])
