"""`corpus.json`, which holds a folder's manifest."""

from pathlib import Path

from antecede.errors import CorpusError
from antecede.store.lance import sealed
from antecede.store.manifest import Manifest

NAME = "corpus.json"


def read(folder: Path) -> Manifest:
    try:
        return Manifest.of(sealed.read(folder / NAME)[0], folder)
    except (KeyError, TypeError) as error:
        raise CorpusError(f"{folder} is not a corpus, or its {NAME} is damaged") from error


def write(folder: Path, manifest: Manifest) -> None:
    sealed.write(folder / NAME, manifest.stamped())
