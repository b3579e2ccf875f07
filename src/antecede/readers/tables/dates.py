"""Columns of dates, in the spellings that exports and spreadsheets use."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

import polars as pl

from antecede.documents import PartialDate
from antecede.errors import InputError
from antecede.readers.tables.cells import as_text, null_where, without_markers
from antecede.readers.tables.table import quoted

_MONTHS = [
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
]
_TIME = re.compile(
    r"(?:T|,?\s+)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[AP]M)?\s*(?:Z|UTC|GMT)?\s*(?:[+-]\d\d:?(?:\d\d)?)?$",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_UNKNOWN = re.compile(r"[0./-]+|9999(?:\D?(?:12|99)\D?(?:31|99))?|(?:31\D12|12\D31)\D9999|0001-01-01|n\.d\.")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.年년] ?(\d\d?)(?:月|월|[-/.月월] ?(\d\d?)[.日일]?)?|[年년])?")
_YEAR_LAST = r"^([0-9][0-9]?)([-/.]) ?([0-9][0-9]?)[-/.] ?([0-9]{4})\b"
_SHORT_YEAR = re.compile(r"\d\d?[-/. ](?:\d\d?|[a-z]+)[-/. ]\d\d")
_YEARS = range(1000, 2200)
_DAY_MILLISECONDS = 86_400_000
_PARSED = pl.Schema(
    {"text": pl.String(), "date": pl.Date(), "period": pl.String(), "year": pl.Int32(), "cause": pl.String()}
)


@dataclass
class DayOrder:
    """What one column, seen whole, says of dates such as 03/04/2019. Each field is an example."""

    day_first: str | None = None
    month_first: str | None = None
    open_other: str | None = None

    def observe(self, column: pl.Series) -> None:
        if column.dtype.is_temporal() or column.dtype.is_numeric():
            return
        text = as_text(column)
        for value in text.filter(text.str.contains(_YEAR_LAST)).unique(maintain_order=True):
            as_day_first, as_month_first = attempt(value, True), attempt(value, False)
            if isinstance(as_day_first, str) != isinstance(as_month_first, str):
                if isinstance(as_month_first, str):
                    self.day_first = self.day_first or value
                else:
                    self.month_first = self.month_first or value
            elif as_day_first != as_month_first and "." not in value[:3]:
                self.open_other = self.open_other or value

    @property
    def shows_without_dots(self) -> bool:
        """Dotted dates have the day first by custom, which says nothing of other columns."""
        return "." not in (self.day_first or self.month_first or ".")[:3]

    def shown(self, source: str, header: str) -> bool | None:
        """Whether the day comes first, if some value shows it. Raises `InputError` if the values disagree."""
        if self.day_first and self.month_first:
            problem = f"has the day first in {self.day_first!r} but the month first in {self.month_first!r}"
            raise InputError(f"{source}: column {quoted(header)} {problem}: write its dates as YYYY-MM-DD")
        return bool(self.day_first) if self.day_first or self.month_first else None


def as_dates(column: pl.Series, day_first: bool) -> pl.DataFrame:
    """For each cell its `date` or its `period`, its `year`, or the `cause` that it is unreadable."""
    if column.dtype in (pl.Date, pl.Datetime):
        days = column.dt.date()
        days = null_where(days, ~days.dt.year().is_between(2, 9998))
        nothing = pl.lit(None, pl.String)
        return days.to_frame("date").with_columns(period=nothing, year=days.dt.year(), cause=nothing)
    text = without_markers(as_text(column))
    rows = [_row(value, column.name, day_first) for value in text.drop_nulls().unique()]
    parsed = pl.DataFrame(rows, _PARSED, orient="row")
    return text.to_frame("text").join(parsed, on="text", how="left", maintain_order="left")


def as_years(column: pl.Series) -> pl.DataFrame:
    """As `as_dates`, but the order of day and month does not matter."""
    one_way = as_dates(column, True)
    if not one_way["cause"].count():
        return one_way
    year = one_way["year"].fill_null(as_dates(column, False)["year"])
    return one_way.with_columns(year=year, cause=pl.when(year.is_null()).then("cause"))


def _row(text: str, header: str, day_first: bool) -> tuple[object, ...]:
    when = attempt(text, day_first)
    if isinstance(when, str):
        return text, None, None, None, f"{header} {quoted(text)} {when}"
    if when is None:
        return text, None, None, None, None
    return text, *((when.first_day, None) if when.day else (None, str(when))), when.year, None


@lru_cache(maxsize=2**16)
def attempt(text: str, day_first: bool) -> PartialDate | str | None:
    """The date, None if it is marked as unknown, or what is wrong with it."""
    text = _WEEKDAY.sub("", _TIME.sub("", text[:100]).lower()).lstrip("'")
    if _UNKNOWN.fullmatch(text):
        return None
    if _SHORT_YEAR.fullmatch(text):
        return "has no century, and nothing in its row tells it: write YYYY-MM-DD"
    try:
        year, month, day = _parts(text, day_first)
        when = PartialDate(year, month or None, day or None)
    except ValueError, OverflowError:
        when = None
    return when if when and when.year in _YEARS else "is not a date: write YYYY-MM-DD, YYYY-MM or YYYY"


def _parts(text: str, day_first: bool) -> tuple[int, int, int]:
    """Year, month and day, with 0 for what is not given."""
    if found := re.fullmatch(r"(\d{4}|\d{6}|\d{8})(?:\.0)?", text):
        digits = found[1]
        if len(digits) < 8 or int(digits) % _DAY_MILLISECONDS:
            return int(digits[:4]), int(digits[4:6] or 0), int(digits[6:] or 0)
    if found := _YEAR_FIRST.fullmatch(text):
        return int(found[1]), int(found[2] or 0), int(found[3] or 0)
    if found := re.fullmatch(_YEAR_LAST, text):
        first, second = int(found[1]), int(found[3])
        return (int(found[4]), second, first) if day_first else (int(found[4]), first, second)
    if found := re.fullmatch(r"(\d\d?)[-/.](\d{4})", text):
        return int(found[2]), int(found[1]), 0
    if found := re.fullmatch(r"([1-6]\d{4})(?:[.,]\d+)?", text):
        return _days_after(date(1899, 12, 30), int(found[1]))
    # pandas writes dates to JSON as milliseconds since 1970.
    if re.fullmatch(r"-?\d{8,13}", text) and int(text) % _DAY_MILLISECONDS == 0:
        return _days_after(date(1970, 1, 1), int(text) // _DAY_MILLISECONDS)
    return _with_month_name(text)


def _days_after(epoch: date, days: int) -> tuple[int, int, int]:
    day = epoch + timedelta(days)
    return day.year, day.month, day.day


def _with_month_name(text: str) -> tuple[int, int, int]:
    tokens = re.findall(r"\d+|[^\d\s,./-]+", re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|\bof\b", "", text))
    # Each unpacking raises ValueError unless there is exactly one of the thing.
    (word,) = (token for token in tokens if not token.isdigit())
    (month,) = (number for number, name in enumerate(_MONTHS, 1) if len(word) > 2 and name.startswith(word))
    (year,) = (int(token) for token in tokens if token.isdigit() and len(token) > 2)
    (day,) = [int(token) for token in tokens if token.isdigit() and len(token) <= 2] or [0]
    return year, month, day
