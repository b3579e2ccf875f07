"""Requests to a cluster: every answer is whole, or an error.

Not opensearch-py, which logs the bodies of requests, and so drafts, and takes partial answers for whole ones.
"""

import os
import random
import ssl
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import httpx2
import orjson

from antecede.errors import CorpusError, InputError, UnavailableError, first_line
from antecede.store.opensearch.address import Address

Json = dict[str, Any]

CONNECT_SECONDS = 3
ANSWER_SECONDS = 120
# How long to go on trying while the cluster is busy, or is replacing a node.
READ_PATIENCE, WRITE_PATIENCE = 10, 180
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 5
PASSING = (429, 502, 503, 504)
# These come as 500 while a node is leaving.
_LEAVING = ("node_closed", "node_disconnected", "node_not_connected", "connect_transport", "shard_not_available")
_HIT_PARTS = ("fields", "_source", "_score", "_seq_no", "_primary_term")
_SEARCH_PARTS = "timed_out,_shards.failed,error,hits.total," + ",".join(f"hits.hits.{part}" for part in _HIT_PARTS)
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


class Client:
    def __init__(self, address: Address) -> None:
        self._nodes = address.nodes
        user, password, authority = (os.environ.get(f"OPENSEARCH_{key}") for key in ("USERNAME", "PASSWORD", "CA_FILE"))
        is_local = all(host in _LOOPBACK for host, _ in address.hosts)
        tls = bool(user or authority or not is_local) if address.tls is None else address.tls
        self._urls = [f"{'https' if tls else 'http'}://{host}:{port}" for host, port in address.hosts]
        self._current = random.randrange(len(self._urls))
        try:
            trust = ssl.create_default_context(cafile=authority) if tls else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        except OSError as error:
            raise CorpusError(f"cannot use OPENSEARCH_CA_FILE, {authority}: {first_line(error)}") from error
        self._http = httpx2.Client(
            auth=(user, password or "") if user else None,
            verify=trust,
            trust_env=False,  # a proxy would see the drafts
            headers={"Content-Type": "application/json", "Accept-Encoding": "identity"},
        )

    def call(
        self,
        method: str,
        path: str,
        body: Json | bytes | None = None,
        *,
        allowed: Collection[int] = (),
        seconds: float = ANSWER_SECONDS,
        **parameters: Any,
    ) -> Json:
        """Any request may be sent twice. A failure of an `allowed` status comes back, with its `status`."""
        content = orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY) if isinstance(body, dict) else body
        for _ in tries(READ_PATIENCE if method == "GET" else WRITE_PATIENCE):
            try:
                status, answer = self._send(method, path, content, parameters, seconds)
            except httpx2.TransportError as error:
                trouble = (
                    f"no answer in {seconds} s" if isinstance(error, httpx2.TimeoutException) else first_line(error)
                )
                continue
            if status in allowed:
                return {**answer, "status": status}
            if status >= 300 and not is_passing(status, answer.get("error")):
                raise self.failure(status, answer.get("error"))
            shards = answer.get("_shards", {}) if path.endswith(("_search", "_refresh")) else {}
            if status < 300 and not shards.get("failed") and not answer.get("timed_out"):
                return answer
            trouble = reason(answer.get("error")) if status >= 300 else "it gives only part of the answer"
        raise self.unavailable(trouble)

    def search(self, index: str, body: Json, **parameters: Any) -> Json:
        parameters |= {"allow_partial_search_results": False, "filter_path": _SEARCH_PARTS}
        hits: Json = self.call("GET", f"{index}/_search", {"track_total_hits": False, **body}, **parameters).get(
            "hits", {}
        )
        return hits

    def record(self, index: str, name: str) -> Json:
        """With no `_source` if there is none. These are quick, so a node that hangs is soon given up."""
        return self.call("GET", f"{index}/_doc/{name}", allowed=[404], seconds=5, preference="_primary_first")

    def create(self, index: str, definition: Json) -> bool:
        """False if the index was there."""
        made = self.call("PUT", index, definition, allowed=[400])
        if "error" in made and "already_exists" not in str(made["error"]):
            raise self.failure(made["status"], made["error"])
        return "error" not in made

    def bulk(self, index: str, actions: Sequence[bytes], harmless: Collection[int] = ()) -> int:
        """Do every action, each with its line ends. Returns how many ended in a `harmless` status."""
        ignored = 0
        for _ in tries(WRITE_PATIENCE):
            answer = self.call(
                "POST", f"{index}/_bulk", b"".join(actions), filter_path="error,items.*.status,items.*.error"
            )
            again = []
            for action, item in zip(actions, answer["items"], strict=True):
                [result] = item.values()
                if result["status"] in harmless:
                    ignored += 1
                elif is_passing(result["status"], result.get("error")):
                    again.append(action)
                    trouble = result["error"]
                elif result["status"] >= 300:
                    raise self.failure(result["status"], result.get("error"))
            if not (actions := again):
                return ignored
        raise self.unavailable(reason(trouble))

    def unavailable(self, trouble: str) -> UnavailableError:
        return UnavailableError(f"the cluster at {self._nodes} is not available: {trouble}")

    def failure(self, status: int, error: Any) -> Exception:
        if "too_many" in str(error).lower() or "too many" in str(error).lower():
            return InputError("the search has more words than the cluster allows; put more letters before any *")
        advice = "; check OPENSEARCH_USERNAME and OPENSEARCH_PASSWORD" if status in (401, 403) else ""
        advice = "; if the corpus's model was switched meanwhile, run this again" if status == 404 else advice
        failure = CorpusError(f"the cluster at {self._nodes} refused ({status}): {reason(error)}{advice}")
        failure.__cause__ = RuntimeError(status)  # marks the message as one for the operator, and not for callers
        return failure

    def _send(
        self, method: str, path: str, content: bytes | None, parameters: Mapping[str, Any], seconds: float
    ) -> tuple[int, Json]:
        """Try each node in turn, beginning with the last one that answered."""
        first, timeout = self._current, httpx2.Timeout(seconds, connect=CONNECT_SECONDS)
        verb = "POST" if method == "GET" and content else method  # load balancers drop the body of a GET
        for place in (*range(first, len(self._urls)), *range(first)):
            url = f"{self._urls[place]}/{path}"
            try:
                response = self._http.request(verb, url, content=content, params=parameters, timeout=timeout)
            except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
                trouble = first_line(error)
                continue
            except httpx2.TransportError:
                self._current = (place + 1) % len(self._urls)
                raise
            self._current = place
            if "json" in response.headers.get("content-type", ""):
                return response.status_code, orjson.loads(response.content)
            if response.status_code in (401, 403, *PASSING):
                return response.status_code, {"error": response.reason_phrase}
            raise CorpusError(f"what answers at {self._urls[place]} is not OpenSearch")
        if "CERTIFICATE" in trouble:
            trouble += "; OPENSEARCH_CA_FILE names the authority to trust"
        elif "SSL" in trouble:
            trouble += "; if it has no TLS, end the address with ?tls=off"
        raise self.unavailable(trouble)


def tries(patience: float) -> Iterator[None]:
    """Pauses longer before each further try."""
    deadline, pause = time.monotonic() + patience, FIRST_PAUSE
    yield
    yield  # however long the first took, another node may do better
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(left, pause * random.uniform(0.5, 1)))
        pause = min(2 * pause, LONGEST_PAUSE)
        yield


def is_passing(status: int, error: Any) -> bool:
    return status in PASSING or (status == 500 and any(sign in str(error) for sign in _LEAVING))


def reason(error: Any) -> str:
    if isinstance(error, dict):
        cause = next(iter(error.get("root_cause") or ()), None) or error.get("caused_by") or error
        error = cause.get("reason") or error.get("reason") or cause.get("type")
    return str(error).partition("\n")[0][:300]
