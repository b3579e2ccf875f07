"""Manners towards a service: one request at a time, at its pace, with patience, and its key shown to nobody else."""

import json
import logging
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from importlib.metadata import version
from typing import Any, ClassVar

import httpx2
import tenacity

from antecede.errors import AntecedeError
from antecede.sources import clock

log = logging.getLogger(__name__)

ATTEMPTS = 7
TIMEOUT_SECONDS = 90
LONGEST_WAIT_SECONDS = 15 * 60
NOTED_WAIT_SECONDS = 30
REPLY_LIMIT = 128 * 2**20
_BACKOFF = tenacity.wait_exponential(multiplier=2, max=60) + tenacity.wait_random(0, 1)


class ServiceError(AntecedeError):
    """A service cannot be reached, or does not give what was asked."""


class Refused(ServiceError):
    """The service objects to this request, and may answer a smaller or different one."""


class TryAgain(ServiceError):
    """The same request may succeed later."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes

    def says(self, words: str) -> bool:
        return words.lower().encode() in self.body[:4096].lower()

    def seconds(self, header: str) -> float:
        """The header's number, or for an HTTP date the time until then; 0 if it has neither."""
        value = self.headers.get(header, "").strip()
        if re.fullmatch(r"\d{1,12}(\.\d+)?", value, re.ASCII):
            return float(value)
        when = parsedate_tz(value)
        return max(0, mktime_tz(when) - clock.now()) if when else 0


class Connection:
    title: ClassVar[str]
    default_address: ClassVar[str]
    address_variable: ClassVar[str]
    key_variables: ClassVar[tuple[str, ...]]
    needs_key: ClassVar[bool] = False
    key_header: ClassVar[str] = "Authorization"
    seconds_between: ClassVar[float] = 1.0

    def __init__(self) -> None:
        self.keys = [os.environ.get(name, "").strip() for name in self.key_variables]
        self.secrets = [key for key in self.keys if key]
        if not self.available():
            raise ServiceError(f"{self.title} needs a key: set {' and '.join(self.key_variables)}")
        if not all(re.fullmatch("[!-~]*", key) for key in self.keys):
            raise ServiceError(f"{' or '.join(self.key_variables)} has a blank or a character that no key has")
        self.address = (os.environ.get(self.address_variable, "").strip() or self.default_address).rstrip("/")
        self._home = self._checked_address()
        self._ready_at = clock.elapsed()
        self._client = httpx2.Client(
            headers={"User-Agent": f"antecede/{version('antecede')}", "Accept": "application/json"},
            timeout=TIMEOUT_SECONDS,
            follow_redirects=True,
            max_redirects=5,
            event_hooks={"request": [self._hide_key_from_others]},
        )

    @classmethod
    def available(cls) -> bool:
        return not cls.needs_key or all(os.environ.get(name, "").strip() for name in cls.key_variables)

    def close(self) -> None:
        self._client.close()

    def credentials(self) -> str:
        """The value of `key_header`, or nothing."""
        return self.keys[0]

    def heed(self, reply: Reply, url: str) -> None:
        """Act on what a reply says of pace, quota and tokens."""
        self.pause(reply.seconds("Retry-After"))

    def is_empty(self, reply: Reply) -> bool:
        """Whether an error is this service's way to say that nothing matches."""
        return False

    def pause(self, seconds: float) -> None:
        self._ready_at = max(self._ready_at, clock.elapsed() + seconds)

    def json(self, method: str, path: str, **request: Any) -> Any:
        """The parsed reply, or None for no hits."""
        reply = self.send(method, self.address + path, **request)
        return None if self.is_empty(reply) else self.parsed(reply)

    def parsed(self, reply: Reply) -> Any:
        if reply.status != 200:
            raise self.error(reply)
        try:
            return json.loads(reply.body)
        except ValueError, RecursionError:
            raise ServiceError(f"{self.title} did not answer in JSON; check {self.address_variable}") from None

    def send(self, method: str, url: str, **request: Any) -> Reply:
        """The first reply that is no passing fault."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(TryAgain),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=_BACKOFF,
            sleep=self.pause,
            reraise=True,
        )
        try:
            return retrying(self.send_once, method, url, **request)
        except TryAgain as error:
            raise ServiceError(f"{error} (tried {ATTEMPTS} times)") from None

    def send_once(self, method: str, url: str, key: str | None = None, **request: Any) -> Reply:
        key = self.credentials() if key is None else key
        headers = request.pop("headers", {}) | ({self.key_header: key} if key else {})
        self._wait()
        try:
            with self._client.stream(method, url, headers=headers, **request) as response:
                reply = Reply(response.status_code, response.headers, self._body(response))
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, httpx2.TooManyRedirects, UnicodeError) as error:
            raise Refused(f"{self.title} cannot be asked this: {self._cause(error)}") from None
        except httpx2.RequestError as error:
            raise TryAgain(f"{self.title} cannot be reached at {self._home.host}: {self._cause(error)}") from None
        self.pause(self.seconds_between)
        self.heed(reply, url)
        if reply.status in (408, 429) or reply.status >= 500:
            raise TryAgain(str(self.error(reply)))
        return reply

    def error(self, reply: Reply) -> ServiceError:
        said = " ".join(re.sub(r"<[^<>]*>", " ", self._scrubbed(reply.body.decode(errors="replace"))[:4096]).split())
        message = f"{self.title} answered {reply.status}" + (f" ({said[:240]})" if said else "")
        if reply.status in (400, 413, 414):
            return Refused(message)
        advice = {401: self.key_variables, 403: self.key_variables, 404: [self.address_variable]}.get(reply.status)
        return ServiceError(f"{message}; check {' and '.join(advice)}" if advice else message)

    def _checked_address(self) -> httpx2.URL:
        try:
            url = httpx2.URL(self.address)
        except httpx2.InvalidURL:
            url = httpx2.URL()
        if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query:
            raise ServiceError(f"{self.address_variable} must be a plain address, such as {self.default_address}")
        return url

    def _hide_key_from_others(self, request: httpx2.Request) -> None:
        """Runs for every request, so also for links and for each step of a redirect."""
        if request.url.origin != self._home.origin:
            request.headers.pop(self.key_header, None)

    def _wait(self) -> None:
        seconds = self._ready_at - clock.elapsed()
        if seconds > LONGEST_WAIT_SECONDS:
            raise ServiceError(f"{self.title} takes no more requests for {seconds / 3600:.1f} hours; sync again then")
        if seconds > NOTED_WAIT_SECONDS:
            log.warning("waiting %d seconds for %s", seconds, self.title)
        if seconds > 0:
            clock.sleep(seconds)

    def _body(self, response: httpx2.Response) -> bytes:
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > REPLY_LIMIT:
                raise Refused(f"a reply of {self.title} is larger than {REPLY_LIMIT >> 20} MB")
        return bytes(body)

    def _cause(self, error: Exception) -> str:
        return " ".join(self._scrubbed(str(error)).split())[:240] or type(error).__name__

    def _scrubbed(self, text: str) -> str:
        """Services quote a key that they refuse."""
        for secret in sorted(self.secrets, key=len, reverse=True):
            text = text.replace(secret, "[key]")
        return text
