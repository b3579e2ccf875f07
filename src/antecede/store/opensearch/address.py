"""`opensearch://host:port[,host:port...]/name[?shards=N&replicas=N&tls=on|off]`."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from antecede.errors import CorpusError

DEFAULT_PORT = 9200
_HOST = re.compile(r"([\w.-]+|\[[0-9a-f:]+\])(?::(\d{1,5}))?", re.ASCII)
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,99}")
_OPTIONS = {"shards": r"[1-9]\d{0,2}", "replicas": r"\d", "tls": "on|off"}


@dataclass(frozen=True)
class Address:
    hosts: tuple[tuple[str, int], ...]
    name: str
    shards: int | None = None
    replicas: int | None = None
    tls: bool | None = None

    def __str__(self) -> str:
        return f"opensearch://{self.nodes}/{self.name}"

    @property
    def nodes(self) -> str:
        return ",".join(f"{host}:{port}" for host, port in self.hosts)

    def index(self, table: str) -> str:
        """A corpus's name has no dot, so `name.*` is all of it and nothing else."""
        return f"{self.name}.{table}"

    @classmethod
    def parse(cls, location: str) -> Address:
        if "@" in location:  # which is not quoted, since it holds a password
            raise CorpusError("a cluster's address takes no password: set OPENSEARCH_USERNAME and OPENSEARCH_PASSWORD")
        nodes, _, rest = location.partition("://")[2].partition("/")
        parts, found = urlsplit(f"/{rest}"), [_HOST.fullmatch(node.strip().lower()) for node in nodes.split(",")]
        hosts = tuple((node[1], int(node[2] or DEFAULT_PORT)) for node in found if node)
        if len(hosts) < len(found) or max(port for _, port in hosts) > 65_535:
            raise CorpusError(f"{location} is not of the form opensearch://host:port/name")
        if not _NAME.fullmatch(name := parts.path.strip("/")) or parts.fragment:
            raise CorpusError(f"{location} must end in a name of small letters, digits, - and _, as in /patents")
        options = dict(parse_qsl(parts.query, keep_blank_values=True))
        if not all(option in _OPTIONS and re.fullmatch(_OPTIONS[option], value) for option, value in options.items()):
            raise CorpusError("a cluster's address takes the options shards=1 to 999, replicas=0 to 9 and tls=on|off")
        sizes = {option: int(options[option]) for option in ("shards", "replicas") if option in options}
        return cls(hosts, name, tls=options["tls"] == "on" if "tls" in options else None, **sizes)
