"""JSON files that carry their own checksum."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from antecede.files import replacing


def write(path: Path, content: Mapping[str, Any]) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps({**content, "checksum": _checksum(content)}, indent=1), "utf-8")


def read(path: Path) -> tuple[dict[str, Any], bool]:
    """The content, and whether it is as it was written."""
    try:
        content = dict(json.loads(path.read_bytes()))
    except ValueError, TypeError:
        return {}, False
    return content, content.pop("checksum", None) == _checksum(content)


def _checksum(content: Mapping[str, Any]) -> int:
    return zlib.crc32(json.dumps(content).encode())
