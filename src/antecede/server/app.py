"""Putting the server together, and running it."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

from antecede import browsing
from antecede.errors import AntecedeError, InputError
from antecede.server import limits, replies
from antecede.server.access import API, Access, is_loopback
from antecede.server.guard import Guard, refused
from antecede.server.logic_mill import route as logic_mill
from antecede.server.logic_mill.indices import MODELS
from antecede.server.refusals import RefusalError, refusal_for
from antecede.server.routes import analyses, corpora, documents, operations, pages, search
from antecede.server.service import Service

log = logging.getLogger(__name__)

SHOWN_FAULTS = 3


def serve(
    corpus: str | Path,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    models: Mapping[str, str | Path] | None = None,
    started: Callable[[str], None] = lambda address: None,
) -> None:
    """Serve until interrupted. `models` maps Logic Mill's model names to other corpora; `started` gets the address."""
    if unknown := (models or {}).keys() - MODELS:
        raise InputError(f"Logic Mill has no model {min(unknown)!r}; it has {', '.join(MODELS)}")
    service = Service(corpus, models or {})
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=limits.CONNECTIONS)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {getattr(error, 'strerror', error)}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    bound, port = listener.getsockname()[:2]
    if not is_loopback(bound) and not service.tokens.exist():
        log.warning("on %s every request needs a token; make one with `antecede token CORPUS create`", host)
    _warm_up(service)
    config = uvicorn.Config(
        _app(service, bound),
        log_config=None,
        access_log=False,  # it would log query strings
        proxy_headers=False,
        server_header=False,
        ws="none",
        limit_concurrency=limits.CONNECTIONS,
        timeout_graceful_shutdown=10,
    )
    started(f"http://{f'[{host}]' if ':' in host else host}:{port}")
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _warm_up(service: Service) -> None:
    """So that a model that cannot be loaded stops the start, and the first user does not wait."""
    for corpus in (service.shelf.public, *service.models.values()):
        browsing.encoded(corpus, [("pump", None)])
        if corpus.info()["documents"]:
            corpus.search("pump")


def _app(service: Service, host: str) -> FastAPI:
    @asynccontextmanager
    async def running(_: FastAPI) -> AsyncIterator[None]:
        service.uploads.resume()
        saving = asyncio.create_task(service.usage.keep_saving())
        yield
        saving.cancel()
        await asyncio.gather(service.uploads.stop(), service.jobs.stop(), service.usage.save())
        service.quick.close()
        service.bulk.close()

    app = FastAPI(
        title="Antecede",
        version=version("antecede"),
        description="Prior-art search over patents and papers. Logic Mill's GraphQL API is at `/api/v1/graphql/`.",
        lifespan=running,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        # Its spans and logs would hold URLs and the messages of errors, and the environment can send them elsewhere.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        responses={status: {"model": replies.Error, "description": why} for status, why in _FAILURES.items()},
    )
    app.state.service = service
    for module in (search, documents, corpora, analyses, logic_mill):
        app.include_router(module.router, prefix=API)
    app.include_router(operations.router)
    app.include_router(pages.router)
    app.mount("/static", StaticFiles(directory=pages.WEB))
    app.mount("/swagger", StaticFiles(directory=pages.swagger_folder()))
    for kind in (AntecedeError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explained)
    app.add_middleware(Guard, access=Access(service.tokens, host), usage=service.usage, metrics=service.metrics)
    description = app.openapi()
    description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    description["security"] = [{"token": []}]
    return app


_FAILURES: dict[int | str, str] = {
    "4XX": "The request is wrong, not allowed or past a limit. 429 comes with Retry-After.",
    503: "The server is busy. It comes with Retry-After.",
}


async def _explained(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        # Without the input, which FastAPI would send back whole.
        faults = [
            f"{'.'.join(map(str, fault['loc'][1:])) or fault['loc'][0]}: {fault['msg']}" for fault in error.errors()
        ]
        return refused(request, RefusalError(422, "; ".join(faults[:SHOWN_FAULTS])[:1_000]))
    if isinstance(error, HTTPException):
        response = refused(request, RefusalError(error.status_code, error.detail))
        response.headers.update(error.headers or {})
        return response
    return refused(request, refusal_for(error))
