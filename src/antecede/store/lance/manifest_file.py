"""`corpus.json`, which holds a folder's manifest."""

import json
from pathlib import Path

from antecede.errors import CorpusError
from antecede.files import replacing
from antecede.store.manifest import Manifest

NAME = "corpus.json"


def read(folder: Path) -> Manifest:
    try:
        return Manifest.of(json.loads((folder / NAME).read_bytes()), folder)
    except (ValueError, KeyError, TypeError) as error:
        raise CorpusError(f"{folder} is not a corpus, or its {NAME} is damaged ({error!r})") from error


def write(folder: Path, manifest: Manifest) -> None:
    with replacing(folder / NAME) as partial:
        partial.write_text(json.dumps(manifest.stamped(), indent=1), "utf-8")
