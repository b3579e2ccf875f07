"""How fully a passage shows an element of a claim, by its words and by its meaning."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from antecede.analysis.claims import terms
from antecede.analysis.passage_vectors import passage_vectors
from antecede.documents.claim_elements import Element
from antecede.encoder import Model, load_encoder
from antecede.encoder.runtime import Vectors
from antecede.progress import Progress, unwatched
from antecede.search.engine import Engine

MATCHED, PARTLY = 0.5, 0.4
MEANING_WEIGHT = 0.6
# A short element is lost in the meaning of a long passage, so all of its words are enough for a match.
WORDS_ALONE = 0.55

ELEMENTS = pl.Schema({"element": pl.String(), "element_text": pl.String()})
QUOTE = ("field", "location", "passage")

# Invented phrases with nothing in common. How alike a model finds them is its zero, which differs widely by model.
UNRELATED = (
    "a valve seat of sintered steel pressed into the cylinder head",
    "choosing the route of least delay for each packet",
    "an antibody that binds the spike protein",
    "the dough is left to rise before baking",
    "a gate electrode above a layer of gallium nitride",
    "the lens focuses light from the scene on an image sensor",
    "Seeds are sown in furrows and covered with soil by a trailing wheel.",
    "transferring a payment to the merchant's account",
    "a zip fastener sewn along the edge of a jacket",
    "The catalyst converts methanol to olefins at a lower temperature than before.",
    "a wind turbine blade with a serrated trailing edge",
    "We train a language model on documents and show that it answers questions better.",
    "concrete is poured between the panels of a wall",
    "a hook for a fishing line",
    "The stent expands inside an artery and holds it open.",
    "the anode of the battery is coated with graphite",
)


@dataclass(frozen=True)
class Sought:
    """An element to look for. `source` is the stored document that claims it, and None for a draft."""

    element: Element
    needs: terms.Needs
    source: str | None


class Matcher:
    def __init__(self, engine: Engine, progress: Progress = unwatched) -> None:
        self.engine, self.progress = engine, progress

    def sought(self, elements: Sequence[Element], source: str | None) -> list[Sought]:
        """Those of one claim's elements that say something, which "A method comprising" does not."""
        needs = terms.needs_of(elements, self.engine.rarity)
        return [Sought(element, need, source) for element, need in zip(elements, needs, strict=True) if need]

    def shares(self, sought: Sequence[Sought], passages: pl.DataFrame) -> terms.Shares:
        return terms.shares([one.element.text for one in sought], [one.needs for one in sought], passages["text"])

    def judge(self, sought: Sequence[Sought], passages: pl.DataFrame, shares: terms.Shares, tries: int) -> pl.DataFrame:
        """The best passage of each document for each element.

        Gives `id`, `place` (in `sought`), `ELEMENTS`, `score`, `match`, and the `QUOTE` unless nothing matched.
        Only the `tries` passages of a document that have most of an element's words are encoded for it.
        """
        documents = passages.with_row_index().group_by("id", maintain_order=True).agg("index")["index"]
        tried = [rows[_shortlist(shares[:, rows], tries)] for rows in (index.to_numpy() for index in documents)]
        wanted = pl.DataFrame(
            {"id": [one.source for one in sought], "text": [terms.wording(one.element.text) for one in sought]},
            {"id": pl.String, "text": pl.String},
        )
        texts = pl.concat([wanted, *(passages.select(pl.col("id").cast(pl.String), "text")[rows] for rows in tried)])
        vectors = passage_vectors(self.engine.snapshot, texts, self.progress)
        asked, *offered = np.split(vectors, np.cumsum([len(sought), *map(len, tried)])[:-1])
        model = Model.of(self.engine.snapshot.settings)
        best, scores = [np.zeros(0, np.int64)], [np.zeros(0)]
        for rows, shown in zip(tried, offered, strict=True):
            table = score(shares[:, rows].toarray(), meaning(asked, shown, _centre(model)))
            best.append(rows[table.argmax(axis=1)])
            scores.append(table.max(axis=1))
        places = np.tile(np.arange(len(sought)), len(tried))
        found = passages[np.concatenate(best)].select("id", "field", "location", passage="text")
        found = pl.concat([found, described(sought)[places]], how="horizontal")
        found = found.with_columns(place=places, score=np.concatenate(scores).round(3))
        return found.with_columns(pl.when(pl.col("score") >= PARTLY).then(pl.col(QUOTE)), match=verdict("score"))


def described(sought: Sequence[Sought]) -> pl.DataFrame:
    return pl.DataFrame([(one.element.label, one.element.text) for one in sought], ELEMENTS, orient="row")


def verdict(column: str) -> pl.Expr:
    partly = pl.when(pl.col(column) >= PARTLY).then(pl.lit("partly")).otherwise(pl.lit("none"))
    return pl.when(pl.col(column) >= MATCHED).then(pl.lit("matched")).otherwise(partly)


def score(words: np.ndarray, meanings: np.ndarray) -> np.ndarray:
    both = MEANING_WEIGHT * meanings + (1 - MEANING_WEIGHT) * words
    return np.asarray(np.maximum(both, WORDS_ALONE * words).clip(0, 1))


def meaning(elements: Vectors, passages: Vectors, centre: Vectors) -> np.ndarray:
    """Cosines, stretched so that 0 is how near the two texts are to unrelated ones, and 1 is the same text."""
    zero = ((elements @ centre)[:, None] + (passages @ centre)[None, :]) / 2
    return np.asarray(((elements @ passages.T - zero) / np.maximum(1 - zero, 1e-6)).clip(0, 1), np.float64)


def _shortlist(shares: terms.Shares, tries: int) -> np.ndarray:
    """The columns that are among the best of any row. Ties go to the earlier, which is the abstract."""
    step = max(1, 4_000_000 // shares.shape[1])
    blocks = (shares[start : start + step].toarray() for start in range(0, shares.shape[0], step))
    return np.unique(np.concatenate([np.argsort(-block, kind="stable")[:, :tries] for block in blocks]))


@lru_cache(maxsize=4)
def _centre(model: Model) -> Vectors:
    return np.asarray(load_encoder(model).encode(UNRELATED).mean(axis=0))
