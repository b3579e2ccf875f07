"""Who is calling, and whether they may."""

import ipaddress
from urllib.parse import urlsplit

from starlette.requests import Request

from antecede.server.refusals import RefusalError
from antecede.server.tokens import LOCAL, Caller, Tokens

API = "/api/v1"
COOKIE = "antecede_token"
GRAPHQL_PATHS = (f"{API}/graphql", f"{API}/graphql/")
# GraphQL decides field by field. Signing in checks the token that it is given.
OPEN_PATHS = ("/health", "/health/ready", "/sign-in", "/sign-out", *GRAPHQL_PATHS)
PROXY_HEADERS = ("forwarded", "via", "x-forwarded", "x-real-ip", "x-client-ip", "cf-connecting-ip", "true-client-ip")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def token_needed() -> RefusalError:
    return RefusalError(401, "this needs a token, sent as `Authorization: Bearer TOKEN`")


class Access:
    def __init__(self, tokens: Tokens, host: str) -> None:
        self._tokens, self._on_loopback = tokens, is_loopback(host)

    def caller(self, request: Request) -> Caller | None:
        """None is a stranger on an open path."""
        _check_origin(request)
        path = request.scope["path"]
        if path.startswith("/health") and path in OPEN_PATHS:  # they must answer while tokens cannot be read
            return None
        if self._on_loopback and not _is_proxied(request) and not self._tokens.exist():
            # A page whose own name has been pointed at this machine passes the check of origins.
            if not is_loopback(_host(request.headers.get("host", "localhost"))):
                raise RefusalError(403, "with no token, this server answers only to localhost")
            return LOCAL
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        token = given.strip() if scheme.lower() == "bearer" else request.cookies.get(COOKIE, "")
        if token and (caller := self._tokens.caller(token)):
            if not caller.may(scope := _scope_for(request.method, path)):
                raise RefusalError(403, f"this needs a token with the {scope} scope")
            return caller
        if path in OPEN_PATHS and not (path in GRAPHQL_PATHS and given.strip()):
            return None
        raise RefusalError(401, "the token is unknown, or has been revoked") if token else token_needed()


def _scope_for(method: str, path: str) -> str:
    """Decided here, before a body is read."""
    if path.startswith(f"{API}/tokens"):
        return "admin"
    return "write" if path.startswith(f"{API}/corpora") and method not in ("GET", "HEAD") else "read"


def _is_proxied(request: Request) -> bool:
    # nginx adds no header unless told to, but older versions speak HTTP/1.0 to what is behind them.
    return request.scope["http_version"] == "1.0" or any(name.startswith(PROXY_HEADERS) for name in request.headers)


def _check_origin(request: Request) -> None:
    headers = request.headers
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if site == "same-origin":  # only a browser sets this, and it holds behind a proxy that changes Host
        return
    follows_link = request.method == "GET" and request.scope["path"] in ("/", "/docs")
    own = (headers.get("host"), headers.get("x-forwarded-host"))
    if (site not in (None, "none") and not follows_link) or (origin and origin.partition("://")[2] not in own):
        raise RefusalError(403, "a page from another site cannot use this server")


def _host(header: str) -> str | None:
    try:
        return urlsplit(f"//{header}").hostname
    except ValueError:
        return None
