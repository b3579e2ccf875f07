"""A table's date columns, read together: one may settle what another leaves open."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations

import polars as pl

from antecede.documents.records import EVENTS
from antecede.errors import InputError
from antecede.readers.tables import table
from antecede.readers.tables.cells import as_text
from antecede.readers.tables.centuries import SHORT_YEAR, latest_years, with_centuries
from antecede.readers.tables.dates import DayOrder, as_dates, as_years
from antecede.readers.tables.headers import DATE_COLUMNS
from antecede.readers.tables.table import Table, quoted

_YEAR_COULD_LEAD = r"^([0-9][0-9])([-/.])(0[1-9]|1[0-2])[-/.](0[1-9]|[12][0-9]|3[01])\b"
_ADVICE = "write its dates as YYYY-MM-DD"


@dataclass
class DateColumns:
    """`headers` gives the header behind each native name. Show it the whole table with `observe`, then `settle`."""

    source: Table
    headers: Mapping[str, str]
    _orders: dict[str, DayOrder] = field(default_factory=dict)
    _day_first: dict[str, bool] = field(default_factory=dict)
    _short: tuple[str, str] | None = None
    _year_could_lead: bool = True

    @property
    def names(self) -> list[str]:
        return [name for name in DATE_COLUMNS if name in self.headers]

    @property
    def needed(self) -> list[str]:
        evidence = [name for name in ("id", "year") if name in self.headers and self.names]
        return list(dict.fromkeys(self.headers[name] for name in (*self.names, *evidence)))

    def observe(self, frame: pl.DataFrame) -> None:
        for name, column in self._completed(frame).items():
            self._orders.setdefault(name, DayOrder()).observe(column)
            given = frame[self.headers[name]]
            if given.dtype == pl.String and len(short := given.filter(given != column)):
                self._short = self._short or (self.headers[name], short[0])
                self._year_could_lead &= short.str.contains(_YEAR_COULD_LEAD).all()

    def settle(self) -> None:
        """Raises `InputError` if some date could be read in two ways and nothing says which."""
        shown = {name: order.shown(self.source.name, self.headers[name]) for name, order in self._orders.items()}
        elsewhere = {shown[name] for name, order in self._orders.items() if order.shows_without_dots} - {None}
        self._day_first = {name: first is not False for name, first in shown.items()}
        if undecided := [name for name, order in self._orders.items() if shown[name] is None and order.open_other]:
            possible = elsewhere if len(elsewhere) == 1 else self._possible_orders(undecided)
            if len(possible) != 1:
                example = self._orders[undecided[0]].open_other
                raise self._doubt(self.headers[undecided[0]], f"{example!r} has the day or the month first")
            self._day_first |= dict.fromkeys(undecided, bool(possible.pop()))
        if self._short and self._year_could_lead:
            as_read, reversed_ = (any(map(self._contradicts, self._frames(leading))) for leading in (False, True))
            if as_read or not reversed_:
                raise self._doubt(self._short[0], f"{self._short[1]!r} has the year first or last")

    def read(self, frame: pl.DataFrame) -> dict[str, pl.DataFrame]:
        """`as_dates` of each column."""
        return {
            name: as_dates(cells, self._day_first.get(name, True)) for name, cells in self._completed(frame).items()
        }

    def _possible_orders(self, undecided: list[str]) -> set[bool | None]:
        possible: set[bool | None] = set()
        for day_first in (True, False):
            self._day_first |= dict.fromkeys(undecided, day_first)
            possible |= set() if any(map(self._contradicts, self._frames())) else {day_first}
        return possible

    def _contradicts(self, frame: pl.DataFrame) -> bool:
        """Whether a row has priority, filing and publication out of order, or a year at the far end of its range."""
        read = self.read(frame)
        days = [read[name]["date"] for event in EVENTS if (name := f"{event}_date") in read]
        if any((early > late).any() for early, late in combinations(days, 2)):
            return True
        return self._short is not None and any((day.dt.year() < self._latest(frame) - 90).any() for day in days)

    def _frames(self, year_leading: bool = False) -> Iterator[pl.DataFrame]:
        texts = pl.col(self.headers[name] for name in self.names).cast(pl.String)
        for chunk in self.source.chunks(self.needed, table.CITATION_ROWS):
            swapped = texts.str.replace(_YEAR_COULD_LEAD, "${4}${2}${3}${2}${1}")
            yield chunk.frame.with_columns(swapped) if year_leading else chunk.frame

    def _completed(self, frame: pl.DataFrame) -> dict[str, pl.Series]:
        columns = {name: frame[self.headers[name]] for name in self.names}
        short = [n for n, cells in columns.items() if cells.dtype == pl.String and cells.str.contains(SHORT_YEAR).any()]
        latest = self._latest(frame) if short else pl.Series()
        return columns | {name: with_centuries(columns[name], latest) for name in short}

    def _latest(self, frame: pl.DataFrame) -> pl.Series:
        years = [as_years(frame[self.headers[name]])["year"] for name in ("year", *self.names) if name in self.headers]
        ids = as_text(frame[self.headers["id"]]) if "id" in self.headers else pl.repeat("", len(frame), eager=True)
        return latest_years(ids, years)

    def _doubt(self, header: str, question: str) -> InputError:
        return InputError(f"{self.source.name}: column {quoted(header)} does not show whether {question}: {_ADVICE}")
