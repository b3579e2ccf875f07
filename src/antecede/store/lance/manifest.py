"""`corpus.json`: the one file whose replacement commits a write."""

import json
import uuid
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from antecede.errors import CorpusError
from antecede.files import replacing
from antecede.store.lance import tables

FORMAT = 1
FILE = "corpus.json"


@dataclass(frozen=True)
class Manifest:
    """Table versions and blob files that it does not name do not count, so a crash leaves no half batch."""

    version: str = ""
    tables: dict[str, int] = field(default_factory=dict)
    blobs: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    indexed_vectors: int = 0
    """How many vectors there were when their index was trained; 0 while they are few enough to scan."""
    indexed_passages: int = 0
    vectors: str = "vectors"
    """The table that searches use. Each switch of model makes one with a new name."""
    staged: dict[str, Any] = field(default_factory=dict)
    """During a switch, the `settings`, `vectors` and the two counts that will take over."""

    @property
    def passages(self) -> str:
        return tables.passages_beside(self.vectors)

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        try:
            content = json.loads((folder / FILE).read_bytes())
            stamp = content.pop("antecede_format")
            if stamp > FORMAT:
                raise CorpusError(f"{folder} has format {stamp}, but this Antecede knows up to {FORMAT}: upgrade it")
            return cls(**content)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise CorpusError(f"{folder} is not a corpus, or its {FILE} is damaged ({error!r})") from error

    def switched(self) -> "Manifest":
        return replace(
            self,
            version=f"{self.version}-staged",
            tables={name: at for name, at in self.tables.items() if name not in (self.vectors, self.passages)},
            settings={**self.settings, **self.staged["settings"]},
            indexed_vectors=self.staged["indexed_vectors"],
            indexed_passages=self.staged["indexed_passages"],
            vectors=self.staged["vectors"],
            staged={},
        )

    def commit(self, folder: Path) -> "Manifest":
        committed = replace(self, version=uuid.uuid4().hex)
        content = {"antecede_format": FORMAT, **asdict(committed)}
        with replacing(folder / FILE) as partial:
            partial.write_text(json.dumps(content, indent=1), "utf-8")
        return committed
