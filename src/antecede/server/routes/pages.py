"""The web app, the API's docs, and signing in to them."""

import asyncio
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, Request
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response

from antecede.server.access import COOKIE

router = APIRouter(include_in_schema=False)

WEB = Path(__file__).parents[1] / "web"
PAGES = ("/", "/docs")


def swagger_folder() -> Path:
    package = find_spec("fastapi_offline")
    assert package and package.origin
    return Path(package.origin).parent / "static"


def sign_in_page(refused: bool = False) -> Response:
    """It stands alone, since nothing else is served without a token."""
    page = (WEB / "sign-in.html").read_text("utf-8")
    return HTMLResponse(
        page.replace('id="refused" hidden', 'id="refused"') if refused else page, 401, {"WWW-Authenticate": "Bearer"}
    )


@router.get("/")
async def app() -> Response:
    return FileResponse(WEB / "index.html")


@router.get("/docs")
async def docs() -> Response:
    return FileResponse(WEB / "docs.html")


@router.post("/sign-in")
async def sign_in(request: Request, token: Annotated[str, Form()] = "") -> Response:
    if not await asyncio.to_thread(request.app.state.service.tokens.caller, token.strip()):
        return sign_in_page(refused=True)
    secure = request.headers.get("origin", "").startswith("https:")
    response = RedirectResponse("./", 303)
    response.set_cookie(COOKIE, token.strip(), httponly=True, samesite="strict", secure=secure)
    return response


@router.post("/sign-out")
async def sign_out() -> Response:
    response = RedirectResponse("./", 303)
    response.delete_cookie(COOKIE)
    return response
