"""Serving the playground to this computer alone."""

import os
import socket
from collections.abc import Callable
from threading import Thread
from types import FrameType

import uvicorn

from neuronkit.core.errors import NeuronkitError
from neuronkit.playground.app import create_app
from neuronkit.playground.warming import warm_kernels

LOOPBACK = "127.0.0.1"


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # There is nothing to save, and an orderly exit would wait for every kernel on a thread.
        os._exit(0)


def serve(port: int, announce: Callable[[str], None]) -> None:
    """Run until Ctrl-C ends the process. `announce` gets the address, once it can be opened."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise NeuronkitError(
            f"Port {port} cannot be used: {os.strerror(error.errno or 0)}.\n"
            "Choose another with --port, or give --port 0 for any free one."
        ) from None
    with listener:
        # Otherwise a reply's body waits 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        Thread(target=warm_kernels, daemon=True).start()
        announce(f"http://{LOOPBACK}:{listener.getsockname()[1]}/")
        config = uvicorn.Config(create_app(), log_level="warning", lifespan="off", ws="none")
        _Server(config).run([listener])
