"""`corpus.json`: the one file whose replacement commits a write."""

import json
import uuid
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from antecede.errors import CorpusError
from antecede.files import replacing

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
    vectors: str = "vectors"
    """The table that searches use. Each switch of model makes one with a new name."""
    staged: dict[str, Any] = field(default_factory=dict)
    """During a switch, the `settings`, `vectors` and `indexed_vectors` that will take over."""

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
            tables={name: at for name, at in self.tables.items() if name != self.vectors},
            settings={**self.settings, **self.staged["settings"]},
            indexed_vectors=self.staged["indexed_vectors"],
            vectors=self.staged["vectors"],
            staged={},
        )

    def commit(self, folder: Path) -> "Manifest":
        committed = replace(self, version=uuid.uuid4().hex)
        with replacing(folder / FILE) as partial:
            partial.write_text(json.dumps({"antecede_format": FORMAT, **asdict(committed)}, indent=1), "utf-8")
        return committed
