"""What every request passes through: access, rate, size, the log, and a safe answer when it fails."""

import asyncio
import logging
import time
from http import HTTPMethod

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from antecede.server import limits
from antecede.server.access import API, GRAPHQL_PATHS, Access, token_needed
from antecede.server.metrics import Metrics
from antecede.server.refusals import RefusalError, refusal_for
from antecede.server.routes.pages import PAGES, sign_in_page
from antecede.server.tokens import Caller
from antecede.server.usage import Usage

log = logging.getLogger(__name__)

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, access: Access, usage: Usage, metrics: Metrics) -> None:
        self._app, self._access, self._usage, self._metrics = app, access, usage, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, began, status, caller = Request(scope), time.perf_counter(), 0, None

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            caller = request.state.caller = await asyncio.to_thread(self._access.caller, request)
            if caller and scope["path"].startswith(API):
                self._usage.spend(caller)
            await self._app(scope, _limited(request, caller, receive), sending)
        except ClientDisconnect:
            status = 499
        except Exception as error:  # or uvicorn would log its message, which may quote a draft
            refusal = refusal_for(error)
            if not status:
                await refused(request, refusal)(scope, receive, sending)
        # The route's pattern, never its path or query string.
        route, seconds = getattr(scope.get("route"), "path", "-"), time.perf_counter() - began
        self._metrics.answered(route, status, seconds)
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "-"
        log.info("%s %s %s %d %.0f ms", caller.user if caller else "-", method, route, status, 1000 * seconds)


def refused(request: Request, refusal: RefusalError) -> Response:
    message, path = str(refusal).encode(errors="replace").decode(), request.scope["path"]
    if refusal.status == 401 and path in PAGES:
        return sign_in_page()
    body = {"errors": [{"message": message}]} if path in GRAPHQL_PATHS else {"error": message}
    return JSONResponse(body, refusal.status, refusal.headers)


def _limited(request: Request, caller: Caller | None, receive: Receive) -> Receive:
    uploading = request.scope["path"].startswith(f"{API}/corpora")
    most = limits.ANONYMOUS_BODY_BYTES if caller is None else limits.UPLOAD_BYTES if uploading else limits.BODY_BYTES
    too_large = (
        RefusalError(413, f"the request is larger than {most // limits.MEGABYTE} MB") if caller else token_needed()
    )
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    seen = 0

    async def receiving() -> Message:
        nonlocal seen
        message = await receive()
        if (seen := seen + len(message.get("body", b""))) > most:
            raise HTTPException(too_large.status, str(too_large))  # FastAPI lets no other kind out of a body's reader
        return message

    return receiving
