"""Serving the explorer, on loopback only."""

import socket
import webbrowser
from collections.abc import Callable

from triply.common.errors import InputError

HOST = "127.0.0.1"


def serve(port: int = 2718, *, browser: bool = True, ready: Callable[[str], None] = lambda address: None) -> None:
    """Serve the explorer until interrupted. It offers the experiment files in the current folder."""
    try:
        import uvicorn

        from .routes import application
    except ImportError:
        raise InputError("the explorer needs its extra: run make explore, or pip install '.[explore]'") from None
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(
            f"port {port} is taken or not allowed ({error.strerror}); choose another with --port"
        ) from None
    with listener:
        ready(f"http://{HOST}:{port}")
        if browser:
            webbrowser.open(f"http://{HOST}:{port}")
        config = uvicorn.Config(application([HOST, "localhost"]), log_level="warning", timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([listener])
