"""Serving the page and its questions, to this computer alone."""

import asyncio
import mimetypes
import os
import socket
from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path
from threading import Thread
from types import FrameType
from typing import Any, get_type_hints

import anyio.to_thread
import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from neuronkit.core.errors import NeuronkitError, setting, settings_spelled
from neuronkit.kernels import COMPILE_WATCHERS
from neuronkit.learn.registry import Status
from neuronkit.playground import limits
from neuronkit.playground.questions import QUESTIONS, as_control, warm_kernels

LOOPBACK = "127.0.0.1"
_LINES = "application/x-ndjson"
_SECONDS_BETWEEN_REPORTS = 0.2
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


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
            f"Choose another with {setting('port')}, or give {setting('port', 0)} for any free one."
        ) from None
    with listener:
        # Otherwise a reply's body waits 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        Thread(target=warm_kernels, daemon=True).start()
        announce(f"http://{LOOPBACK}:{listener.getsockname()[1]}/")
        config = uvicorn.Config(create_app(), log_level="warning", lifespan="off", ws="none")
        _Server(config).run([listener])


def create_app() -> Starlette:
    mimetypes.add_type("text/javascript", ".js")  # Windows may have been told otherwise.
    page = StaticFiles(directory=Path(__file__).with_name("page"), html=True)
    routes = [_route(name, answer) for name, answer in QUESTIONS.items()]
    return Starlette(
        routes=[*routes, Mount("/", page)],
        middleware=[
            Middleware(TrustedHostMiddleware, [LOOPBACK, "localhost"]),
            Middleware(SameOrigin),
        ],
        exception_handlers={ClientDisconnect: lambda request, error: Response(status_code=400)},
    )


def _route(name: str, answer: Callable[..., Any]) -> Route:
    hints = get_type_hints(answer)
    decoder = msgspec.json.Decoder(hints["asked"])

    async def endpoint(request: Request) -> Response:
        size = int(request.headers.get("content-length", -1))
        if not 0 <= size <= limits.REQUEST_MEGABYTES * limits.MEGABYTE:
            limit = f"the limit is {limits.REQUEST_MEGABYTES} MB"
            return _refusal(f"A request must state its size, and {limit}.", 413)
        try:
            with settings_spelled(as_control):
                asked = decoder.decode(await request.body())
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            if isinstance(error.__cause__, NeuronkitError):  # Such as a reading option's own check.
                return _refusal(str(error.__cause__), 200)
            return _refusal(f"These settings cannot be used: {error}.", 400)
        if "status" in hints:
            work = partial(_reply, answer, asked)
            return StreamingResponse(job_lines(work), media_type=_LINES)
        return Response(_reply(answer, asked), media_type=_LINES)

    return Route(f"/api/{name}", endpoint, methods=["POST"])


def _reply(answer: Callable[..., Any], *arguments: Any) -> bytes:
    try:
        with settings_spelled(as_control):
            reply = {"result": answer(*arguments)}
    except NeuronkitError as error:
        reply = {"error": str(error)}
    return msgspec.json.encode(reply, enc_hook=lambda array: array.tolist())


def _refusal(message: str, code: int) -> Response:
    return Response(msgspec.json.encode({"error": message}), code, media_type=_LINES)


class _Abandoned(Exception):
    """Unwinds a learner from inside its progress callback."""


async def job_lines(work: Callable[[Status], bytes]) -> AsyncIterator[bytes]:
    """Lines of JSON: the progress so far, for as long as it takes, and then the reply.

    Starlette cancels this when the page hangs up, which is all that a cancel button does.
    """
    progress, abandoned = {"stage": "Working", "share": 0.0}, False

    def status(stage: str, share: float) -> None:
        if abandoned:
            raise _Abandoned
        progress.update(stage=stage, share=share)

    def compiling(step: str) -> None:  # The job may be waiting for another thread to compile.
        progress.update(stage=step)

    COMPILE_WATCHERS.add(compiling)
    job = asyncio.create_task(anyio.to_thread.run_sync(work, status, abandon_on_cancel=True))
    try:
        while not (await asyncio.wait([job], timeout=_SECONDS_BETWEEN_REPORTS))[0]:
            yield msgspec.json.encode(progress) + b"\n"
        yield job.result()
    finally:
        abandoned = True
        COMPILE_WATCHERS.discard(compiling)
        job.cancel()


class SameOrigin:
    """Refuses a request made by another site's page, and tells the browser the page's policy."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        headers = Headers(scope=scope)
        own = f"http://{headers['host']}"
        if headers.get("origin", own) == own:
            await self.app(scope, receive, send_with_policy)
        else:
            refusal = PlainTextResponse("The playground answers only its own page.", 403)
            await refusal(scope, receive, send)
