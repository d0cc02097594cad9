"""The web application: a static page, and one address for each question that it asks."""

import mimetypes
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, get_type_hints

import msgspec
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from neuronkit.core.errors import NeuronkitError
from neuronkit.playground import (
    card,
    catalogue,
    downloads,
    hidden_layer,
    limits,
    logic,
    neuron,
    perceptron,
    points,
    timed,
    uploads,
)
from neuronkit.playground.guard import SameOrigin
from neuronkit.playground.jobs import job_lines

# Each function's `asked` annotation is the form of its request. One that also takes a `status`
# runs on a thread; the others take less time than the trip to a thread would.
QUESTIONS: dict[str, Callable[..., Any]] = {
    "ping": catalogue.ping,
    "catalogue": catalogue.catalogue,
    "export": downloads.exported,
    "table": uploads.table_outline,
    "neuron": neuron.picture,
    "neuron/model": neuron.model,
    "points/sample": points.sample_points,
    "points/table": points.table_points,
    "perceptron": perceptron.run,
    "perceptron/step": perceptron.step,
    "mlp": hidden_layer.run,
    "mlp/epoch": hidden_layer.epoch,
    "logic": logic.solve,
    "time": timed.simulate,
    "card/sample": card.sample_file,
    "card": card.fit,
    "card/case": card.try_case,
}
_LINES = "application/x-ndjson"


def create_app() -> Starlette:
    mimetypes.add_type("text/javascript", ".js")  # Windows may have been told otherwise.
    page = StaticFiles(directory=Path(__file__).with_name("page"), html=True)
    routes = [_route(name, answer) for name, answer in QUESTIONS.items()]
    return Starlette(
        routes=[*routes, Mount("/", page)],
        middleware=[
            Middleware(TrustedHostMiddleware, ["127.0.0.1", "localhost"]),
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
        reply = {"result": answer(*arguments)}
    except NeuronkitError as error:
        reply = {"error": str(error)}
    return msgspec.json.encode(reply, enc_hook=lambda array: array.tolist())


def _refusal(message: str, code: int) -> Response:
    return Response(msgspec.json.encode({"error": message}), code, media_type=_LINES)
