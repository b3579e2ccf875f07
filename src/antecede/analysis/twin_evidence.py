"""What speaks for each of a patent's nearest papers being its twin."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from antecede.analysis.nearest import nearest
from antecede.analysis.population import Population
from antecede.analysis.same_people import shared_people
from antecede.ingest.derive import TITLE
from antecede.measures.protocol import Floats
from antecede.measures.reading import stored_prose
from antecede.measures.rows import Rows
from antecede.measures.weighting import Usage
from antecede.progress import Progress, unwatched
from antecede.search.vectors import unit

COLUMNS = ("first_filed", "dated", "year_end")
CANDIDATES = 30
# Each read takes in most papers again, so reads are large, and their pairs are worked through in blocks.
PATENTS_PER_READ, PAIRS_PER_BLOCK = 8_000, 20_000
SAMPLE = 5_000
CENTRE_SHRINKAGE = 10
# The candidates in these places show what an unrelated paper of the field scores.
USUAL_FROM, USUAL_PLACES = 2, 8
# Papers that share this much of their words are versions of one, such as a preprint, and not rivals.
SAME_PAPER = 0.7
DAYS_PER_YEAR = 365.25
DAYS_TO_PUBLICATION = 548

# These are set by judgment: the pairs at hand were chosen by their dates and names, and would overstate both.
YEARS_APART, ODD_DATES, MAX_ODDS_FROM_DATES = 2.5, 0.02, 4
ODDS_WITH_NO_SHARED_PERSON, MAX_ODDS_FROM_PEOPLE = 0.05, 10


class Pairing:
    """`patents` and `papers` are all there are, with `COLUMNS`. They say what is usual in vectors and words."""

    def __init__(self, patents: Population, papers: Population) -> None:
        self._snapshot = papers.snapshot
        earliest = papers.take(papers.documents.select(pl.arg_sort_by("dated", "id", nulls_last=True)).to_series())
        self.papers = earliest.filter(pl.col("group").is_first_distinct())
        samples = [side.take(side.documents["digest"].arg_sort().head(SAMPLE)) for side in (patents, self.papers)]
        # Each kind has a style of its own, which says nothing about the invention.
        sums = [(sample.vectors().sum(axis=0), len(sample)) for sample in samples]
        middle = sum(total for total, _ in sums) / (sum(count for _, count in sums) + CENTRE_SHRINKAGE)
        self._centres = [(total + CENTRE_SHRINKAGE * middle) / (count + CENTRE_SHRINKAGE) for total, count in sums]
        texts = stored_prose(self._snapshot, pl.concat(sample.documents["id"] for sample in samples))
        self._usage = Usage.of(texts, by_owner=False)

    def evidence(self, patents: Population, progress: Progress = unwatched) -> Iterator[pl.DataFrame]:
        """A row for each patent and candidate, in pieces that hold whole patents."""
        found = nearest(patents, self.papers, CANDIDATES, relatives=True, progress=progress)
        for start in range(0, len(patents), PATENTS_PER_READ):
            progress("Pairing", start, len(patents))
            first, end = found["row"].search_sorted(pl.Series([start, start + PATENTS_PER_READ]))
            yield self._weighed(patents, found[first:end])
        progress("Pairing", len(patents), len(patents))

    def _weighed(self, patents: Population, pairs: pl.DataFrame) -> pl.DataFrame:
        (own, left), (others, right) = (
            np.unique(pairs[name].to_numpy(), return_inverse=True) for name in ("row", "neighbour_row")
        )
        sides = patents.take(own), self.papers.take(others)
        vectors = [unit(side.vectors() - centre) for side, centre in zip(sides, self._centres, strict=True)]
        ours, theirs = self._read(sides[0], ["claims"]), self._read(sides[1], [])
        words = [self._usage.tfidf(texts, damped=True) for texts in (ours, theirs)]
        titles = [self._usage.tfidf(texts.select(text="title"), damped=True) for texts in (ours, theirs)]
        filed = pl.coalesce("first_filed", pl.col("dated") - pl.duration(days=DAYS_TO_PUBLICATION)).to_physical()
        published = pl.mean_horizontal(pl.col("dated", "year_end").to_physical())
        days = theirs.select(published).to_series()[right] - ours.select(filed).to_series()[left]
        people = ours["people"].to_list(), theirs["people"].to_list()
        shared = [
            shared_people(people[0][a], people[1][b]) if people[0][a] else None
            for a, b in zip(left, right, strict=True)
        ]
        table = pairs.select(patent="id", paper="neighbour", cosine="cosine").with_columns(
            centred=_products(vectors[0], vectors[1], left, right),
            words=np.sqrt(_products(words[0], words[1], left, right)),
            titles=np.sqrt(_products(titles[0], titles[1], left, right)),
            years_apart=days / DAYS_PER_YEAR,
            shared_people=pl.Series(shared, dtype=pl.List(pl.String)),
            patent_title=ours["title"][left],
            paper_title=theirs["title"][right],
            place=right,
        )
        leader = pl.col("place").get((pl.col("centred") + pl.col("words")).arg_max()).over("patent")
        leaders = table.select(leader).to_series().to_numpy()
        is_version = (_products(words[1], words[1], leaders, right) >= SAME_PAPER) & (leaders != right)
        return with_features(table.filter(~is_version).drop("place"))

    def _read(self, side: Population, long: list[str]) -> pl.DataFrame:
        ids = side.documents["id"]
        more = self._snapshot.get("id", ids, ["id", "title", "english_title", "inventors", "authors", *long])
        rows = side.documents.with_columns(pl.concat(stored_prose(self._snapshot, ids))["text"])
        return rows.join(more, "id", maintain_order="left").with_columns(
            text=pl.concat_str("text", *long, separator=". ", ignore_nulls=True),
            title=TITLE,
            people=pl.concat_list(pl.col("inventors").fill_null([]), pl.col("authors").fill_null([])),
        )


def with_features(pairs: pl.DataFrame) -> pl.DataFrame:
    """Add what the calibration weighs, and `other_evidence`: the log odds from dates and people, 0 where unknown."""

    def usual(name: str) -> pl.Expr:
        best_first = pl.col(name).sort(descending=True)
        return best_first.slice(USUAL_FROM, USUAL_PLACES).mean().fill_null(best_first.last()).over("patent")

    # A date or a name says little if the other candidates have it too, as in the corpus of one year or one laboratory.
    fit = ODD_DATES + (1 + (pl.col("years_apart") / YEARS_APART) ** 2) ** -2
    dates = fit / fit.mean().over("patent").clip(1 / MAX_ODDS_FROM_DATES)
    shares = pl.col("shared_people").list.len() > 0
    others_sharing = ((shares.sum() - 1) / (shares.count() - 1).clip(1)).over("patent")
    people = (
        pl.when(shares)
        .then(1 / others_sharing.clip(1 / MAX_ODDS_FROM_PEOPLE))
        .when(~shares)
        .then(ODDS_WITH_NO_SHARED_PERSON)
    )
    return pairs.with_columns(
        # The share of the way from the usual cosine to 1, which differs little between models.
        meaning=(pl.col("centred") - usual("centred")) / (1 - usual("centred")).clip(1e-3),
        usual_words=usual("words"),
        usual_titles=usual("titles"),
        constant=1.0,
        other_evidence=dates.log().fill_null(0) + people.log().fill_null(0),
    )


def _products(ours: Rows, theirs: Rows, left: NDArray[np.intp], right: NDArray[np.intp]) -> Floats:
    """Of each pair of rows, dense or sparse."""
    blocks = (slice(start, start + PAIRS_PER_BLOCK) for start in range(0, len(left) or 1, PAIRS_PER_BLOCK))
    return np.concatenate([(ours[left[at]] * theirs[right[at]]).sum(axis=1) for at in blocks], dtype=np.float32)
