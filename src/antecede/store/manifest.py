"""The one record whose replacement commits a write, and the tables that it names."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from antecede.errors import CorpusError

FORMAT = 1
DOCUMENTS, VECTORS, CITATIONS, PASSAGES = "documents", "vectors", "citations", "passages"
# Lists the claims and descriptions, so that those which await their passages are known without reading any.
LONG_TEXTS = "long_texts"
# The setting that holds the version of a corpus while it is being copied here.
UNFINISHED_COPY = "unfinished_copy"


def kind_of(table: str) -> str:
    return table.partition("-")[0]


@dataclass(frozen=True)
class Manifest:
    """Table versions and blobs that it does not name do not count, so a crash leaves no half batch."""

    version: str = ""
    tables: dict[str, int] = field(default_factory=dict)
    blobs: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    indexed_vectors: int = 0
    """In a folder, how many vectors there were when their index was trained; 0 while they are few enough to scan."""
    indexed_passages: int = 0
    vectors: str = VECTORS
    """The table that searches use. Each switch of model makes one with a new name."""
    staged: dict[str, Any] = field(default_factory=dict)
    """During a switch, the `settings`, `vectors` and the two counts that will take over."""

    @property
    def passages(self) -> str:
        """The table of passages that has the same model as the vectors."""
        return PASSAGES + self.vectors.removeprefix(VECTORS)

    @classmethod
    def of(cls, stamped: Mapping[str, Any], corpus: object) -> Manifest:
        content = dict(stamped)
        if (stamp := content.pop("antecede_format")) > FORMAT:
            raise CorpusError(f"{corpus} has format {stamp}, but this Antecede knows up to {FORMAT}: upgrade it")
        return cls(**content)

    def holds_corpus(self, corpus: object) -> bool:
        if self.settings.get(UNFINISHED_COPY):
            raise CorpusError(f"{corpus} is an unfinished copy; the same `copy` command finishes it")
        return bool(self.settings)

    def stamped(self) -> dict[str, Any]:
        return {"antecede_format": FORMAT, **asdict(self)}

    def switched(self) -> Manifest:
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
