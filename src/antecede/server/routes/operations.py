"""For those who run the server."""

import asyncio
from typing import Any

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from antecede.errors import AntecedeError
from antecede.server import replies
from antecede.server.access import API
from antecede.server.refusals import RefusalError
from antecede.server.service import Visiting

router = APIRouter(tags=["Operations"])

OPEN: dict[str, Any] = {"security": []}


@router.get("/health", openapi_extra=OPEN)
async def health() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/health/ready", openapi_extra=OPEN)
async def ready(request: Request) -> dict[str, str]:
    """The corpus can be read too."""
    try:
        await asyncio.to_thread(request.app.state.service.shelf.public.info)
    except AntecedeError, OSError:
        raise RefusalError(503, "the corpus cannot be read", 10) from None
    return {"status": "ready"}


@router.get("/metrics", response_class=Response)
async def metrics(visit: Visiting) -> Response:
    """In Prometheus's text format."""
    return Response(generate_latest(visit.service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


@router.get(f"{API}/tokens", response_model=list[replies.Token])
async def tokens(visit: Visiting) -> Any:
    """Every token's use. Needs the admin scope."""
    await visit.service.usage.save()
    return (await asyncio.to_thread(visit.service.tokens.list)).to_dicts()
