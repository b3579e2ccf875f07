"""Dated documents in order, and their families as they were known in each year."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from antecede.analysis.dating import Dating
from antecede.analysis.population import Population, grouped, ties_of

Places = NDArray[np.int64]


class Timeline:
    """A document is known by its place. A family, with the texts identical to its own, is known by its first one's.

    A later document may turn out to join two families. Looking backward, they are two until its year.
    """

    def __init__(self, population: Population, dating: Dating) -> None:
        dated = population.documents.join(dating.documents, "id").drop_nulls("year").sort("last_day", "id")
        dated = dated.with_columns(place=pl.int_range(pl.len()))
        self.population = Population(population.snapshot, dated)
        self.years: NDArray[np.int32] = dated["year"].to_numpy()
        self.first_days: NDArray[np.int32] = dated["first_day"].to_physical().to_numpy()
        self.last_days: NDArray[np.int32] = dated["last_day"].to_physical().to_numpy()
        self.families: Places = dated.select(pl.col("place").min().over("group")).to_series().to_numpy()

        ties = ties_of(population.snapshot)
        ties = ties.filter(pl.any_horizontal(pl.exclude("id").is_duplicated() & pl.exclude("id").is_not_null()))
        self._ties = ties.join(dating.documents.select("id", "year"), "id", "left")
        self._places = dated.select("id", "place").join(ties, "id", "semi")
        self._as_of: dict[int, tuple[Places, Places]] = {}

    def __len__(self) -> int:
        return len(self.years)

    def span(self, first: int, last: int) -> slice:
        """The places of these years, both included."""
        return slice(*np.searchsorted(self.years, [first, last + 1]).tolist())

    def by_year(self) -> Iterator[tuple[int, slice]]:
        return ((year, self.span(year, year)) for year in np.unique(self.years).tolist())

    def covers(self, offset: int) -> NDArray[np.bool_]:
        """Whether the year so far from each document's lies between the first and the last."""
        return np.asarray((self.years + offset >= self.years[0]) & (self.years + offset <= self.years[-1]))

    def families_in(self, year: int) -> Places:
        """`families` for the documents up to this year, had there been no later ones."""
        if year not in self._as_of:
            known = self._ties.filter(pl.col("year").is_null() | (pl.col("year") <= year)).drop("year")
            placed = grouped(known).join(self._places, "id").select("place", first=pl.col("place").min().over("group"))
            placed = placed.filter(pl.col("first") != pl.lit(pl.Series(self.families[placed["place"].to_numpy()])))
            self._as_of[year] = placed["place"].to_numpy(), placed["first"].to_numpy()
        families = self.families[: self.span(year, year).stop].copy()
        places, firsts = self._as_of[year]
        families[places] = firsts
        return families

    @cached_property
    def strangers(self) -> pl.DataFrame:
        """Each `place` with an `earlier` one of its family that nothing yet tied it to."""
        found = [pl.DataFrame(schema={"place": pl.Int64, "earlier": pl.Int64})]
        for year, rows in self.by_year():
            members = pl.DataFrame({"then": self.families_in(year), "family": self.families[: rows.stop]})
            split = members.filter(pl.col("then") != pl.col("family"))["family"]
            members = members.with_columns(place=pl.int_range(pl.len())).filter(pl.col("family").is_in(split.implode()))
            pairs = members.filter(pl.col("place") >= rows.start).join(members, "family", suffix="_other")
            found.append(pairs.filter(pl.col("then") != pl.col("then_other")).select("place", earlier="place_other"))
        pairs = pl.concat(found)
        return pairs.filter(self.last_days[pairs["earlier"].to_numpy()] < self.first_days[pairs["place"].to_numpy()])
