"""What each analysis takes over REST: the arguments of its Python call, but never a path."""

from pydantic import Field

from antecede.server import limits
from antecede.server.shapes import Filtered, Filters, Id, Text, Values, Word

Count = int | None


class Chart(Filtered):
    """A claim of a stored patent, or of a draft's text, element by element against the prior art."""

    like: Id | None = None
    text: Text | None = None
    claim: Count = Field(None, ge=1, le=100_000)
    top: int = Field(10, ge=1, le=limits.TOP)
    any_date: bool = False


class Overlap(Filtered):
    """Whose independent claims a product's text, or a stored patent, shows in full."""

    like: Id | None = None
    text: Text | None = None
    top: int = Field(10, ge=1, le=limits.TOP)


class Clustered(Filtered):
    clusters: Count = Field(None, ge=1, le=1_000)
    seed: int = Field(0, ge=0, le=2**31 - 1)


class Map(Clustered):
    """Named clusters on a map, with their trends."""

    like: list[Id] = Field([], max_length=1_000, description="Grow the landscape from these documents.")
    size: Count = Field(None, ge=1, le=10**7)
    measure: Word | None = None


class Portfolio(Clustered):
    """An owner's clusters, competitors, overlaps and gaps."""

    owner: Word
    top: int = Field(10, ge=1, le=limits.TOP)


class Flows(Clustered):
    """Knowledge flows, from citations and from similarity to earlier work."""

    by: Word = "owner"
    evidence: Word | None = None
    focus: Word | None = None
    neighbours: int = Field(5, ge=1, le=100)
    date: Word | None = None
    top: int = Field(12, ge=1, le=limits.TOP)
    within: bool = False


class Novelty(Filtered):
    """Each document's distance to earlier work, its backward and forward similarity, and its new words."""

    date: Word | None = None
    back: int = Field(5, ge=1, le=500)
    forward: int = Field(5, ge=1, le=500)
    measure: Word = "tfidf"
    only: Values = None
    within: bool = False


class Neighbours(Filtered):
    """The nearest documents to each."""

    top: int = Field(10, ge=1, le=100)
    source: Filters | None = None
    target: Filters | None = None
    earlier: bool = False
    date: Word | None = None


class Twins(Filtered):
    """Likely pairs of a patent and its paper."""

    min_confidence: float | None = Field(None, ge=0, le=1)
    top: int = Field(1, ge=1, le=limits.TOP)


JOBS: dict[str, type[Filtered]] = {
    shape.__name__.lower(): shape for shape in (Chart, Overlap, Map, Portfolio, Flows, Novelty, Neighbours, Twins)
}
