"""Listening, and opening a browser."""

import os
import socket
import sys
import webbrowser
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Thread

from accelscope.trace.data import TraceData
from accelscope.trace.errors import AccelscopeError
from accelscope.viewer.quick import Quick

_HOST = "127.0.0.1"


def listen(port: int) -> socket.socket:
    """On a free port, for 0."""
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise AccelscopeError(
            f"Cannot listen on port {port}: {cause}. Choose another, or leave --port out."
        ) from error
    # Connections inherit this. Without it, a small answer's body waits 40 ms behind its header.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    trace: TraceData,
    title: str,
    listener: socket.socket,
    announce: Callable[[str], None],
    browser: bool,
) -> None:
    """Until it is interrupted. `announce` is given the page's address."""
    quick = ThreadPoolExecutor(1).submit(Quick, trace, title)
    # These load while the events are placed.
    import uvicorn

    from accelscope.viewer.app import application
    from accelscope.viewer.guard import Keys

    keys, root = Keys(), f"http://{_HOST}:{listener.getsockname()[1]}/"
    config = uvicorn.Config(
        application(quick, keys),
        ws="none",
        lifespan="off",
        log_level="critical",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=600,
        timeout_graceful_shutdown=1,
    )
    # A pan takes the interpreter many times, each of which may wait this long for an analysis.
    sys.setswitchinterval(0.0002)
    announce(f"{root}?token={keys.token}")
    if browser and _has_screen():
        Thread(target=webbrowser.open, args=[f"{root}?ticket={keys.ticket}"], daemon=True).start()
    uvicorn.Server(config).run([listener])


def _has_screen() -> bool:
    """Without one, Python would start a text browser in this terminal."""
    settings = ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER"]
    return sys.platform != "linux" or any(map(os.environ.get, settings))
